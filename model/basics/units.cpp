#include "model/basics/units.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

struct SizeUnit {
  std::string_view name;
  std::uint64_t bytes;
};

constexpr std::array<SizeUnit, 9> size_units{{{"TiB", 1ULL << 40},
                                              {"TB", 1'000'000'000'000},
                                              {"GiB", 1ULL << 30},
                                              {"GB", 1'000'000'000},
                                              {"MiB", 1ULL << 20},
                                              {"MB", 1'000'000},
                                              {"KiB", 1ULL << 10},
                                              {"KB", 1'000},
                                              {"B", 1}}};

/// Three significant digits, with no exponent for large values.
std::string rounded_text(double value) {
  return std::abs(value) >= 999.5 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace

Duration from_ns(double ns) {
  if (!(std::abs(ns) < 9e15))
    throw InputError(fmt::format("a time of {:.3g} s is beyond the limit of 104 days", ns / 1e9));
  return Duration(std::llround(ns * 1e3));
}

std::uint64_t parse_size_bytes(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  const std::size_t unit_start = lower.find_last_of("0123456789.") + 1;
  const auto amount = parse_number(std::string_view(lower).substr(0, unit_start));
  const std::string_view suffix = trim(std::string_view(lower).substr(unit_start));
  // nccl-tests writes 8G for 8 GiB.
  const bool is_short = suffix.size() == 1 && suffix != "b";
  const std::string name = suffix.empty() ? "b" : std::string(suffix) + (is_short ? "ib" : "");
  for (const SizeUnit& unit : size_units) {
    if (!amount || *amount < 0 || name != to_lower(unit.name)) continue;
    const double bytes = *amount * static_cast<double>(unit.bytes);
    if (bytes > 0x1p50) throw InputError(quote(text) + " is beyond the limit of 1024 TiB");
    if (unit.bytes == 1 && bytes != std::floor(bytes))
      throw InputError(quote(text) + " is not a whole number of bytes");
    if (unit.bytes == 1 && may_be_grouped(trim(std::string_view(lower).substr(0, unit_start))))
      throw InputError(quote(text) + " may have a point between thousands; write only the digits");
    return static_cast<std::uint64_t>(std::llround(bytes));
  }
  throw InputError(quote(text) + " is not a size; write it like 4096, 2MB or 1GiB");
}

std::string format_duration(Duration duration) {
  double value = to_ns(duration);
  for (const char* unit : {" ns", " us", " ms"}) {
    if (std::abs(value) < 999.5) return rounded_text(value) + unit;
    value /= 1000;
  }
  return rounded_text(value) + " s";
}

std::string format_size(std::uint64_t size_bytes) {
  for (const SizeUnit& unit : size_units) {
    if (size_bytes > 0 && size_bytes % unit.bytes == 0 && size_bytes / unit.bytes < 1024)
      return fmt::format("{} {}", size_bytes / unit.bytes, unit.name);
  }
  for (const SizeUnit& unit : size_units) {
    if (unit.bytes % 1000 == 0 && size_bytes >= unit.bytes) {
      const double amount = static_cast<double>(size_bytes) / static_cast<double>(unit.bytes);
      return fmt::format("{} {}", rounded_text(amount), unit.name);
    }
  }
  return "0 B";
}

std::string format_percent(double fraction) { return rounded_text(100 * fraction) + "%"; }

}  // namespace fabricscope
