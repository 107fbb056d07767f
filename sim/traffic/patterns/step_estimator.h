#pragma once

#include <span>

#include "sim/flow/routes/frame_timing.h"
#include "sim/world/flow.h"

namespace fabricscope {

/// Times flows that start together without sharing them out: the time that the busiest link needs,
/// plus the longest latency. For flows of one size, max-min sharing empties its last link at just
/// that time, since no flow is ever slower than an even share of its busiest link.
class StepEstimator {
 public:
  StepEstimator(const Fabric& fabric, std::uint64_t hash_seed);

  /// Each of these links that flows cross then counts as an unroutable flow.
  void set_failed(std::span<const LinkId> links);
  /// Fastest where all flows to one destination come in one call.
  void add(std::span<const Flow> flows);
  /// Much faster, for flows whose latency those before them have shown. No `add` may follow.
  void add_load(std::span<const Flow> flows);
  /// The time of one byte on a flow's route; 0 where it has none.
  double latency_ns(const Flow& flow);

  struct Estimate {
    FabricResources::Busiest busiest;
    double tail_ns = 0;
    std::uint64_t unroutable_count = 0;

    double time_ns() const { return busiest.time_ns + tail_ns; }
  };
  /// For the flows added since the last call.
  Estimate take();
  /// The wire bytes behind the last estimate.
  const ResourceTally& load() const { return load_.wire_bytes; }

 private:
  Physics physics_;
  FabricResources resources_;
  sharing::RouteFinder finder_;
  sharing::FrameTiming timing_;
  sharing::Route route_;
  ResourceLoad load_;
  Estimate estimate_;
  std::vector<LinkId> failed_;
  bool has_summaries_ = true;
};

}  // namespace fabricscope
