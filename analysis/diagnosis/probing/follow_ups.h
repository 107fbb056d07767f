#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/diagnosis/diagnoser.h"
#include "analysis/diagnosis/probing/standing_probes.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {

/// Enough packets to tell a dead flow from a live one.
inline constexpr std::uint32_t verifying_train = 6;

/// What one stage of follow-ups may do.
struct StageLimits {
  std::uint64_t packet_count = 0;
  /// Lossy suspects below this probability are left alone.
  double least_probability = 0;
  std::uint32_t longest_train = 0;
  bool is_first = false;
  /// Some standing paths are no longer routed.
  bool has_lost_paths = false;
};

/// Chooses and sends the probes whose results are least predictable under the current posterior:
/// those that cross about half of the suspects' probability.
class FollowUps {
 public:
  FollowUps(Prober& prober, Diagnoser& diagnoser, const MonitorOptions& options)
      : prober_(prober),
        diagnoser_(diagnoser),
        random_(options.seed),
        retraces_(options.retrace_rounds > 0 &&
                  !prober.backend().capabilities().traces_are_scarce) {}

  /// Empty when there is nothing worth probing.
  Batch run_stage(const StageLimits& limits);
  /// Sends trains of `longest_train` packets along these probes, binding those without ports.
  Batch send_all(std::span<const PlannedProbe> probes, const StageLimits& limits);
  /// Of the probes that it may send again.
  std::vector<ProbeId> ids() const;

 private:
  struct Wish {
    PlannedProbe probe;
    /// With none, the probe is only traced.
    std::uint32_t packet_count = 0;
    Symptom symptom = Symptom::loss;
    /// Which of the source ports that are known for its path to take.
    std::size_t port_index = 0;
  };
  using Probabilities = std::unordered_map<SiteId, double>;

  void verify_outages(std::vector<Wish>& wishes);
  void separate(Symptom symptom, const StageLimits& limits, std::vector<Wish>& wishes);
  std::vector<PlannedProbe> options_for(Symptom symptom, const Suspect& suspect);
  std::vector<PlannedProbe> across(SiteId site, const Path& hint);
  const std::vector<Crossing>& crossings_of(const PlannedProbe& probe) {
    return diagnoser_.footprints().crossings(probe);
  }
  std::uint64_t key_of(const PlannedProbe& probe) { return diagnoser_.footprints().key(probe); }
  PlannedProbe one_way(const Path& path) const;
  std::uint32_t train_length(Symptom symptom, const Suspect& suspect, const PlannedProbe& probe,
                             const StageLimits& limits);
  bool afford(Wish wish, std::vector<Wish>& wishes);
  void identify(PlannedProbe& probe);
  void bind(std::span<PlannedProbe> probes, const StageLimits& limits);
  void void_rerouted_losses(Batch& batch);
  Batch send(std::vector<Wish> wishes, const StageLimits& limits);

  Prober& prober_;
  Diagnoser& diagnoser_;
  Random random_;
  bool retraces_;
  std::uint64_t packets_left_ = 0;
  /// Probes across each arc, and the ids of the follow-ups so far by their paths. Both are bounded.
  std::unordered_map<ArcId, std::vector<PlannedProbe>> options_;
  std::unordered_map<std::uint64_t, ProbeId> ids_;
  /// Paths that it is no use trying again this round.
  std::unordered_set<std::uint64_t> spent_;
};

}  // namespace fabricscope::diagnosing
