#pragma once

#include <future>
#include <map>
#include <memory>
#include <stop_token>

#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"

namespace fabricscope {

/// Simulates what findings would cost a workload on the monitored fabric, one at a time. That is
/// left to this program's own `traffic` in a process apart, so that no round waits for it.
class WorkloadCost {
 public:
  /// Takes what `traffic --workload` does. Throws InputError where it does not fit the fabric.
  WorkloadCost(std::string workload, const std::shared_ptr<const Topology>& topology);
  ~WorkloadCost();
  WorkloadCost(const WorkloadCost&) = delete;
  WorkloadCost& operator=(const WorkloadCost&) = delete;

  /// Adds the slowdown to an open finding's stakes once it is known. With `waits`, that is now.
  void amend(Finding& finding, const std::shared_ptr<const Topology>& topology, bool waits);

 private:
  struct Outcome {
    std::optional<double> completion_ns;
    std::string error;
    bool does_stall = false;
  };

  Outcome simulate(const Topology& topology, const std::string& faults) const;
  /// Null while it is being simulated, or has to wait for another.
  const Outcome* outcome_of(const std::string& faults, bool waits);

  std::string workload_;
  std::shared_ptr<const Topology> topology_;
  /// By the text of the faults.
  std::map<std::string, Outcome> outcomes_;
  std::string running_faults_;
  std::stop_source stop_;
  std::future<Outcome> running_;
};

}  // namespace fabricscope
