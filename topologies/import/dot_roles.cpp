#include "topologies/import/dot_roles.h"

#include <algorithm>
#include <array>
#include <optional>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// In order of precedence: `oob-switch` is management, and `gpu-leaf1` a switch.
constexpr std::array<std::pair<DeviceRole, std::string_view>, 3> role_words{
    {{DeviceRole::management, "oob mgmt management netq"},
     {DeviceRole::switch_node,
      "switch sw leaf spine superspine tor core agg aggregation edge exit border router internet "
      "fabric"},
     {DeviceRole::endpoint,
      "endpoint host server srv node nic hca gpu npu chip rank dgx compute storage"}}};

/// A device with more cables than a host has NICs is more likely a switch.
constexpr std::size_t most_cables_of_a_host = 2;

std::optional<DeviceRole> role_in(std::string_view text) {
  std::string letters = to_lower(text);
  std::replace_if(
      letters.begin(), letters.end(), [](char letter) { return letter < 'a' || letter > 'z'; },
      ' ');
  const auto words = split_words(letters);
  for (const auto& [role, vocabulary] : role_words) {
    const auto known = split_words(vocabulary);
    if (std::find_first_of(words.begin(), words.end(), known.begin(), known.end()) != words.end())
      return role;
  }
  return std::nullopt;
}

}  // namespace

RoleGuess device_role(std::string_view stated, std::string_view name, std::size_t cable_count) {
  if (const auto role = role_in(stated)) return {*role};
  if (const auto role = role_in(name)) return {*role, "name"};
  return {cable_count > most_cables_of_a_host ? DeviceRole::switch_node : DeviceRole::endpoint,
          "degree"};
}

bool is_management_port(std::string_view port) { return role_in(port) == DeviceRole::management; }

}  // namespace fabricscope
