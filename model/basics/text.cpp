#include "model/basics/text.h"

#include <fmt/core.h>
#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "model/basics/printable.h"

namespace fabricscope {
namespace {

constexpr std::string_view white_space = " \t\r\n\f\v";

template <typename T>
std::optional<T> parse_whole(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!(text = trim(text)).empty()) {
    words.push_back(text.substr(0, text.find_first_of(white_space)));
    text.remove_prefix(words.back().size());
  }
  return words;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < pieces.size(); ++i)
    text.append(i == 0 ? "" : separator).append(pieces[i]);
  return text;
}

bool may_be_grouped(std::string_view number) {
  return number.ends_with(".000") && number.size() <= 7 && number.front() != '0';
}

std::string some_of(std::span<const std::string> names) {
  constexpr std::size_t shown_count = 5;
  return names.size() > shown_count ? join(names.first(shown_count), ", ") + ", ..."
                                    : join(names, ", ");
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (const auto whole = parse_whole<std::int64_t>(text)) return whole;
  const auto number = parse_number(text);
  if (!number || *number != std::floor(*number) || std::abs(*number) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string quote(std::string_view text) {
  const std::string_view start = text.substr(0, 80);
  const std::string_view shown(start.begin(), utf8::find_invalid(start.begin(), start.end()));
  return "'" + printable(shown) + (shown.size() < text.size() ? "...'" : "'");
}

std::string count_of(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", count, singular)
                        : fmt::format("{} {}", count, plural);
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t compared_length = 64;
  const std::string wanted = to_lower(word.substr(0, compared_length));
  std::string_view best;
  std::size_t best_distance = SIZE_MAX;
  for (const std::string_view candidate : candidates) {
    const std::string lower = to_lower(candidate.substr(0, compared_length));
    // A key typed without its unit is nearer than its length suggests.
    const bool lacks_unit = lower.starts_with(wanted + "_");
    const std::size_t distance = lacks_unit ? 1 : edit_distance(wanted, lower);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, std::span<const std::string_view> valid) {
  if (valid.empty()) return "none is valid here";
  const std::vector<std::string> names(valid.begin(), valid.end());
  return fmt::format("did you mean {}? (valid: {})", quote(nearest(word, valid)),
                     join(names, ", "));
}

}  // namespace fabricscope
