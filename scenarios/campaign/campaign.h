#pragma once

#include "scenarios/campaign/shard.h"
#include "scenarios/campaign/trial.h"
#include "scenarios/run/settings.h"

namespace fabricscope {

inline constexpr std::uint32_t max_trial_count = 1'000'000;

struct CampaignOptions {
  std::string scenario_file;
  std::vector<Setting> settings;
  /// Every combination of one setting from each list is a point.
  std::vector<std::vector<Setting>> sweeps;
  /// Of each point. Trial i has the seed `first_seed + i` at every point.
  std::uint32_t trial_count = 1;
  /// Absent: the scenario's seed.
  std::optional<std::uint64_t> first_seed;
  /// Keeps each finished trial, for resuming and for merging shards.
  std::optional<std::string> directory;
  std::optional<ExternalSolver> solver;
  Shard shard;
  unsigned job_count = 1;
};

struct CampaignPoint {
  /// One from each sweep.
  std::vector<Setting> swept;
  /// All that `run` needs beside the seed to repeat one of these trials.
  std::vector<Setting> settings;
  /// By seed.
  std::vector<Trial> trials;
};

struct Campaign {
  std::string scenario_file;
  /// The user's solver, if any.
  std::string solver;
  std::vector<CampaignPoint> points;

  /// Each different warning of the trials, with how many gave it.
  std::vector<std::string> warnings() const;
};

/// Runs the trials that the folder does not hold yet. The result does not depend on the jobs, the
/// shards or interruptions. Returns nothing where it falls to another shard to report it.
std::optional<Campaign> run_campaign(const CampaignOptions& options);

}  // namespace fabricscope
