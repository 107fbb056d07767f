#include "hw/host/devices.h"

#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "hw/net/udp_socket.h"
#include "model/basics/text.h"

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

bool matches_as_in_nccl(const Device& device, std::string_view selector) {
  const bool is_exact = selector.starts_with('=');
  const auto parts = split(selector.substr(is_exact ? 1 : 0), ':');
  const std::string& name = device.port.device.empty() ? device.name : device.port.device;
  return !parts[0].empty() && (is_exact ? name == parts[0] : name.starts_with(parts[0])) &&
         (parts.size() == 1 || parse_integer(parts[1]) == device.port.port);
}

std::vector<Device> devices_for(std::span<const Device> devices, const std::string& selector) {
  std::vector<Device> chosen;
  for (Device device : devices)
    if (matches(device, selector)) chosen.push_back(std::move(device));
  if (!chosen.empty()) return chosen;
  for (const char* prefix : {"=", ""})
    if (chosen.empty())
      std::ranges::copy_if(devices, std::back_inserter(chosen), [&](const Device& device) {
        return matches_as_in_nccl(device, prefix + selector);
      });
  return chosen;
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
  DeviceChoice choice;
  const auto is_exclusion = [](const std::string& selector) { return selector.starts_with('^'); };
  if (std::ranges::all_of(selectors, is_exclusion))
    choice.devices.assign(devices.begin(), devices.end());
  for (const std::string& selector : selectors) {
    if (is_exclusion(selector)) continue;
    std::vector<Device> matching = devices_for(devices, selector);
    if (matching.empty()) choice.unmatched.push_back(selector);
    for (Device& device : matching)
      if (std::ranges::count(choice.devices, device.name, &Device::name) == 0)
        choice.devices.push_back(std::move(device));
  }
  for (const std::string& selector : selectors)
    if (is_exclusion(selector))
      std::erase_if(choice.devices, [&](Device device) {
        return matches(device, selector.substr(1)) ||
               matches_as_in_nccl(device, selector.substr(1));
      });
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
