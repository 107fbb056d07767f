#include "hw/cluster/host_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "hw/cluster/cluster.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

void require_list_size(std::uint64_t count) {
  if (count > max_host_count)
    throw InputError(fmt::format("the list has more than {} names", max_host_count));
}

std::uint64_t range_bound(std::string_view digits, std::string_view range) {
  if (digits.empty() || digits.size() > 9 ||
      digits.find_first_not_of("0123456789") != std::string_view::npos)
    throw InputError(quote(range) + " is not a number or a range such as 001-016");
  return std::stoul(std::string(digits));
}

/// Numbers keep the width of their range's first.
std::vector<std::string> expand_ranges(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::size_t dash = range.find('-');
    const std::string_view first = trim(range.substr(0, dash));
    const std::uint64_t low = range_bound(first, range);
    const std::uint64_t high =
        dash == std::string_view::npos ? low : range_bound(trim(range.substr(dash + 1)), range);
    if (high < low) throw InputError("the range " + quote(range) + " runs backwards");
    require_list_size(numbers.size() + high - low + 1);
    for (std::uint64_t number = low; number <= high; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, first.size()));
  }
  return numbers;
}

std::vector<std::string> expand_pattern(std::string_view pattern) {
  std::vector<std::string> names{""};
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::size_t open = rest.find('[');
    const std::size_t close = rest.find(']');
    if (close < open || (open != std::string_view::npos && close == std::string_view::npos))
      throw InputError("the brackets of " + quote(pattern) + " do not pair up");
    for (std::string& name : names) name += rest.substr(0, open);
    if (open == std::string_view::npos) break;
    const auto numbers = expand_ranges(rest.substr(open + 1, close - open - 1));
    require_list_size(names.size() * numbers.size());
    std::vector<std::string> longer;
    for (const std::string& name : names)
      for (const std::string& number : numbers) longer.push_back(name + number);
    names = std::move(longer);
    rest.remove_prefix(close + 1);
  }
  return names;
}

/// The pieces between commas and white space outside brackets.
std::vector<std::string_view> list_patterns(std::string_view list) {
  std::vector<std::string_view> patterns;
  bool is_in_brackets = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at < list.size()) {
      if (list[at] == '[' || list[at] == ']') is_in_brackets = list[at] == '[';
      if (is_in_brackets ||
          (list[at] != ',' && !std::isspace(static_cast<unsigned char>(list[at]))))
        continue;
    }
    if (at > start) patterns.push_back(list.substr(start, at - start));
    start = at + 1;
  }
  if (patterns.empty()) throw InputError("the list is empty");
  return patterns;
}

std::vector<std::string> expand_list(std::string_view list, bool has_bare_ranges) {
  std::vector<std::string> names;
  for (const std::string_view pattern : list_patterns(list)) {
    const bool is_range = has_bare_ranges && is_number_list(pattern);
    for (std::string& name : is_range ? expand_ranges(pattern) : expand_pattern(pattern))
      names.push_back(is_range ? std::to_string(std::stoul(name)) : std::move(name));
    require_list_size(names.size());
  }
  return names;
}

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list) {
  return expand_list(list, false);
}

std::vector<std::string> expand_device_list(std::string_view list) {
  return is_number_list(list) && list.find(' ') != std::string_view::npos ? expand_ranges(list)
                                                                          : expand_list(list, true);
}

bool is_number_list(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789-, ") == std::string_view::npos;
}

void require_host_name(std::string_view text) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  if (IpAddress::parse(std::string(text)) && text.find('\0') == std::string_view::npos) return;
  if (text.empty() || text.size() > 253 || text[0] == '-' || text[0] == '.' ||
      !std::all_of(text.begin(), text.end(), is_allowed))
    throw InputError(quote(text) +
                     " is not a host name or an address; use letters, digits, '.', '-' and '_'");
}

}  // namespace fabricscope::hw
