#pragma once

#include "scenarios/run/job_cost.h"
#include "scenarios/run/probe_run.h"
#include "scenarios/score/score.h"

namespace fabricscope {

struct SimulatedRun {
  Diagnosis diagnosis;
  Truth truth;
  Score score;
  /// As in Readings.
  std::vector<double> peak_utilisations;
  std::vector<JobCost> jobs;
  /// What the result rests on that the model leaves out. They are the caller's to show.
  std::vector<std::string> warnings;
};

/// Refuses, with InputError, a run that is too long to simulate or, if its rounds are to be
/// recorded, too long to read back. Warns of faults that start after its last round.
void check_run_size(const Scenario& scenario, const Plan& plan, bool is_recorded);

/// Draws the seed's random faults, binds the plan on the healthy fabric, runs the rounds and scores
/// the findings. Adds each round to `files`, if given.
SimulatedRun simulate(const Scenario& scenario, const Plan& plan, RunFiles* files = nullptr);

/// The members that a simulation adds to a run's result: `score`, `jobs` and `warnings`.
void write_simulation_members(JsonWriter& json, const SimulatedRun& run);

}  // namespace fabricscope
