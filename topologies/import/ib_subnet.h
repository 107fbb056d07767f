#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

/// An InfiniBand subnet as either form of ibnetdiscover's output lists it. Its texts point into the
/// file.
struct IbSubnet {
  struct Device {
    /// Such as `S-0002c90300000001`.
    std::string id;
    bool is_switch = false;
    std::string_view description;
    /// Shared by the chips and nodes of one box. Empty if unknown.
    std::string_view system_guid;
    std::uint64_t line = 0;
  };
  /// One end of a link.
  struct Port {
    NodeId device = 0;
    std::int64_t number = 0;
    std::string peer_id;
    std::int64_t peer_number = 0;
    std::optional<double> rate_gbps;
    std::uint64_t line = 0;
  };

  std::vector<Device> devices;
  std::vector<Port> ports;
  /// Into `devices`.
  std::map<std::string, NodeId, std::less<>> ids;
};

/// The data rate of a width and a speed, such as `4x` and `HDR`.
std::optional<double> ib_rate_gbps(std::string_view width, std::string_view speed);

/// The host and the device in a description such as `gpu1 mlx5_0`, if it has that form.
std::optional<std::pair<std::string_view, std::string_view>> ib_host_and_device(
    std::string_view description);

/// Joins the two ends of each link, and gives adapters their servers. Throws InputError.
Topology ib_fabric(const IbSubnet& subnet, const TextFile& file);

}  // namespace fabricscope
