#include "topologies/generators/builder.h"

#include <fmt/core.h>

#include "model/basics/error.h"
#include "topologies/hardware/physical_switches.h"

namespace fabricscope::generators {

std::string numbered(std::string_view prefix, std::size_t number) {
  return std::string(prefix) + std::to_string(number);
}

Builder::Builder(Spec& spec, const Physics& physics, double default_rate_gbps)
    : spec_(spec), rate_gbps_(spec.rate_gbps("rate_gbps").value_or(default_rate_gbps)) {
  const auto latency = [&](std::string_view key, Duration fallback) {
    const auto ns = spec.number(key, 0, 1e9);
    return ns ? from_ns(*ns) : fallback;
  };
  data_.physics = {
      .mtu_bytes = spec.size_bytes("mtu_bytes", 1).value_or(physics.mtu_bytes),
      .frame_overhead_bytes =
          spec.size_bytes("frame_overhead_bytes", 0).value_or(physics.frame_overhead_bytes),
      .mac_latency = latency("mac_latency_ns", physics.mac_latency),
      .serdes_latency = latency("serdes_latency_ns", physics.serdes_latency),
      .wire_latency = latency("wire_latency_ns", physics.wire_latency),
      .switch_latency = latency("switch_latency_ns", physics.switch_latency)};
  if (spec.has("radix")) data_.radix = spec.count("radix", 4, 65536);
  if (spec.has("probe_routing"))
    data_.routing.spray_probes = spec.choice("probe_routing", {"pinned", "sprayed"}) == "sprayed";
}

void Builder::reserve(double node_count, double link_count) {
  const auto check = [&](double count, std::uint64_t limit, std::string_view what) {
    if (count > static_cast<double>(limit))
      spec_.fail(fmt::format("this makes {:.0f} {}, and the limit is {}; choose a smaller fabric",
                             count, what, limit));
  };
  check(node_count, max_node_count, "nodes");
  check(link_count, max_link_count, "links");
  data_.nodes.reserve(static_cast<std::size_t>(node_count));
  data_.links.reserve(static_cast<std::size_t>(link_count));
}

NodeId Builder::add_endpoint(std::string name, std::string domain) {
  data_.nodes.push_back({.name = std::move(name), .domain = std::move(domain)});
  used_ports_.push_back(0);
  return node_count() - 1;
}

NodeId Builder::add_switch(std::string name, int layer, std::string domain) {
  const NodeId id = add_endpoint(std::move(name), std::move(domain));
  node(id).kind = NodeKind::switch_node;
  node(id).layer = layer;
  return id;
}

Link& Builder::add_link(NodeId a, NodeId b, std::string_view role, PlaneId plane) {
  Link& link = data_.links.emplace_back();
  link.a = a;
  link.b = b;
  link.rate_gbps = rate_gbps_;
  link.a_port = std::to_string(used_ports_[a]++);
  link.b_port = std::to_string(used_ports_[b]++);
  link.role = role;
  link.plane = plane;
  return link;
}

void Builder::add_link_sharing_port(NodeId a) {
  data_.links.back().a_port.clear();
  Link link = data_.links.back();
  link.a = a;
  ++used_ports_[a];
  data_.links.push_back(std::move(link));
}

Topology Builder::finish() {
  const bool is_physical =
      spec_.has("switches") && spec_.choice("switches", {"logical", "physical"}) == "physical";
  data_.family = spec_.family();
  Topology logical(std::move(data_));
  if (!is_physical) return logical;
  try {
    return with_physical_switches(std::move(logical));
  } catch (const InputError& error) {
    spec_.fail(error.what());
  }
}

}  // namespace fabricscope::generators
