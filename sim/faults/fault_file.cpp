#include "sim/faults/fault_file.h"

#include <fmt/core.h>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr int max_spell_count = 100'000;

void check_fault_keys(const JsonValue& json, const FaultKind& kind,
                      std::initializer_list<std::string_view> timing_keys) {
  std::vector<std::string_view> keys{"kind"};
  if (kind.on_link) keys.insert(keys.end(), {"link", "direction_from"});
  if (kind.on_node) keys.emplace_back("node");
  for (const FaultKey& key : kind.keys) keys.push_back(key.name);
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
  const NodeRole role = fault.kind->on_node.value().role;
  if (role == NodeRole::forwarding && !topology.forwards(*fault.node))
    name.fail(fmt::format("{} forwards nothing; {} needs a switch or an endpoint that forwards",
                          quote(text), fault.kind->name));
  if (role == NodeRole::endpoint && !topology.is_endpoint(*fault.node))
    name.fail(fmt::format("{} is a switch; {} needs an endpoint", quote(text), fault.kind->name));
}

Fault read_timed_fault(const JsonValue& json, const Topology& topology) {
  Fault fault = read_fault(json, topology, {"start_ns", "end_ns"});
  if (const auto start = json.find("start_ns")) fault.start = start->nanoseconds();
  if (fault.kind->lasts_one_round) fault.end = fault.start + fault.round;
  const auto end = json.find("end_ns");
  if (!end) return fault;
  fault.end = end->nanoseconds();
  if (fault.end <= fault.start) end->fail("must be after start_ns");
  if (const auto rhythm = fault.rhythm();
      rhythm && (fault.end - fault.start) / (rhythm->on + rhythm->off) > max_spell_count)
    end->fail(fmt::format("the fault would come and go over {} times; lower it, or leave it out",
                          max_spell_count));
  return fault;
}

}  // namespace

const FaultKind& read_fault_kind(const JsonValue& json) {
  std::vector<std::string_view> names;
  for (const FaultKind& kind : fault_kinds()) names.push_back(kind.name);
  return fault_kinds()[json.choice(names)];
}

double read_fault_value(const JsonValue& json, const FaultKey& key) {
  if (!key.name.ends_with("_count")) return json.number(key.low, key.high);
  return json.count(static_cast<std::uint32_t>(key.low), static_cast<std::uint32_t>(key.high));
}

Fault read_fault(const JsonValue& json, const Topology& topology,
                 std::initializer_list<std::string_view> timing_keys) {
  const FaultKind& kind = read_fault_kind(json.at("kind"));
  check_fault_keys(json, kind, timing_keys);
  const bool has_node = json.find("node").has_value();
  if (kind.on_link && kind.on_node && has_node == json.find("link").has_value())
    json.fail(fmt::format("{} takes either a 'link' or a 'node'", kind.name));
  if (const auto direction = json.find("direction_from"); direction && has_node)
    direction->fail("only a fault on a link has a direction");
  Fault fault{.kind = &kind};
  if (has_node || !kind.on_link) {
    read_fault_node(json, topology, fault);
  } else {
    read_fault_link(json, topology, fault);
  }
  for (const FaultKey& key : kind.keys)
    if (!key.fallback || json.find(key.name))
      fault.values[key.name] = read_fault_value(json.at(key.name), key);
  return fault;
}

std::vector<Fault> read_timed_faults(const JsonValue& json, const Topology& topology) {
  if (!json.is_array()) {
    json.check_format("fabricscope.faults");
    json.allow_keys({"format", "version", "description", "faults"});
  }
  std::vector<Fault> faults;
  for (const JsonValue& item : (json.is_array() ? json : json.at("faults")).items())
    faults.push_back(read_timed_fault(item, topology));
  return faults;
}

Fault failure_of(const std::string& name, const Topology& topology) {
  if (topology.find_link(name) ||
      (!topology.find_node(name) && name.find("--") != std::string::npos))
    return {.kind = &fault_kind("link_down"), .link = topology.link_named(name)};
  return {.kind = &fault_kind("switch_down"), .node = topology.node_named(name)};
}

}  // namespace fabricscope
