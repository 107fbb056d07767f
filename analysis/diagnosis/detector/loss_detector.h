#pragma once

#include <optional>

#include "analysis/diagnosis/detector/detector.h"

namespace fabricscope::diagnosing {

/// Explains the lost packets of the latest rounds, against a background that it learns from them.
class LossDetector final : public Detector {
 public:
  explicit LossDetector(Context& context) : Detector(context, max_window_rounds) {}

  /// Keeps this round's background as the next one's first guess.
  void end_round();
  /// Drops the losses of a fault on this link that has been reported and has ended. What the window
  /// has left of them would in the end join those of another fault.
  void forget_ended(LinkId link);
  /// The mean loss rate of a healthy link direction, as of the last round that ended.
  std::optional<double> background() const { return background_; }

 private:
  void prepare(std::span<const Observation> /*standing*/) override {}
  void observe(const Observation& observation) override;
  Explanation solve() override;
  double background_beside(const Explanation& explanation) const;

  std::optional<double> background_;
};

/// Marks the hits that a cause accounts for which is likelier than not.
std::vector<bool> explained_hits(const Evidence& evidence, const Explanation& explanation);

}  // namespace fabricscope::diagnosing
