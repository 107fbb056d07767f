#pragma once

#include <deque>
#include <span>
#include <vector>

#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// An outage that begins or ends within a round takes a part of each train across it. That is no
/// second fault, and with few probes it would often be put down to a neighbour.
class OutageEdges {
 public:
  explicit OutageEdges(const Context& context) : sites_(context.sites), tuning_(context.tuning) {}

  /// Takes the verdicts on outages, once for each tick.
  void add_round(Tick now, std::span<const Verdict> outages);
  /// Whether all of a train's packets crossed such an edge, so that its losses say nothing more.
  bool voids(const Hit& hit) const { return is_at_edge(hit, true); }
  /// Whether a cause of loss has too little to show but what sprayed trains lost at such edges.
  bool explain(const Evidence& evidence, const Cause& cause) const;

 private:
  struct Outage {
    Tick tick;
    /// Ascending.
    std::vector<LinkId> links;
  };

  bool is_at_edge(const Hit& hit, bool is_certain) const;

  const Sites& sites_;
  const Tuning& tuning_;
  /// The rounds of the window that had a sure outage, in order.
  std::deque<Outage> outages_;
};

}  // namespace fabricscope::diagnosing
