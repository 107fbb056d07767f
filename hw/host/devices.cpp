#include "hw/host/devices.h"

#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "hw/net/udp_socket.h"

namespace fabricscope::hw {
namespace {

/// On a match by address, moves that address to the front.
bool matches(Device& device, const std::string& selector) {
  if (const auto address = IpAddress::parse(selector)) {
    auto& all = device.addresses;
    const auto found = std::find_if(all.begin(), all.end(),
                                    [&](const GidEntry& gid) { return gid.address == *address; });
    if (found == all.end()) return false;
    std::iter_swap(all.begin(), found);
    return true;
  }
  return selector == std::to_string(device.number) ||
         fnmatch(selector.c_str(), device.name.c_str(), 0) == 0;
}

}  // namespace

void arrange_devices(std::vector<Device>& devices) {
  std::sort(devices.begin(), devices.end(), [](const Device& a, const Device& b) {
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  std::uint32_t number = 0;
  for (Device& device : devices) {
    device.number = number++;
    std::erase_if(device.addresses,
                  [](const GidEntry& gid) { return gid.address.is_link_local(); });
    std::stable_partition(device.addresses.begin(), device.addresses.end(),
                          [](const GidEntry& gid) { return gid.address.is_v4(); });
  }
}

DeviceChoice choose_devices(std::span<const Device> devices,
                            std::span<const std::string> selectors) {
  if (selectors.empty()) return {{devices.begin(), devices.end()}};
  DeviceChoice choice;
  for (const std::string& selector : selectors) {
    bool has_matched = false;
    for (Device device : devices) {
      if (!matches(device, selector)) continue;
      has_matched = true;
      if (std::none_of(choice.devices.begin(), choice.devices.end(),
                       [&](const Device& chosen) { return chosen.name == device.name; }))
        choice.devices.push_back(std::move(device));
    }
    if (!has_matched) choice.unmatched.push_back(selector);
  }
  return choice;
}

std::vector<Device> list_network_devices() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw_errno("getifaddrs");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::map<std::string, std::vector<GidEntry>> addresses;
  for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
    const int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if ((entry->ifa_flags & IFF_LOOPBACK) != 0 || (family != AF_INET && family != AF_INET6))
      continue;
    addresses[entry->ifa_name].push_back(
        {.address = SocketAddress::address_of(*entry->ifa_addr), .netdev = entry->ifa_name});
  }
  std::vector<Device> devices;
  devices.reserve(addresses.size());
  for (auto& [name, own] : addresses)
    devices.push_back({.name = name, .addresses = std::move(own)});
  return devices;
}

}  // namespace fabricscope::hw
