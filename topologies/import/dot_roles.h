#pragma once

#include <string_view>
#include <vector>

#include "topologies/import/dot_graph.h"
#include "topologies/import/fabric_records.h"

namespace fabricscope {

struct RoleGuess {
  DeviceRole role = DeviceRole::host;
  /// `name`, `ports`, `label` or `degree`; empty where the file states the role.
  std::string_view guessed_from;
};

/// The role of each device in a cabling plan: from its attributes, else from the words of its name,
/// else from how its ports are named, else from its label, else from its number of cables.
std::vector<RoleGuess> device_roles(const DotGraph& dot);

bool is_management_port(std::string_view port);
/// Whether a name is one that a host gives to a NIC, such as `eth1` or `mlx5_0`.
bool is_nic_name(std::string_view port);

}  // namespace fabricscope
