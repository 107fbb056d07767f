#include "analysis/diagnosis/probing/standing_choice.h"

#include <algorithm>
#include <functional>

#include "analysis/planning/probe_space.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

constexpr std::uint32_t probes_per_direction = 3;
constexpr std::size_t control_limit = 16;
/// Beyond this the plan is partial on purpose, or tracing itself is at fault.
constexpr std::size_t lost_link_limit = 256;

bool crosses(const planning::ProbeSpace& space, const PlannedProbe& probe, LinkId link) {
  const LinkId wanted = link_of(space.stand_in(forward_arc(link)));
  bool is_crossed = false;
  space.for_each_arc(probe,
                     [&](ArcId arc, planning::Chance) { is_crossed |= link_of(arc) == wanted; });
  return is_crossed;
}

std::vector<PlannedProbe> bind_across(LinkId link, Prober& prober) {
  std::vector<PlannedProbe> probes;
  for (const ArcId arc : {forward_arc(link), backward_arc(link)})
    std::ranges::move(prober.binder().probes_across(arc, probes_per_direction),
                      std::back_inserter(probes));
  prober.bind_and_verify(probes);
  if (std::ranges::any_of(probes, has_ports)) std::erase_if(probes, std::not_fn(has_ports));
  return probes;
}

std::optional<Path> path_through(NodeId relay, Prober& prober) {
  const Topology& topology = *prober.fabric().topology;
  const auto arcs = topology.arcs_from(relay);
  std::optional<Path> shared;
  for (const ArcId back : arcs) {
    for (const ArcId on : arcs) {
      const NodeId src = topology.head(back);
      const NodeId dst = topology.head(on);
      const Path path = {opposite(back), on};
      if (src == dst || !topology.is_endpoint(src) || !topology.is_endpoint(dst) ||
          !is_routable(prober.fabric(), path))
        continue;
      PlannedProbe probe = one_way_along(topology, path);
      prober.binder().label(probe);
      if (probe.footprint == Footprint::pinned) return path;
      shared = path;
    }
  }
  if (shared) return shared;
  for (const ArcId arc : arcs)
    for (PlannedProbe& probe : prober.binder().probes_across(arc, probes_per_direction))
      if (probe.src != relay) return std::move(probe.path);
  return std::nullopt;
}

}  // namespace

std::vector<PlannedProbe> probes_through_relays(const Plan& plan, Prober& prober) {
  const Topology& topology = *prober.fabric().topology;
  std::vector<bool> is_passed(topology.node_count());
  const auto pass = [&](const Path& path) {
    for (std::size_t hop = 1; hop < path.size(); ++hop) is_passed[topology.tail(path[hop])] = true;
  };
  for (const PlannedProbe& probe : plan.probes) {
    pass(probe.path);
    pass(probe.reply_path);
  }
  std::vector<PlannedProbe> probes;
  for (const NodeId node : topology.endpoints()) {
    if (!topology.forwards(node) || is_passed[node]) continue;
    if (std::optional<Path> path = path_through(node, prober)) {
      pass(*path);
      probes.push_back(one_way_along(topology, std::move(*path)));
      prober.binder().label(probes.back());
    }
  }
  return probes;
}

std::vector<PlannedProbe> probes_for_focus(const Plan& plan, LinkId link, Prober& prober) {
  const Topology& topology = *prober.fabric().topology;
  const planning::ProbeSpace space(prober.fabric());
  const std::vector<PlannedProbe> added = bind_across(link, prober);
  std::vector<PlannedProbe> chosen;
  std::vector<PlannedProbe> controls;
  for (const PlannedProbe& probe : plan.probes)
    (crosses(space, probe, link) ? chosen : controls).push_back(probe);
  if (chosen.empty() && added.empty())
    throw InputError("--link: no routable path between two endpoints crosses " +
                     quote(topology.link(link).name) + ", so it cannot be probed");

  // The best controls are as long as the probes across the link, and share other links with them.
  const PlannedProbe& model = added.empty() ? chosen.front() : added.front();
  const auto likeness = [&](const PlannedProbe& probe) {
    const auto shared_count = std::ranges::count_if(probe.path, [&](ArcId arc) {
      return std::ranges::count(model.path, link_of(arc), link_of) > 0;
    });
    return std::pair(probe.path.size() == model.path.size(), shared_count);
  };
  std::ranges::stable_sort(controls, std::greater{}, likeness);
  controls.resize(std::min(controls.size(), control_limit));
  chosen.insert(chosen.end(), controls.begin(), controls.end());
  std::ranges::sort(chosen, {}, &PlannedProbe::id);
  chosen.insert(chosen.end(), added.begin(), added.end());
  return chosen;
}

std::vector<PlannedProbe> probes_across_lost_links(const Plan& plan, Prober& prober) {
  const Topology& topology = *prober.fabric().topology;
  const Capabilities capabilities = prober.backend().capabilities();
  if (!capabilities.can_trace || !capabilities.can_steer) return {};
  const std::vector<bool> is_crossed =
      planning::ProbeSpace(prober.fabric()).crossed_links(plan.probes);
  // An endpoint that the plan leaves out may have no agent, so its links prove nothing.
  std::vector<bool> is_absent(topology.node_count());
  for (const NodeId node : topology.endpoints()) is_absent[node] = true;
  for (const PlannedProbe& probe : plan.probes) is_absent[probe.src] = is_absent[probe.dst] = false;

  std::vector<LinkId> missed;
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    if (!is_crossed[id] && link.bundle.empty() && !is_absent[link.a] && !is_absent[link.b])
      missed.push_back(id);
  }
  if (missed.size() > std::min<std::size_t>(lost_link_limit, 1 + topology.link_count() / 4))
    return {};
  std::vector<PlannedProbe> probes;
  for (const LinkId link : missed)
    for (PlannedProbe& probe : bind_across(link, prober))
      if (!has_ports(probe) && !is_absent[probe.src] && !is_absent[probe.dst])
        probes.push_back(std::move(probe));
  return probes;
}

}  // namespace fabricscope::diagnosing
