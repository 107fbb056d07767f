#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fabricscope {

std::string_view trim(std::string_view text);
/// ASCII only.
std::string to_lower(std::string_view text);
/// Keeps empty pieces. The pieces point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
/// The runs of characters other than white space. They point into `text`.
std::vector<std::string_view> split_words(std::string_view text);
std::string join(std::span<const std::string> pieces, std::string_view separator);
/// The first five with commas, and "..." for any more.
std::string some_of(std::span<const std::string> names);

/// The whole text as a decimal number; `1e3` and `12.0` count as integers.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// Whether a whole number such as `1.000` could also be a thousand, as it is in many locales.
bool may_be_grouped(std::string_view number);
/// The whole text as a finite number.
std::optional<double> parse_number(std::string_view text);

/// A user's text in single quotes for a message: shortened, and with control characters escaped.
std::string quote(std::string_view text);
/// `1 link`, `3 links`. The plural defaults to the singular with an s.
std::string count_of(std::uint64_t count, std::string_view singular, std::string_view plural = {});
/// The candidate at the smallest edit distance, or nothing where there are no candidates.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);
/// `did you mean 'x'? (valid: x, y, z)`, to end a message about an unknown key or value.
std::string suggest(std::string_view word, std::span<const std::string_view> valid);

}  // namespace fabricscope
