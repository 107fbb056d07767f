#pragma once

#include <cstddef>
#include <string_view>

namespace fabricscope {

enum class DeviceRole { endpoint, switch_node, management };

struct RoleGuess {
  DeviceRole role = DeviceRole::endpoint;
  /// `name` or `degree`; empty where the file states the role.
  std::string_view guessed_from;
};

/// The role of a device in a cabling plan: from its `kind` or `function` attribute, else from the
/// words of its name, else from its number of cables.
RoleGuess device_role(std::string_view stated, std::string_view name, std::size_t cable_count);

/// Whether a port's name marks it as a management port.
bool is_management_port(std::string_view port);

}  // namespace fabricscope
