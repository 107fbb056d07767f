#include "scenarios/watch/edited_fabric.h"

#include <algorithm>

#include "analysis/planning/planner.h"
#include "analysis/planning/probe_space.h"
#include "analysis/rewiring/edits.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/graph/unseen.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {

Fabric edited_fabric(const Topology& topology) {
  try {
    return make_fabric(topology);
  } catch (const InputError& error) {
    log_warning(std::string("the new wiring is probed along shortest paths: ") + error.what());
  }
  TopologyData plain = topology.data();
  plain.routing.kind = Routing().kind;
  plain.routing.settings.clear();
  return make_fabric(Topology(std::move(plain)));
}

Fabric with_planned_links(const Fabric& found, std::span<const CablingDifference> differences,
                          const Topology& expected) {
  if (std::ranges::count(differences, DifferenceKind::missing, &CablingDifference::kind) == 0)
    return found;
  const Fabric whole =
      edited_fabric(rewiring::with_missing_links(*found.topology, expected, differences));
  const Topology& topology = *whole.topology;
  const std::vector<bool> is_crossed =
      planning::ProbeSpace(whole).crossed_links(make_plan(whole).plan.probes);
  std::vector<LinkId> idle;
  for (LinkId link = 0; link < topology.link_count(); ++link)
    if (is_unseen(topology.link(link)) && !is_crossed[link]) idle.push_back(link);
  return idle.empty() ? whole : edited_fabric(rewiring::finish_edit(topology.data(), idle, {}));
}

}  // namespace fabricscope
