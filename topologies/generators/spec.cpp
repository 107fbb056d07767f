#include "topologies/generators/spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::generators {

std::string dims_text(const Dims& dims) {
  std::string text;
  for (const std::uint32_t size : dims) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text;
}

double volume(const Dims& dims) {
  double product = 1;
  for (const std::uint32_t size : dims) product *= size;
  return product;
}

Spec::Spec(std::string_view text) : text_(trim(text)) {
  const std::size_t colon = text.find(':');
  family_.kind = to_lower(trim(text.substr(0, colon)));
  if (colon == std::string_view::npos) return;
  for (const std::string_view item : split(text.substr(colon + 1), ',')) {
    if (trim(item).empty()) continue;
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos)
      fail(quote(trim(item)) + " is not of the form key=value; commas separate the settings");
    const std::string key = to_lower(trim(item.substr(0, equals)));
    if (!family_.parameters.emplace(key, to_lower(trim(item.substr(equals + 1)))).second)
      fail("the key " + quote(key) + " is given twice; keep one");
  }
}

void Spec::allow_keys(std::span<const std::string_view> keys, std::string_view example) {
  example_ = example;
  for (const auto& [key, value] : family_.parameters)
    if (std::find(keys.begin(), keys.end(), key) == keys.end())
      fail("unknown key " + quote(key) + "; " + suggest(key, keys));
}

const std::string& Spec::text(std::string_view key) const {
  const auto found = family_.parameters.find(key);
  if (found == family_.parameters.end())
    fail(fmt::format("the key '{}' is required, as in {}:{}", key, family_.kind, example_));
  return found->second;
}

std::uint32_t Spec::count(std::string_view key, std::uint32_t low, std::uint32_t high,
                          std::optional<std::uint32_t> fallback) {
  if (fallback && !has(key)) {
    set_default(key, std::to_string(*fallback));
    return *fallback;
  }
  const auto value = parse_integer(text(key));
  if (!value || *value < low || *value > high)
    fail_value(key, fmt::format("a whole number from {} to {}", low, high));
  return static_cast<std::uint32_t>(*value);
}

std::optional<double> Spec::number(std::string_view key, double low, double high) const {
  if (!has(key)) return std::nullopt;
  const auto value = parse_number(text(key));
  if (!value || *value < low || *value > high)
    fail_value(key, fmt::format("a number from {} to {}", low, high));
  return value;
}

double Spec::ratio(std::string_view key, double high) const {
  if (!has(key)) return 1;
  const auto terms = split(text(key), ':');
  const double above = parse_number(trim(terms.front())).value_or(0);
  const double below = terms.size() == 1 ? 1 : parse_number(trim(terms.back())).value_or(0);
  if (terms.size() > 2 || below <= 0 || above < below || above > high * below)
    fail_value(key, fmt::format("a ratio from 1 to {}, such as 2 or 3:2", high));
  return above / below;
}

std::optional<std::uint32_t> Spec::size_bytes(std::string_view key, std::uint32_t low) const {
  constexpr std::uint32_t high = 1 << 20;
  if (!has(key)) return std::nullopt;
  std::uint64_t size = 0;
  try {
    size = parse_size_bytes(text(key));
  } catch (const InputError& error) {
    fail(fmt::format("{}: {}", key, error.what()));
  }
  if (size < low || size > high) fail_value(key, fmt::format("from {} to {} bytes", low, high));
  return static_cast<std::uint32_t>(size);
}

std::string_view Spec::choice(std::string_view key, const std::vector<std::string_view>& choices) {
  set_default(key, choices.front());
  const auto found = std::find(choices.begin(), choices.end(), text(key));
  if (found == choices.end())
    fail(fmt::format("{} cannot be {}; {}", key, quote(text(key)), suggest(text(key), choices)));
  return *found;
}

bool Spec::flag(std::string_view key, bool fallback) {
  set_default(key, fallback ? "true" : "false");
  const std::string& value = text(key);
  if (value == "true" || value == "yes" || value == "on" || value == "1") return true;
  if (value == "false" || value == "no" || value == "off" || value == "0") return false;
  fail_value(key, "true or false");
}

Dims Spec::dims(std::string_view key, std::size_t fewest, std::size_t most, const Dims& fallback) {
  if (!fallback.empty()) set_default(key, dims_text(fallback));
  const std::string expected =
      fmt::format("{} whole numbers from 1 to {} joined by x, such as {}",
                  fewest == most ? std::to_string(most) : fmt::format("{} to {}", fewest, most),
                  max_node_count, dims_text(Dims(most, 2)));
  Dims sizes;
  for (const std::string_view piece : split(text(key), 'x')) {
    const auto size = parse_integer(trim(piece));
    if (!size || *size < 1 || *size > static_cast<std::int64_t>(max_node_count))
      fail_value(key, expected);
    sizes.push_back(static_cast<std::uint32_t>(*size));
  }
  if (sizes.size() < fewest || sizes.size() > most) fail_value(key, expected);
  return sizes;
}

void Spec::fail(std::string_view cause) const {
  throw InputError(fmt::format("spec {}: {}", quote(text_), cause));
}

void Spec::set_default(std::string_view key, std::string_view value) {
  family_.parameters.emplace(key, value);
}

void Spec::fail_value(std::string_view key, std::string_view expected) const {
  fail(fmt::format("{} must be {}, not {}", key, expected, quote(text(key))));
}

}  // namespace fabricscope::generators
