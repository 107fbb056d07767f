#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/basics/log.h"
#include "model/routing/balance.h"
#include "topologies/generators/builder.h"
#include "topologies/generators/families.h"
#include "topologies/generators/servers.h"
#include "topologies/generators/switch_tree.h"

namespace fabricscope::generators {
namespace {

/// The NICs of a Clos fabric, and the servers that hold them. Leaves come in groups, with one leaf
/// for each rail. A last group that is not full spreads its NICs evenly.
struct Hosts {
  double nic_count = 0;
  std::uint32_t nics_per_leaf = 1;
  std::uint32_t rail_count = 1;
  std::uint32_t plane_count = 1;
  std::uint32_t accelerators_per_nic = 1;
  Servers servers;

  double endpoint_count() const { return nic_count * accelerators_per_nic; }

  struct Position {
    std::uint32_t leaf;
    /// In server order: consecutive NICs of a server go to consecutive rails.
    std::uint32_t slot;
  };
  Position position_of(std::uint32_t nic) const {
    const std::uint32_t group = nic / (nics_per_leaf * rail_count);
    const std::uint32_t first = group * nics_per_leaf * rail_count;
    const std::uint32_t on_leaf =
        std::min(nics_per_leaf, (static_cast<std::uint32_t>(nic_count) - first) / rail_count);
    const std::uint32_t rail = (nic - first) / on_leaf;
    return {group * rail_count + rail, first + (nic - first) % on_leaf * rail_count + rail};
  }
};

Hosts read_hosts(Spec& spec, double nic_count, std::uint32_t nics_per_leaf,
                 std::uint32_t rail_count) {
  const std::uint32_t plane_count = spec.count("planes", 1, max_plane_count, 1);
  const std::uint32_t sharing =
      spec.has("accelerators_per_nic") ? spec.count("accelerators_per_nic", 1, 64) : 1;
  return {nic_count,   nics_per_leaf, rail_count,
          plane_count, sharing,       Servers(spec, nic_count, rail_count, sharing)};
}

/// `leaf_size` is what the spec calls the NICs of a leaf.
void check_rails(const Spec& spec, const Hosts& hosts, std::string_view leaf_size) {
  const std::uint32_t rails = hosts.rail_count;
  const std::uint32_t server_size = hosts.servers.size();
  if (rails == 1) return;
  if (server_size % rails != 0)
    spec.fail(fmt::format(
        "a server's {} NICs do not divide among {} rails; make nics_per_server a multiple of rails",
        server_size, rails));
  if (const std::uint32_t share = server_size / rails; hosts.nics_per_leaf % share != 0)
    spec.fail(fmt::format("each server puts {} / {} = {} NICs on a leaf; make {} a multiple of {}",
                          server_size, rails, share, leaf_size, share));
}

/// Also reserves room for the switches of each plane and the links between them.
void add_nics(Builder& builder, const Hosts& hosts, double switch_count, double link_count) {
  builder.reserve(
      hosts.endpoint_count() + hosts.plane_count * switch_count + hosts.servers.switch_count(),
      hosts.plane_count * (hosts.endpoint_count() + link_count) + hosts.servers.link_count());
  const std::uint32_t sharing = hosts.accelerators_per_nic;
  for (std::uint32_t nic = 0; nic < hosts.nic_count; ++nic) {
    const auto [leaf, slot] = hosts.position_of(nic);
    for (std::uint32_t i = 0; i < sharing; ++i) {
      const std::string name = numbered("nic", nic) + (sharing > 1 ? numbered(".", i) : "");
      hosts.servers.seat(builder.node(builder.add_endpoint(name, numbered("leaf", leaf))), slot, i);
    }
  }
}

/// The accelerators of one NIC each have a link to the leaf, and these share one port.
void link_nics(Builder& builder, const Hosts& hosts, NodeId first_leaf, PlaneId plane) {
  const std::uint32_t sharing = hosts.accelerators_per_nic;
  for (std::uint32_t nic = 0; nic < hosts.nic_count; ++nic) {
    builder.add_link(nic * sharing, first_leaf + hosts.position_of(nic).leaf, "nic", plane);
    for (std::uint32_t i = 1; i < sharing; ++i) builder.add_link_sharing_port(nic * sharing + i);
  }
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

SwitchTree::Shape read_tree_shape(Spec& spec, std::uint32_t radix, std::uint32_t rail_count) {
  if (spec.has("k") == spec.has("endpoints"))
    spec.fail("give either k or endpoints, as in fat-tree:k=8 or fat-tree:endpoints=4096");
  const double taper = spec.ratio("taper", 1024);
  auto shape = spec.has("k") ? k_ary_shape(spec, taper) : sized_shape(spec, taper, radix);
  if (rail_count > 1) shape.fewest_tiers = std::max(shape.fewest_tiers, 2U);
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

/// Gives each rail as many leaves as the others.
void fit_rails(const Spec& spec, std::uint32_t rail_count, SwitchTree::Shape& shape) {
  if (shape.port_count % rail_count != 0)
    spec.fail(fmt::format("{} endpoints do not divide among {} rails; change one of the two",
                          shape.port_count, rail_count));
  const std::uint32_t leaf_count =
      divide_up(shape.port_count / rail_count, shape.leaf_down_count) * rail_count;
  const double port_count = volume({leaf_count, shape.leaf_down_count});
  if (spec.has("k") && port_count != shape.port_count)
    spec.fail(fmt::format("the {} leaves of this k do not divide among {} rails; give endpoints",
                          shape.port_count / shape.leaf_down_count, rail_count));
  if (port_count > max_link_count)
    spec.fail(fmt::format("{} rails make {:.0f} leaf ports, and the limit is {}; use fewer rails",
                          rail_count, port_count, max_link_count));
  shape.port_count = static_cast<std::uint32_t>(port_count);
}

/// Returns the id of the tier's first switch.
NodeId add_tree_tier(Builder& builder, const SwitchTree& tree, std::size_t tier, PlaneId plane) {
  const auto& tiers = tree.tiers();
  const NodeId first = builder.node_count();
  const std::uint64_t count = tiers[tier].switch_count();
  for (std::uint32_t number = 0; number < count; ++number) {
    const std::string name = numbered(tree.name_prefix(tier), plane * count + number);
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
  if (leaves % hosts.rail_count != 0)
    spec.fail(fmt::format("{} leaves do not divide among {} rails; make leaves a multiple of rails",
                          leaves, hosts.rail_count));
  check_rails(spec, hosts, "nics_per_leaf");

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
  hosts.servers.add_scale_up(builder, hosts.plane_count);
  return builder.finish();
}

Topology fat_tree(Spec& spec) {
  Builder builder(spec);
  read_clos_routing(spec, builder);
  const std::uint32_t rail_count = spec.has("rails") ? spec.count("rails", 1, max_node_count) : 1;
  SwitchTree::Shape shape = read_tree_shape(spec, builder.radix(), rail_count);
  const std::uint32_t nic_count = shape.port_count;
  if (rail_count > 1) fit_rails(spec, rail_count, shape);
  const SwitchTree tree(shape);
  const std::size_t tier_count = tree.tiers().size();
  const Hosts hosts = read_hosts(spec, nic_count, tree.ports_per_leaf(), rail_count);
  check_rails(spec, hosts, "a leaf's ports down");

  add_nics(builder, hosts, static_cast<double>(tree.switch_count()),
           static_cast<double>(tree.link_count()));
  for (PlaneId plane = 0; plane < hosts.plane_count; ++plane) {
    NodeId lower = add_tree_tier(builder, tree, 0, plane);
    link_nics(builder, hosts, lower, plane);
    for (std::size_t tier = 1; tier < tier_count; ++tier) {
      const NodeId upper = add_tree_tier(builder, tree, tier, plane);
      tree.for_each_link(tier - 1, [&](std::uint32_t below, std::uint32_t above) {
        builder.add_link(lower + below, upper + above, SwitchTree::role_above(tier - 1), plane);
      });
      lower = upper;
    }
  }
  hosts.servers.add_scale_up(builder, hosts.plane_count);
  return builder.finish();
}

}  // namespace fabricscope::generators
