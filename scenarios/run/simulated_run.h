#pragma once

#include "scenarios/run/probe_run.h"
#include "scenarios/score/score.h"

namespace fabricscope {

struct SimulatedRun {
  Diagnosis diagnosis;
  Truth truth;
  Score score;
  /// As SimBackend gives them.
  std::vector<double> peak_utilisations;
};

/// Refuses, with InputError, a run that is too long to simulate or, if its rounds are to be
/// recorded, too long to read back. Warns of faults that start after its last round.
void check_run_size(const Scenario& scenario, const Plan& plan, bool is_recorded);

/// Draws the seed's random faults, binds the plan on the healthy fabric, runs the rounds and scores
/// the findings. Adds each round to `files`, if given.
SimulatedRun simulate(const Scenario& scenario, const Plan& plan, RunFiles* files = nullptr);

}  // namespace fabricscope
