#include "analysis/discovery/port_names.h"

#include "model/basics/text.h"

namespace fabricscope::discovery {
namespace {

bool is_port_digit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace

std::vector<std::uint64_t> port_numbers(std::string_view name) {
  if (const std::size_t end = name.find_first_not_of("0123456789");
      end < name.size() && (name[end] == 'G' || name[end] == 'g'))
    name.remove_prefix(end);
  std::vector<std::uint64_t> numbers;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (!is_port_digit(name[at])) continue;
    if (at == 0 || !is_port_digit(name[at - 1])) numbers.push_back(0);
    numbers.back() = numbers.back() * 10 + static_cast<std::uint64_t>(name[at] - '0');
  }
  return numbers;
}

std::string port_style(std::string_view name) {
  std::string style;
  for (const char letter : to_lower(name))
    if (!is_port_digit(letter) || !style.ends_with('#'))
      style += is_port_digit(letter) ? '#' : letter;
  return style;
}

}  // namespace fabricscope::discovery
