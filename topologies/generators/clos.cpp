#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/basics/log.h"
#include "model/routing/balance.h"
#include "topologies/generators/builder.h"
#include "topologies/generators/families.h"
#include "topologies/generators/switch_tree.h"

namespace fabricscope::generators {
namespace {

/// The NICs of a Clos fabric, and the servers that hold them.
struct Hosts {
  double nic_count = 0;
  std::uint32_t nics_per_leaf = 1;
  std::uint32_t rail_count = 1;
  std::uint32_t plane_count = 1;
  std::uint32_t nics_per_server = 1;
  std::optional<double> scale_up_gbps;
  std::uint32_t accelerators_per_nic = 1;

  double endpoint_count() const { return nic_count * accelerators_per_nic; }
  double server_count() const { return std::ceil(nic_count / nics_per_server); }
};

Hosts read_hosts(Spec& spec, double nic_count, std::uint32_t nics_per_leaf,
                 std::uint32_t rail_count) {
  const Hosts hosts{
      nic_count,
      nics_per_leaf,
      rail_count,
      spec.count("planes", 1, max_plane_count, 1),
      spec.count("nics_per_server", 1, max_node_count, rail_count),
      spec.rate_gbps("scale_up_gbps"),
      spec.has("accelerators_per_nic") ? spec.count("accelerators_per_nic", 1, 64) : 1};
  if (hosts.scale_up_gbps && hosts.nics_per_server * hosts.accelerators_per_nic < 2)
    spec.fail("scale_up_gbps joins the NICs of one server; set nics_per_server to 2 or more");
  if (hosts.nics_per_server > nic_count)
    spec.fail(fmt::format("nics_per_server is {}, and the whole fabric has {} NICs; lower it",
                          hosts.nics_per_server, nic_count));
  return hosts;
}

void check_rails(const Spec& spec, const Hosts& hosts, std::uint32_t leaf_count) {
  const std::uint32_t rails = hosts.rail_count;
  if (rails == 1) return;
  if (leaf_count % rails != 0)
    spec.fail(fmt::format("{} leaves do not divide among {} rails; make leaves a multiple of rails",
                          leaf_count, rails));
  if (hosts.nics_per_server % rails != 0)
    spec.fail(fmt::format(
        "a server's {} NICs do not divide among {} rails; make nics_per_server a multiple of rails",
        hosts.nics_per_server, rails));
  if (const std::uint32_t share = hosts.nics_per_server / rails; hosts.nics_per_leaf % share != 0)
    spec.fail(fmt::format(
        "each server puts {} / {} = {} NICs on a leaf; make nics_per_leaf a multiple of {}",
        hosts.nics_per_server, rails, share, share));
}

/// Also reserves room for the switches of each plane and the links between them.
void add_nics(Builder& builder, const Hosts& hosts, double switch_count, double link_count) {
  const double scale_up = hosts.scale_up_gbps ? 1 : 0;
  builder.reserve(
      hosts.endpoint_count() + hosts.plane_count * switch_count + scale_up * hosts.server_count(),
      hosts.plane_count * (hosts.endpoint_count() + link_count) +
          scale_up * hosts.endpoint_count());
  const std::uint32_t sharing = hosts.accelerators_per_nic;
  const std::uint32_t rails = hosts.rail_count;
  for (std::uint32_t nic = 0; nic < hosts.nic_count; ++nic) {
    const std::uint32_t leaf = nic / hosts.nics_per_leaf;
    // The position in server order: consecutive NICs of a server go to consecutive rails.
    const std::uint32_t slot =
        (leaf / rails * hosts.nics_per_leaf + nic % hosts.nics_per_leaf) * rails + leaf % rails;
    for (std::uint32_t i = 0; i < sharing; ++i) {
      const std::string name = numbered("nic", nic) + (sharing > 1 ? numbered(".", i) : "");
      Node& node = builder.node(builder.add_endpoint(name, numbered("leaf", leaf)));
      node.server = numbered("server", slot / hosts.nics_per_server);
      node.device = std::to_string(slot % hosts.nics_per_server * sharing + i);
    }
  }
}

/// The accelerators of one NIC each have a link to the leaf, and these share one port.
void link_nics(Builder& builder, const Hosts& hosts, NodeId first_leaf, PlaneId plane) {
  const std::uint32_t sharing = hosts.accelerators_per_nic;
  for (std::uint32_t nic = 0; nic < hosts.nic_count; ++nic) {
    builder.add_link(nic * sharing, first_leaf + nic / hosts.nics_per_leaf, "nic", plane);
    for (std::uint32_t i = 1; i < sharing; ++i) builder.add_link_sharing_port(nic * sharing + i);
  }
}

/// One switch in each server, on a plane after those of the Clos network.
void add_scale_up(Builder& builder, const Hosts& hosts) {
  if (!hosts.scale_up_gbps) return;
  std::map<std::string, NodeId> switch_of;
  for (std::uint32_t server = 0; server < hosts.server_count(); ++server) {
    const std::string name = numbered("server", server);
    switch_of[name] = builder.add_switch(numbered("scaleup", server), 1, name);
    builder.node(switch_of[name]).server = name;
  }
  for (NodeId nic = 0; nic < hosts.endpoint_count(); ++nic)
    builder.add_link(nic, switch_of[builder.node(nic).server], "scale-up", hosts.plane_count)
        .rate_gbps = *hosts.scale_up_gbps;
}

void read_clos_routing(Spec& spec, Builder& builder) {
  set_dealing(builder.routing(), spec.choice("routing", {"ecmp", "spray", "weighted", "adaptive"}));
}

SwitchTree::Shape k_ary_shape(Spec& spec, double taper) {
  const std::uint32_t k = spec.count("k", 2, 1024);
  if (k % 2 != 0)
    spec.fail(fmt::format("k must be even, since half of a switch's ports face up; use {} or {}",
                          k - 1, k + 1));
  const std::uint32_t half = k / 2;
  return {k * half * half, k, half, static_cast<std::uint32_t>(std::lround(half / taper)), 3};
}

SwitchTree::Shape sized_shape(Spec& spec, double taper, std::uint32_t radix) {
  // A ratio such as 5:3 has no exact double, and must not lose a port to that.
  const auto whole = [](double ports) { return static_cast<std::uint32_t>(ports + 1e-9); };
  const auto up_count = whole(radix / (1 + taper));
  return {spec.count("endpoints", 1, max_node_count), radix, whole(up_count * taper), up_count};
}

SwitchTree::Shape read_tree_shape(Spec& spec, std::uint32_t radix) {
  if (spec.has("k") == spec.has("endpoints"))
    spec.fail("give either k or endpoints, as in fat-tree:k=8 or fat-tree:endpoints=4096");
  const double taper = spec.ratio("taper", 1024);
  const auto shape = spec.has("k") ? k_ary_shape(spec, taper) : sized_shape(spec, taper, radix);
  if (shape.leaf_up_count == 0)
    spec.fail(fmt::format("a taper of {} leaves a leaf of {} ports no uplink; lower it", taper,
                          shape.radix));
  const double reached = static_cast<double>(shape.leaf_down_count) / shape.leaf_up_count;
  if (taper > 1 && shape.fewest_tiers == 1 && shape.port_count <= radix)
    log_warning(fmt::format("taper has no effect: {} endpoints fit one switch of radix {}",
                            shape.port_count, radix));
  else if (std::abs(reached - taper) > 0.01 * taper)
    log_warning(fmt::format("whole ports make a taper of {:.3g}, not {}: {} down and {} up a leaf",
                            reached, taper, shape.leaf_down_count, shape.leaf_up_count));
  return shape;
}

std::string tier_prefix(std::size_t tier, std::size_t tier_count) {
  if (tier == 0) return "leaf";
  if (tier + 1 == tier_count) return tier == 1 ? "spine" : "core";
  return tier == 1 ? "agg" : fmt::format("tier{}_", tier + 1);
}

/// Returns the id of the tier's first switch.
NodeId add_tree_tier(Builder& builder, const SwitchTree& tree, std::size_t tier, PlaneId plane) {
  const auto& tiers = tree.tiers();
  const NodeId first = builder.node_count();
  const std::uint64_t count = tiers[tier].switch_count();
  for (std::uint32_t number = 0; number < count; ++number) {
    const std::string name = numbered(tier_prefix(tier, tiers.size()), plane * count + number);
    std::string domain = tier == 0 ? name : "";
    if (tiers.size() > 2 && tier < 2) {
      const std::uint32_t per_pod = tier == 0 ? tiers[0].pod_size : tiers[0].parent_count;
      domain = numbered("pod", plane * tiers[1].width + number / per_pod);
    }
    builder.add_switch(name, static_cast<int>(tier) + 1, domain);
  }
  return first;
}

}  // namespace

Topology spine_leaf(Spec& spec) {
  Builder builder(spec);
  read_clos_routing(spec, builder);
  const std::uint32_t leaves = spec.count("leaves", 1, max_node_count);
  const std::uint32_t spines = spec.count("spines", 0, max_node_count);
  const std::uint32_t nics_per_leaf = spec.count("nics_per_leaf", 1, max_node_count);
  const std::uint32_t parallel = spec.count("parallel_links", 1, 1024, 1);
  const double uplink_gbps = spec.rate_gbps("uplink_gbps").value_or(builder.rate_gbps());
  if (spines == 0 && (parallel > 1 || spec.has("uplink_gbps")))
    spec.fail("with no spines there are no uplinks; drop parallel_links and uplink_gbps");
  const Hosts hosts = read_hosts(spec, volume({leaves, nics_per_leaf}), nics_per_leaf,
                                 spec.count("rails", 1, max_node_count, 1));
  check_rails(spec, hosts, leaves);

  add_nics(builder, hosts, leaves + spines, volume({leaves, spines, parallel}));
  for (PlaneId plane = 0; plane < hosts.plane_count; ++plane) {
    const NodeId first_leaf = builder.node_count();
    for (std::uint32_t leaf = plane * leaves; leaf < (plane + 1) * leaves; ++leaf)
      builder.add_switch(numbered("leaf", leaf), 1, numbered("leaf", leaf));
    for (std::uint32_t spine = 0; spine < spines; ++spine)
      builder.add_switch(numbered("spine", plane * spines + spine), 2);
    link_nics(builder, hosts, first_leaf, plane);
    for (std::uint32_t leaf = 0; leaf < leaves; ++leaf)
      for (std::uint32_t up = 0; up < spines * parallel; ++up)
        builder.add_link(first_leaf + leaf, first_leaf + leaves + up / parallel, "uplink", plane)
            .rate_gbps = uplink_gbps;
  }
  add_scale_up(builder, hosts);
  return builder.finish();
}

Topology fat_tree(Spec& spec) {
  Builder builder(spec);
  read_clos_routing(spec, builder);
  const SwitchTree::Shape shape = read_tree_shape(spec, builder.radix());
  const SwitchTree tree(shape);
  const std::size_t tier_count = tree.tiers().size();
  const Hosts hosts =
      read_hosts(spec, shape.port_count, tier_count == 1 ? shape.radix : shape.leaf_down_count, 1);

  add_nics(builder, hosts, static_cast<double>(tree.switch_count()),
           static_cast<double>(tree.link_count()));
  for (PlaneId plane = 0; plane < hosts.plane_count; ++plane) {
    NodeId lower = add_tree_tier(builder, tree, 0, plane);
    link_nics(builder, hosts, lower, plane);
    for (std::size_t tier = 1; tier < tier_count; ++tier) {
      const NodeId upper = add_tree_tier(builder, tree, tier, plane);
      tree.for_each_link(tier - 1, [&](std::uint32_t below, std::uint32_t above) {
        builder.add_link(lower + below, upper + above, tier == 1 ? "uplink" : "core", plane);
      });
      lower = upper;
    }
  }
  add_scale_up(builder, hosts);
  return builder.finish();
}

}  // namespace fabricscope::generators
