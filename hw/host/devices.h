#pragma once

#include <span>
#include <string>
#include <vector>

#include "hw/transport/verbs_port.h"

namespace fabricscope::hw {

/// An RDMA port, or a network interface under the udp transport.
struct Device {
  /// A second port of an RDMA device is `NAME:2`.
  std::string name;
  /// Its place among the host's devices, by which cluster files may name it.
  std::uint32_t number = 0;
  /// Empty under the udp transport.
  VerbsPortName port;
  std::string driver;
  /// Those that can carry probes, the one to use first.
  std::vector<GidEntry> addresses;
  /// Why it cannot be opened, if so.
  std::string problem;
};

struct DeviceChoice {
  std::vector<Device> devices;
  /// The selectors that matched nothing.
  std::vector<std::string> unmatched;
};

/// Numbers devices in the order of their names, with mlx5_2 before mlx5_10, and puts IPv4 addresses
/// first. Drops addresses that no router forwards.
void arrange_devices(std::vector<Device>& devices);

/// A selector is a name with optional wildcards, a device's number, or one of its addresses, which
/// is then the one to use. No selector chooses all.
DeviceChoice choose_devices(std::span<const Device> devices,
                            std::span<const std::string> selectors);

/// This host's network interfaces that have an address, other than loopback.
std::vector<Device> list_network_devices();

}  // namespace fabricscope::hw
