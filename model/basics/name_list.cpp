#include "model/basics/name_list.h"

#include <fmt/core.h>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

class NameList {
 public:
  explicit NameList(std::size_t max_count) : max_count_(max_count) {}

  /// Adds each name that starts with `start` and goes on as the rest of a pattern says.
  void expand(const std::string& start, std::string_view rest) {
    constexpr std::size_t max_name_bytes = 255;
    const std::size_t open = rest.find('[');
    const std::size_t close = rest.find(']');
    if (close < open || (open < close && close == std::string_view::npos))
      throw InputError("the brackets of " + quote(rest) + " do not pair up");
    const std::string stem = start + std::string(rest.substr(0, open));
    if (stem.size() > max_name_bytes)
      throw InputError(fmt::format("{} is longer than {} bytes", quote(stem), max_name_bytes));
    if (open == std::string_view::npos) return add(stem);
    for (const std::string_view range : split(rest.substr(open + 1, close - open - 1), ',')) {
      const std::string_view first = trim(range.substr(0, range.find('-')));
      const std::int64_t low = bound(first, range);
      const std::int64_t high = bound(trim(range.substr(range.find('-') + 1)), range);
      if (high < low) throw InputError("the range " + quote(range) + " runs backwards");
      // Numbers keep the width of their range's first.
      for (std::int64_t number = low; number <= high; ++number)
        expand(fmt::format("{}{:0{}}", stem, number, first.size()), rest.substr(close + 1));
    }
  }

  std::vector<std::string> take() { return std::move(names_); }

 private:
  static std::int64_t bound(std::string_view digits, std::string_view range) {
    const auto value = parse_integer(digits);
    if (!value || digits.size() > 9 || digits.find_first_not_of("0123456789") < digits.size())
      throw InputError(quote(range) + " is not a number or a range such as 001-016");
    return *value;
  }

  void add(const std::string& name) {
    if (names_.size() == max_count_)
      throw InputError(fmt::format("the list has more than {} names", max_count_));
    names_.push_back(name);
  }

  std::size_t max_count_;
  std::vector<std::string> names_;
};

}  // namespace

std::vector<std::string> expand_name_list(std::string_view list, std::size_t max_count) {
  constexpr std::size_t max_pattern_bytes = 1 << 16;
  NameList names(max_count);
  while (!list.empty()) {
    std::size_t end = list.find_first_of(", \t\r\n[");
    while (end < list.size() && list[end] == '[')
      end = list.find_first_of(", \t\r\n[", list.find(']', end));
    const std::string_view pattern = list.substr(0, end);
    if (pattern.size() > max_pattern_bytes) throw InputError(quote(pattern) + " is too long");
    if (!pattern.empty()) names.expand("", pattern);
    list.remove_prefix(std::min(pattern.size() + 1, list.size()));
  }
  std::vector<std::string> expanded = names.take();
  if (expanded.empty()) throw InputError("the list is empty");
  return expanded;
}

}  // namespace fabricscope
