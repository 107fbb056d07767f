#include "topologies/import/dot_roles.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

using RoleWords = std::pair<DeviceRole, std::string_view>;

/// In order of precedence: `oob-switch` is management, and `gpu-leaf1` a switch.
constexpr std::array<RoleWords, 5> role_words{
    {{DeviceRole::placeholder, "fake placeholder dummy blackhole unconnected"},
     {DeviceRole::management, "oob mgmt management netq"},
     {DeviceRole::switch_node,
      "switch sw leaf spine superspine tor core agg aggregation edge exit border router internet "
      "fabric"},
     {DeviceRole::adapter, "endpoint adapter nic hca npu chip rank"},
     {DeviceRole::host, "host server srv node gpu dgx hgx compute storage worker pxehost"}}};
constexpr std::array<std::string_view, 6> role_keys{"kind", "function",    "role",
                                                    "type", "device_role", "device_type"};

/// A switch's system may be built on a host's, as in `debian-cumulus`.
constexpr std::array<RoleWords, 2> system_words{
    {{DeviceRole::switch_node,
      "cumulus cumuluscommunity sonic onie onyx eos veos ceos nxos junos vqfx srlinux sn qm mqm"},
     {DeviceRole::host,
      "ubuntu debian centos rhel rocky almalinux fedora sles openeuler dgx hgx"}}};
constexpr std::array<std::string_view, 4> system_keys{"os", "nos", "platform", "model"};
/// What a drawing shows of a node, which may also mention its neighbours.
constexpr std::array<std::string_view, 2> drawing_keys{"image", "label"};

/// The letters that a port's name starts with. Both kinds of device use `eth`.
constexpr std::string_view switch_port_words =
    "swp ethernet etp et xe ge hundredgige fourhundredgige";
constexpr std::string_view host_port_words = "enp ens eno enx mlx ib ibp ibs rocep hca bond nic";

/// With nothing else to go by, a device with more cables is more likely a switch.
constexpr std::size_t most_cables_of_a_host = 2;

bool is_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

bool is_among(std::string_view word, std::string_view vocabulary) {
  if (word.empty()) return false;
  for (auto at = vocabulary.find(word); at < vocabulary.size();
       at = vocabulary.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || vocabulary[at - 1] == ' ') &&
        (end == vocabulary.size() || vocabulary[end] == ' '))
      return true;
  }
  return false;
}

std::optional<DeviceRole> role_in(std::string_view text, std::span<const RoleWords> vocabularies) {
  std::string letters = to_lower(text);
  std::ranges::replace_if(letters, std::not_fn(is_letter), ' ');
  const auto words = split_words(letters);
  for (const auto& [role, vocabulary] : vocabularies)
    for (const std::string_view word : words)
      if (is_among(word, vocabulary)) return role;
  return std::nullopt;
}

std::optional<DeviceRole> stated_role(const Attributes& attributes,
                                      std::span<const std::string_view> keys,
                                      std::span<const RoleWords> vocabularies) {
  for (const std::string_view key : keys)
    if (const auto role = role_in(dot_attribute(attributes, key), vocabularies)) return role;
  return std::nullopt;
}

std::string port_word(std::string_view port) {
  const std::string lower = to_lower(port);
  const auto first = std::ranges::find_if(lower, is_letter);
  return {first, std::find_if_not(first, lower.end(), is_letter)};
}

/// What a device's cables say of it, apart from loopback and management cables.
struct CableEvidence {
  std::size_t cable_count = 0;
  std::size_t switch_port_count = 0;
  std::size_t host_port_count = 0;

  void add(std::string_view port, std::string_view far_port) {
    const std::string word = port_word(port);
    ++cable_count;
    switch_port_count += is_among(word, switch_port_words);
    host_port_count += is_among(word, host_port_words) ||
                       (word == "eth" && port.find('/') == std::string_view::npos &&
                        is_among(port_word(far_port), switch_port_words));
  }
};

RoleGuess device_role(const DotGraph::Device& device, const CableEvidence& cables) {
  const auto named = role_in(device.name, role_words);
  auto stated = stated_role(device.attributes, role_keys, role_words);
  const auto system = stated_role(device.attributes, system_keys, system_words);
  // A simulated switch may run a host's system, but no host runs a switch's.
  if (!stated && (!named || system == DeviceRole::switch_node)) stated = system;
  // Plans that are written from LLDP call every device a leaf, the management switch too.
  const bool is_overruled = named == DeviceRole::management && stated == DeviceRole::switch_node &&
                            !device.attributes.contains("kind");
  if (stated && !is_overruled) return {*stated};
  if (named) return {*named, "name"};
  if (cables.switch_port_count > 0) return {DeviceRole::switch_node, "ports"};
  if (2 * cables.host_port_count > cables.cable_count) return {DeviceRole::host, "ports"};
  if (const auto drawn = stated_role(device.attributes, drawing_keys, role_words))
    return {*drawn, "label"};
  return {cables.cable_count > most_cables_of_a_host ? DeviceRole::switch_node : DeviceRole::host,
          "degree"};
}

}  // namespace

std::vector<RoleGuess> device_roles(const DotGraph& dot) {
  std::vector<CableEvidence> evidence(dot.devices.size());
  for (const DotGraph::Cable& cable : dot.cables) {
    if (cable.tail == cable.head || is_management_port(cable.tail_port) ||
        is_management_port(cable.head_port))
      continue;
    evidence[cable.tail].add(cable.tail_port, cable.head_port);
    evidence[cable.head].add(cable.head_port, cable.tail_port);
  }
  std::vector<RoleGuess> roles;
  roles.reserve(dot.devices.size());
  for (NodeId id = 0; id < dot.devices.size(); ++id)
    roles.push_back(device_role(dot.devices[id], evidence[id]));
  return roles;
}

bool is_management_port(std::string_view port) {
  return role_in(port, std::span(role_words).subspan(1, 1)).has_value();
}

bool is_nic_name(std::string_view port) {
  return port_word(port) == "eth" || is_among(port_word(port), host_port_words);
}

}  // namespace fabricscope
