#pragma once

#include <optional>

#include "sim/traffic/library/nccl_tuning.h"
#include "sim/traffic/library/scheduler.h"
#include "sim/traffic/patterns/step_estimator.h"

namespace fabricscope {

/// Times an all-to-all among all endpoints by its busiest link, and never holds all its flows.
class AllPairs {
 public:
  /// With `is_relayed`, flows take PXN. The scheduler must outlive it.
  AllPairs(OperationScheduler& scheduler, std::uint64_t size_bytes, bool is_relayed);

  /// Uses the estimator up, and leaves the load in it. Nothing where some flow cannot arrive.
  std::optional<double> time_ns(StepEstimator& estimator) const;

 private:
  void flows_to(NodeId dst, std::vector<Flow>& flows) const;

  OperationScheduler& scheduler_;
  Operation operation_;
  /// By the rail of the receiver, or one list for all: who sends to it from each server, and what.
  std::vector<std::vector<Flow>> senders_;
  std::vector<Flow> local_flows_;
  std::optional<nccl::HostTime> host_time_;
};

}  // namespace fabricscope
