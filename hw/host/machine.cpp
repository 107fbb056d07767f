#include "hw/host/machine.h"

#include <set>
#include <system_error>

#include "hw/transport/udp_transport.h"
#include "hw/transport/verbs_transport.h"
#include "model/basics/error.h"

namespace fabricscope::hw {
namespace {

void add_loopback_devices(std::span<const std::string> selectors, std::vector<Device>& devices) {
  for (const std::string& selector : selectors) {
    const auto address = IpAddress::parse(selector);
    if (address && (address->is_v4() ? address->bytes[12] == 127 : address->text() == "::1"))
      devices.push_back({.name = address->text(),
                         .number = static_cast<std::uint32_t>(devices.size()),
                         .addresses = {{.address = *address, .netdev = "lo"}}});
  }
}

}  // namespace

std::vector<Device> Machine::rdma_devices() const {
  // A GID table lists the addresses of every network namespace, other containers' too.
  std::set<LocalAddress> own;
  for (const Device& interface : options_.list_interfaces())
    for (const GidEntry& entry : interface.addresses) own.insert({entry.address, entry.netdev});
  std::vector<Device> devices;
  for (const VerbsPortName& port : options_.list_ports()) {
    Device& device = devices.emplace_back();
    device.name = port.port == 1 ? port.device : port.device + ":" + std::to_string(port.port);
    device.port = port;
    device.driver = options_.sysfs.rdma_driver(port.device);
    try {
      device.addresses = options_.open_port(port)->gids();
      std::erase_if(device.addresses, [&](const GidEntry& gid) {
        return !gid.is_roce_v2 || !own.contains({gid.address, gid.netdev});
      });
    } catch (const std::system_error& error) {
      device.problem = error.what();
    }
  }
  return devices;
}

std::vector<Device> Machine::devices_of(TransportKind kind) const {
  if (kind == TransportKind::ascend) return hccn_tool().npus();
  std::vector<Device> devices =
      kind == TransportKind::verbs ? rdma_devices() : options_.list_interfaces();
  arrange_devices(devices);
  return devices;
}

DeviceChoice Machine::choose(TransportKind kind, std::span<const std::string> selectors) const {
  std::vector<Device> devices;
  try {
    devices = devices_of(kind);
  } catch (const RunError& error) {
    return {.problem = error.what()};
  }
  if (kind == TransportKind::udp)
    add_loopback_devices(options_.devices.empty() ? selectors : options_.devices, devices);
  return choose_devices(choose_devices(devices, options_.devices).devices, selectors);
}

std::unique_ptr<Transport> Machine::open(TransportKind kind, const Device& device) const {
  if (!device.problem.empty()) throw RunError(device.problem);
  if (device.addresses.empty())
    throw RunError(kind == TransportKind::verbs ? "it has no routable RoCE v2 GID"
                                                : "it has no routable address");
  const IpAddress& address = device.addresses.front().address;
  if (kind == TransportKind::udp)
    return open_udp_transport({address, device.netdev()}, options_.udp_port,
                              options_.max_payload_bytes);
  return open_verbs_transport(
      options_.open_port(device.port),
      {address, steering_of_driver(device.driver), options_.max_payload_bytes, options_.pool_size,
       device.netdev(),
       static_cast<std::uint32_t>(options_.sysfs.physical_netdevs(device.netdev()).size())});
}

}  // namespace fabricscope::hw
