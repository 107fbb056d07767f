#pragma once

#include <memory>

#include "model/routing/path_space.h"
#include "sim/traffic/patterns/pattern.h"

namespace fabricscope {

class StepEstimator;

/// Schedules operations on one fabric, and picks the algorithm where it is `automatic`: of those
/// that fit, the one whose steps are estimated to take least time on the fabric's own routes.
class OperationScheduler {
 public:
  OperationScheduler(Fabric fabric, std::uint64_t hash_seed);
  ~OperationScheduler();

  const Topology& topology() const { return *fabric_.topology; }
  /// All groups run the operation in lockstep. Sets the algorithm that was used.
  Schedule schedule(Operation& operation, std::span<const std::vector<NodeId>> groups);

 private:
  Schedule schedule_all(const Operation& operation,
                        std::span<const std::vector<NodeId>> groups) const;
  /// Gives up, with a time above `limit_ns`, as soon as that is certain.
  double estimate_ns(const Schedule& schedule, double limit_ns);

  Fabric fabric_;
  std::uint64_t hash_seed_;
  std::unique_ptr<StepEstimator> estimator_;
};

}  // namespace fabricscope
