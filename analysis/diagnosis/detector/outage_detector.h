#pragma once

#include <set>

#include "analysis/diagnosis/detector/detector.h"

namespace fabricscope::diagnosing {

/// Explains this round's dead flows and unrouted paths. A flow that stays dead says nothing new
/// about where it dies, so rounds do not add up.
class OutageDetector final : public Detector {
 public:
  explicit OutageDetector(Context& context) : Detector(context, 1) {}

  /// Those of the explanation. A flow that dies at one place does not also count as dying on a link
  /// that routing has left, which would mean that routing had taken it back.
  std::vector<Cause> causes();
  /// Whether flows surely crossed this one cable in this round, and none of them died.
  bool has_carried(LinkId link) const;

 private:
  void prepare(std::span<const Observation> standing) override;
  void observe(const Observation& observation) override;
  Explanation solve() override { return explain_by(all_or_some_model(tuning().priors)); }
  Hit hit_of(const PlannedProbe& probe, const Path& path);
  std::vector<Crossing>& certain_crossings(const PlannedProbe& probe, Way way);

  std::set<ProbeId> dead_;
  std::set<ProbeId> dead_before_;
};

}  // namespace fabricscope::diagnosing
