#include "topologies/sg2262/generators.h"

#include <fmt/core.h>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "topologies/generators/builder.h"
#include "topologies/sg2262/cle.h"
#include "topologies/sg2262/l1_layout.h"

namespace fabricscope::sg2262 {
namespace {

using generators::Builder;
using generators::numbered;
using generators::Spec;

/// Layer-2 Ethernet: preamble and gap 20, header and check sequence 18.
constexpr Physics c2c_physics{.mtu_bytes = 1536, .frame_overhead_bytes = 38};

/// Runs a check of the hardware's limits, and reports a failure as the spec's.
template <typename Check>
void check_for(const Spec& spec, const Check& check) {
  try {
    check();
  } catch (const InputError& error) {
    spec.fail(error.what());
  }
}

double read_port_gbps(Spec& spec) {
  const auto given = spec.rate_gbps("rate_gbps");
  if (given && !spec.has("serdes_gbps")) return *given;
  const double lane_gbps = spec.choice("serdes_gbps", {"112", "56"}) == "112" ? 112 : 56;
  const double port_gbps = lanes_per_port * lane_gbps;
  if (given.value_or(port_gbps) != port_gbps)
    spec.fail(fmt::format("{} lanes x {} Gb/s make {} Gb/s, and rate_gbps is {}; give only one",
                          lanes_per_port, lane_gbps, port_gbps, *given));
  return port_gbps;
}

/// `itlv` takes a granularity too, which leaves the dealing to `routing`.
void read_itlv(Spec& spec, Routing& routing) {
  const bool is_number = spec.has("itlv") && parse_number(spec.text("itlv"));
  if (is_number && spec.has("itlv_granularity"))
    spec.fail("itlv and itlv_granularity both give a granularity; keep one");
  if (const char* key = is_number ? "itlv" : "itlv_granularity"; spec.has(key))
    check_for(spec, [&] {
      routing.settings["itlv_granularity"] = std::to_string(parse_granularity(spec.text(key)));
    });
  routing.spray = !spec.has("routing") || spec.choice("routing", {"spray", "ecmp"}) == "spray";
  if (is_number) return;
  const std::string_view implied = routing.spray ? "frame" : "flow";
  const std::string_view dealing = spec.choice("itlv", {implied, routing.spray ? "flow" : "frame"});
  if (spec.has("routing") && dealing != implied)
    spec.fail(fmt::format("routing={} means itlv={}; give only one of the two",
                          spec.text("routing"), implied));
  routing.spray = dealing == "frame";
}

void read_independent_links(Spec& spec, Routing& routing) {
  for (const char* key : {"itlv", "itlv_granularity", "routing"})
    if (spec.has(key))
      spec.fail(fmt::format(
          "with aggregation=off the sender picks a link and nothing is interleaved; drop {}", key));
  routing.settings["aggregation"] = "off";
}

Builder start_fabric(Spec& spec, bool allows_dmap = false) {
  Builder builder(spec, c2c_physics, read_port_gbps(spec));
  Routing& routing = builder.routing();
  routing.kind = routing_kind;
  routing.settings["mapping"] = spec.choice("mapping", {"cmap", "dmap"});
  routing.settings["setup"] = spec.choice("setup", {"static", "dynamic"});
  if (!allows_dmap && routing.settings["mapping"] == "dmap")
    spec.fail("DMAP works on the single-layer clos only; use mapping=cmap, or sg2262-clos");
  if (spec.rate_gbps("d2d_gbps")) routing.settings["d2d_gbps"] = spec.text("d2d_gbps");
  if (spec.has("aggregation") && spec.choice("aggregation", {"on", "off"}) == "off")
    read_independent_links(spec, routing);
  else
    read_itlv(spec, routing);
  return builder;
}

void add_chips(Builder& builder, std::uint32_t cluster_count, std::uint32_t cluster_size,
               bool forwards) {
  for (std::uint32_t chip = 0; chip < cluster_count * cluster_size; ++chip) {
    const std::uint32_t cluster = chip / cluster_size;
    Node& node =
        builder.node(builder.add_endpoint(numbered("chip", chip), numbered("cluster", cluster)));
    node.forwards = forwards;
    node.coordinates = {static_cast<int>(cluster), static_cast<int>(chip % cluster_size)};
  }
}

void add_l1(Builder& builder, const L1Layout& layout, std::uint32_t cluster) {
  const NodeId first = cluster * layout.chip_count;
  for (const L1Layout::Cable& cable : layout.cables) {
    Link& link = builder.add_link(first + cable.a, first + cable.b, "l1");
    link.a_port = std::to_string(cable.a_port);
    link.b_port = std::to_string(cable.b_port);
  }
  if (!layout.switched) return;
  const NodeId hub =
      builder.add_switch(numbered("l1_switch", cluster), 1, numbered("cluster", cluster));
  for (NodeId chip = first; chip < first + layout.chip_count; ++chip)
    for (std::uint32_t port = 0; port < layout.l1_port_count; ++port)
      builder.add_link(chip, hub, "l1");
}

/// Gives the role `relay` to the L1 links that bring a chip's L2 traffic to its relay.
TopologyData with_relay_roles(const Topology& topology, const Wiring& wiring,
                              const std::vector<Cle>& cles) {
  TopologyData data = topology.data();
  for (const ChipCluster& cluster : wiring.clusters()) {
    for (const Chip& client : cluster.chips) {
      const Cle& cle = cles[client.node];
      if (!cle.l2_sw_cap_port || wiring.clusters().size() == 1) continue;
      const Chip& owner = cluster.switched ? cluster.chips[*cle.l2_sw_cap_port] : client;
      const PortSet ports =
          cluster.switched ? owner.l1_ports : cle.table[*cle.l2_sw_cap_port].ports;
      for (const std::uint32_t port : port_numbers(ports))
        data.links[link_of(owner.arcs[port])].role = "relay";
    }
  }
  return data;
}

void warn_of_idle_ports(const Cle& cle) {
  std::size_t idle_count = 0;
  const auto count = [&](const Itlv& itlv) {
    if (itlv.slots.size() < itlv.ports.count())
      idle_count = std::max(idle_count, itlv.ports.count() - itlv.slots.size());
  };
  count(cle.l2_itlv);
  for (const Itlv& itlv : cle.l1_itlv) count(itlv);
  for (const Itlv& itlv : cle.table) count(itlv);
  if (idle_count > 0)
    log_warning("this itlv granularity gives no slot to " + count_of(idle_count, "port") +
                " of an aggregation group, so a chip sends nothing there");
}

/// A message is as late as its last frame, and under CMAP some cross between the dies at each chip.
void add_d2d_latency(TopologyData& data, Duration latency) {
  for (Link& link : data.links)
    for (const NodeId end : {link.a, link.b})
      if (data.nodes[end].kind == NodeKind::endpoint)
        link.latency = link.latency.value_or(data.physics.link_latency()) + latency;
}

Topology finish_fabric(const Spec& spec, Builder& builder) {
  const Topology topology = builder.finish();
  const Wiring wiring(topology);
  const std::vector<Cle> cles = program_cles(wiring, plan_views(wiring));
  warn_of_idle_ports(cles.front());
  TopologyData data = with_relay_roles(topology, wiring, cles);
  if (const auto ns = spec.number("d2d_latency_ns", 0, 1e9); ns && !wiring.settings().dmap)
    add_d2d_latency(data, from_ns(*ns));
  return Topology(std::move(data));
}

enum class L2Form { rail_for_each_link, one_rail };

/// The count that a key gives, or nothing.
std::optional<std::uint32_t> given_count(Spec& spec, std::string_view key, std::uint32_t most) {
  return spec.has(key) ? std::optional(spec.count(key, 1, most)) : std::nullopt;
}

Topology two_layers(Spec& spec, L1Layout (*read_l1)(Spec&, std::uint32_t), L2Form form) {
  Builder builder = start_fabric(spec);
  const std::uint32_t cluster_count = spec.count("clusters", 1, UINT32_MAX);
  const bool low_cost = form == L2Form::one_rail;
  const auto given_links = given_count(spec, "l2_links", port_count);
  const bool needs_l2 = cluster_count > 1 || low_cost || spec.has("l2_chips");
  const L1Layout layout = read_l1(spec, given_links.value_or(needs_l2 ? 1 : 0));
  const std::uint32_t size = layout.chip_count;
  check_for(spec, [&] { MacLayout::fit(cluster_count, size, false); });
  const std::vector<bool> has_l2 =
      layout.spread_chips(low_cost ? spec.count("l2_chips", 1, size, std::min(size, 2U))
                                   : given_count(spec, "l2_chips", size).value_or(size));

  add_chips(builder, cluster_count, size, true);
  for (std::uint32_t cluster = 0; cluster < cluster_count; ++cluster)
    add_l1(builder, layout, cluster);
  const std::uint32_t link_count =
      given_links.value_or(low_cost ? 1 : port_count - layout.l1_port_count);
  const std::uint32_t links_per_rail = low_cost ? link_count : 1;
  for (std::uint32_t rail = 0; rail < link_count / links_per_rail; ++rail) {
    const NodeId hub = builder.add_switch(numbered("rail", rail), 1);
    for (NodeId chip = 0; chip < cluster_count * size; ++chip)
      for (std::uint32_t link = 0; has_l2[chip % size] && link < links_per_rail; ++link)
        builder.add_link(chip, hub, l2_role).a_port =
            std::to_string(layout.l1_port_count + rail + link);
  }
  return finish_fabric(spec, builder);
}

}  // namespace

Topology clos(Spec& spec) {
  Builder builder = start_fabric(spec, true);
  const bool dmap = builder.routing().settings["mapping"] == "dmap";
  const std::uint32_t chip_count = spec.count("chips", 1, UINT32_MAX);
  check_for(spec, [&] { MacLayout::fit(1, chip_count, dmap); });
  add_chips(builder, 1, chip_count, false);
  for (std::uint32_t rail = 0; rail < ports_per_die; ++rail)
    builder.add_switch(numbered("rail", rail), 1);
  for (NodeId chip = 0; chip < chip_count; ++chip)
    for (std::uint32_t port = 0; port < port_count; ++port)
      builder.add_link(chip, chip_count + port % ports_per_die, "l1",
                       dmap ? port / ports_per_die : 0);
  return finish_fabric(spec, builder);
}

Topology cube(Spec& spec) {
  Builder builder = start_fabric(spec);
  const L1Layout layout = read_cube(spec);
  add_chips(builder, 1, layout.chip_count, true);
  add_l1(builder, layout, 0);
  return finish_fabric(spec, builder);
}

Topology all2all_clos(Spec& spec) {
  return two_layers(spec, read_direct_l1, L2Form::rail_for_each_link);
}

Topology clos_clos(Spec& spec) {
  return two_layers(spec, read_switched_l1, L2Form::rail_for_each_link);
}

Topology lowcost_all2all_clos(Spec& spec) {
  return two_layers(spec, read_direct_l1, L2Form::one_rail);
}

Topology lowcost_clos_clos(Spec& spec) {
  return two_layers(spec, read_switched_l1, L2Form::one_rail);
}

}  // namespace fabricscope::sg2262
