#pragma once

#include <functional>
#include <string>

#include "analysis/assumptions/checked_monitor.h"
#include "analysis/planning/binder.h"
#include "model/io/csv.h"
#include "model/io/recording.h"
#include "model/probing/coverage.h"
#include "scenarios/run/scenario.h"

namespace fabricscope {

/// The scenario's saved plan, or else the minimal one for this fabric. Throws InputError, also for
/// a fabric in which nothing can be probed.
Plan standing_plan(const Scenario& scenario, const Fabric& fabric);

inline PlannedPaths first_paths(const Scenario& scenario) {
  return scenario.plan_file ? PlannedPaths::kept : PlannedPaths::traded;
}

/// The plan with its source ports. Throws RunError where no probe can be bound.
Plan bound_plan(const Fabric& fabric, const Plan& plan, ProbeBackend& backend,
                const Scenario& scenario, PlannedPaths paths);

struct RunHooks {
  /// Called once the plan is bound, just before the first round.
  std::function<void()> before_rounds;
  std::function<void(const RoundReport&)> after_round;
};

/// Binds a plan by tracing and monitors a fabric whose wiring stays as it is. Keeps no records:
/// hooks do.
Diagnosis probe_fabric(const Fabric& fabric, const Plan& plan, ProbeBackend& backend,
                       const Scenario& scenario, const RunHooks& hooks);

/// Collects the rounds of a run, for the files from which `diagnose` replays it.
class RunFiles {
 public:
  RunFiles(const Fabric& fabric, const Scenario& scenario);

  void add(const RoundRecord& record);
  /// plan.json, measurements.csv and counters.csv. Call it once.
  RunResultFiles take();

 private:
  Fabric fabric_;
  ProbeSchedule schedule_;
  Plan plan_;
  /// The probes of the first round, whose coverage plan.json states.
  std::size_t first_probe_count_ = 0;
  CsvWriter measurements_;
  CsvWriter counters_;
};

}  // namespace fabricscope
