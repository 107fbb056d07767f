#include "scenarios/run/truth_keeper.h"

#include "scenarios/score/causes.h"

namespace fabricscope {
namespace {

FaultSite site_of(const Fault& fault, const Topology& topology) {
  if (!fault.node) return FaultSite::link;
  return topology.is_endpoint(*fault.node) ? FaultSite::endpoint : FaultSite::switch_node;
}

TrueFault true_fault(const ScenarioFault& planned, const Topology& topology) {
  const Fault& fault = planned.fault;
  TrueFault result{.kind = std::string(fault.kind->name),
                   .from_round = planned.from_round,
                   .until_round = planned.end_round(),
                   .causes = causes_of(*fault.kind, site_of(fault, topology)),
                   .is_event = fault.kind->is_host_event};
  if (fault.link) result.link = topology.link(*fault.link).name;
  if (fault.node) result.node = topology.node(*fault.node).name;
  if (fault.direction_from) result.direction_from = topology.node(*fault.direction_from).name;
  if (const FaultKey* key = fault.kind->severity_key()) {
    result.severity_key = key->name;
    result.severity = fault.value(*key);
  }
  if (fault.node_effect().pause_fraction > 0)
    for (const ArcId arc : arcs_of(fault, topology))
      result.paused_links.push_back(topology.link(link_of(arc)).name);
  return result;
}

}  // namespace

void TruthKeeper::add_round(const std::set<LinkId>& congested_links) {
  for (const LinkId link : congested_links) {
    std::vector<TrueCongestion>& spells = congestion_[link];
    const Link& cable = topology_.link(link);
    if (spells.empty() || spells.back().until_round != round_count_)
      spells.push_back({cable.name,
                        round_count_,
                        {},
                        {topology_.node(cable.a).name, topology_.node(cable.b).name}});
    spells.back().until_round = round_count_ + 1;
  }
  ++round_count_;
}

Truth TruthKeeper::truth(std::uint64_t seed, std::span<const ScenarioFault> faults) const {
  Truth truth{.seed = seed};
  for (const ScenarioFault& fault : faults) {
    TrueFault entry = true_fault(fault, topology_);
    if (fault.from_round < round_count_ && (entry.severity_key.empty() || entry.severity > 0))
      truth.faults.push_back(std::move(entry));
  }
  for (const auto& [link, spells] : congestion_)
    truth.congestion.insert(truth.congestion.end(), spells.begin(), spells.end());
  return truth;
}

}  // namespace fabricscope
