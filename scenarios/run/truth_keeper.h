#pragma once

#include <map>
#include <set>
#include <span>

#include "model/probing/truth.h"
#include "scenarios/run/scenario_fault.h"

namespace fabricscope {

/// Writes down what really happens in a simulated run.
class TruthKeeper {
 public:
  explicit TruthKeeper(const Topology& topology) : topology_(topology) {}

  /// Called once for each round, in order.
  void add_round(const std::set<LinkId>& congested_links);
  /// Leaves out faults that did nothing: those of size zero, and those due after the last round.
  Truth truth(std::uint64_t seed, std::span<const ScenarioFault> faults) const;

 private:
  const Topology& topology_;
  std::uint32_t round_count_ = 0;
  std::map<LinkId, std::vector<TrueCongestion>> congestion_;
};

}  // namespace fabricscope
