#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/diagnosis/solver/explain.h"
#include "model/probing/plan.h"
#include "model/probing/probe.h"

namespace fabricscope::diagnosing {

enum class Symptom {
  /// Some packets are lost.
  loss,
  /// A flow loses everything, or its path is no longer routed.
  outage,
  delay,
  /// An agent does not answer.
  silence,
};

/// A measurement with its probe. Both outlive the call that takes it.
struct Observation {
  const PlannedProbe* probe = nullptr;
  const Measurement* measurement = nullptr;
};

/// Gathers the evidence of one symptom and explains it.
class Detector {
 public:
  virtual ~Detector() = default;

  const Evidence& evidence() const { return evidence_; }
  /// Depends on what was observed, never on when or how often it was asked for.
  const Explanation& explanation() {
    if (!explanation_) explanation_ = solve();
    return *explanation_;
  }

  /// Takes the results of the standing probes.
  void begin_round(Tick tick, std::span<const Observation> standing) {
    evidence_.begin_round(tick);
    explanation_.reset();
    prepare(standing);
    add(standing);
  }
  void add(std::span<const Observation> observations) {
    const std::size_t hit_count = evidence_.hits().size();
    for (const Observation& observation : observations) observe(observation);
    if (hit_count + evidence_.hits().size() > 0 && !observations.empty()) explanation_.reset();
  }

 protected:
  Detector(const Sites& sites, std::uint32_t window_rounds)
      : sites_(sites), evidence_(sites.count(), window_rounds) {}

  virtual void prepare(std::span<const Observation> standing) = 0;
  virtual void observe(const Observation& observation) = 0;
  virtual Explanation solve() = 0;

  const Sites& sites() const { return sites_; }
  /// The sites on one way, or on two. Valid until the next call.
  std::vector<Crossing>& crossings(const Path& path, const Path& more = {}) {
    crossings_.clear();
    sites_.add_path(path, crossings_);
    sites_.add_path(more, crossings_);
    return crossings_;
  }
  void record_clean(std::span<const Crossing> crossed, std::uint32_t trials,
                    std::uint32_t link_count) {
    evidence_.add_clean(crossed, trials, link_count);
  }
  void record(std::span<const Crossing> crossed, Hit hit) {
    evidence_.add(crossed, std::move(hit));
  }

 private:
  const Sites& sites_;
  Evidence evidence_;
  std::optional<Explanation> explanation_;
  std::vector<Crossing> crossings_;
};

/// For symptoms that a probe has or has not: a fault shows on all that cross it, or on a share.
FaultModel all_or_some_model();

}  // namespace fabricscope::diagnosing
