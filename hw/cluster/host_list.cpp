#include "hw/cluster/host_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "hw/cluster/cluster.h"
#include "model/basics/error.h"
#include "model/basics/name_list.h"
#include "model/basics/text.h"

namespace fabricscope::hw {

std::vector<std::string> expand_host_list(std::string_view list) {
  return expand_name_list(list, max_host_count);
}

std::vector<std::string> expand_device_list(std::string_view list) {
  if (const std::size_t count = list.find_first_not_of("^="); count > 0 && count < 3) {
    std::vector<std::string> devices = expand_device_list(list.substr(count));
    for (std::string& device : devices) device.insert(0, list.substr(0, count));
    return devices;
  }
  const auto expand_ranges = [](std::string_view ranges) {
    return expand_host_list(fmt::format("[{}]", ranges));
  };
  if (is_number_list(list) && list.find(' ') != std::string_view::npos) return expand_ranges(list);
  std::vector<std::string> devices;
  for (const std::string& name : expand_host_list(list)) {
    if (!is_number_list(name)) {
      devices.push_back(name);
      continue;
    }
    for (const std::string& number : expand_ranges(name))
      devices.push_back(std::to_string(std::stoul(number)));
    if (devices.size() > max_host_count)
      throw InputError(fmt::format("the list has more than {} names", max_host_count));
  }
  return devices;
}

bool is_number_list(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789-, ") == std::string_view::npos;
}

void require_host_name(std::string_view text) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  if (IpAddress::parse(std::string(text))) return;
  if (text.empty() || text.size() > 253 || text[0] == '-' || text[0] == '.' ||
      !std::all_of(text.begin(), text.end(), is_allowed))
    throw InputError(quote(text) +
                     " is not a host name or an address; use letters, digits, '.', '-' and '_'");
}

}  // namespace fabricscope::hw
