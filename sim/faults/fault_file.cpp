#include "sim/faults/fault_file.h"

#include <fmt/core.h>

#include "model/basics/text.h"
#include "sim/faults/fault_parameter.h"

namespace fabricscope {
namespace {

void check_fault_keys(const JsonValue& json, FaultKind kind,
                      std::initializer_list<std::string_view> timing_keys) {
  std::vector<std::string_view> keys{"kind"};
  if (sits_on_link(kind)) keys.insert(keys.end(), {"link", "direction_from"});
  if (sits_on_node(kind)) keys.emplace_back("node");
  for (const FaultParameter& parameter : fault_parameters())
    if (parameter.is_taken_by(kind) && parameter.key != "offset_ms") keys.push_back(parameter.key);
  keys.insert(keys.end(), timing_keys);
  json.allow_keys(keys);
}

void read_fault_link(const JsonValue& json, const Topology& topology, Fault& fault) {
  const JsonValue name = json.at("link");
  const std::string text = name.text();
  fault.link = name.located([&] { return topology.link_named(text); });
  const auto direction = json.find("direction_from");
  if (!direction) return;
  const Link& link = topology.link(*fault.link);
  const std::string end = direction->text();
  fault.direction_from = topology.find_node(end);
  if (fault.direction_from != link.a && fault.direction_from != link.b)
    direction->fail(fmt::format("{} is not an end of link {}; use {} or {}", quote(end),
                                quote(link.name), quote(topology.node(link.a).name),
                                quote(topology.node(link.b).name)));
}

void read_fault_node(const JsonValue& json, const Topology& topology, Fault& fault) {
  const JsonValue name = json.at("node");
  const std::string text = name.text();
  fault.node = name.located([&] { return topology.node_named(text); });
  if (hits_forwarding(fault.kind) && !topology.forwards(*fault.node))
    name.fail(fmt::format("{} forwards nothing; {} needs a switch or an endpoint that forwards",
                          quote(text), name_of(fault.kind)));
  if (hits_endpoint(fault.kind) && !topology.is_endpoint(*fault.node))
    name.fail(
        fmt::format("{} is a switch; {} needs an endpoint", quote(text), name_of(fault.kind)));
}

}  // namespace

FaultKind read_fault_kind(const JsonValue& json) {
  return static_cast<FaultKind>(json.choice(fault_kind_names()));
}

Fault read_fault(const JsonValue& json, const Topology& topology,
                 std::initializer_list<std::string_view> timing_keys) {
  Fault fault{.kind = read_fault_kind(json.at("kind"))};
  check_fault_keys(json, fault.kind, timing_keys);
  const bool has_node = json.find("node").has_value();
  if (sits_on_link(fault.kind) && sits_on_node(fault.kind) &&
      has_node == json.find("link").has_value())
    json.fail(fmt::format("{} takes either a 'link' or a 'node'", name_of(fault.kind)));
  if (const auto direction = json.find("direction_from"); direction && has_node)
    direction->fail("only a fault on a link has a direction");
  if (has_node || !sits_on_link(fault.kind)) {
    read_fault_node(json, topology, fault);
  } else {
    read_fault_link(json, topology, fault);
  }

  for (const FaultParameter& parameter : fault_parameters())
    if (parameter.is_required_by(fault.kind) || json.find(parameter.key))
      parameter.set(fault, parameter.read(json.at(parameter.key)));
  if (const auto from = json.find("from_round")) fault.from_round = from->count(0, max_round_count);
  if (const auto until = json.find("until_round")) {
    fault.until_round = until->count(0, max_round_count);
    if (fault.until_round <= fault.from_round)
      until->fail(
          fmt::format("must be after from_round, which is {}: it is the first round "
                      "without the fault",
                      fault.from_round));
  }
  return fault;
}

}  // namespace fabricscope
