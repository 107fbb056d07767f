#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hw/transport/verbs_port.h"

namespace fabricscope::hw {

/// An RDMA port, a network interface under the udp transport, or an NPU.
struct Device {
  /// A second port of an RDMA device is `NAME:2`.
  std::string name;
  /// Its place among the host's devices, by which cluster files may name it. An NPU's id.
  std::uint32_t number = 0;
  /// Empty under the udp transport.
  VerbsPortName port;
  std::string driver;
  /// Those that can carry probes, the one to use first.
  std::vector<GidEntry> addresses;
  /// Why it cannot be opened, if so.
  std::string problem;
  /// Of an NPU.
  std::optional<IpAddress> netmask;

  std::string netdev() const { return addresses.empty() ? "" : addresses.front().netdev; }
};

struct DeviceChoice {
  std::vector<Device> devices;
  /// The selectors that matched nothing.
  std::vector<std::string> unmatched;
  /// Why no device of the kind can be listed, if so.
  std::string problem;
};

/// Numbers devices in the order of their names, with mlx5_2 before mlx5_10, and puts IPv4 addresses
/// first. Drops addresses that no router forwards.
void arrange_devices(std::vector<Device>& devices);

/// A selector is a name with optional wildcards, a device's number, or one of its addresses, which
/// is then the one to use. No selector chooses all. As in NCCL_IB_HCA, a name may have a `:PORT`,
/// is a prefix unless it follows `=`, and is left out if it follows `^`. But a name that a device
/// has chooses that one alone, so that mlx5_1 does not bring mlx5_10.
DeviceChoice choose_devices(std::span<const Device> devices,
                            std::span<const std::string> selectors);

/// This host's network interfaces that have an address, other than loopback.
std::vector<Device> list_network_devices();

}  // namespace fabricscope::hw
