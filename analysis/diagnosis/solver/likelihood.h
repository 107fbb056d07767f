#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "analysis/diagnosis/solver/evidence.h"

namespace fabricscope::diagnosing {

inline constexpr std::size_t max_level_count = 16;
inline constexpr std::uint32_t max_window_rounds = 32;

/// How bad a fault is. Both parts are hazards, -log(1 - probability), so that faults add up.
struct Level {
  /// Each trial fails on its own.
  double steady = 0;
  /// A whole train is struck, and then loses any share of its trials: bursts, or some flows only.
  double patchy = 0;
  double log_prior = 0;
};

struct FaultModel {
  std::vector<Level> levels;
  /// The hazard of a healthy link direction.
  double background = 0;
  Tuning::Priors priors;
};

/// The best account of a fault at one site, given the faults that are assumed already.
struct Fit {
  SiteId site = 0;
  /// The Bayes factor against no fault there, over all levels.
  double log_factor = 0;
  Level level;
  Tick first = 0;
  Tick last = 0;
};

/// The likelihood of the evidence under a set of assumed faults, which starts empty.
class Likelihood {
 public:
  Likelihood(const Evidence& evidence, const FaultModel& model, std::uint32_t site_count);

  Fit fit(SiteId site);
  /// Moves a steady level off the grid to its most likely value.
  void refine(Fit& fit) const;
  void assume(const Fit& fit) { shift(fit, 1); }
  void retract(const Fit& fit) { shift(fit, -1); }

  /// The hits that a fault would account for, ascending.
  std::vector<std::uint32_t> hits_of(const Fit& fit) const;
  /// The sites with the most surprising failures that no assumed fault accounts for.
  std::vector<SiteId> unexplained_sites(std::size_t limit) const;
  bool is_touched(SiteId site) const { return !touches(site).empty(); }
  std::uint32_t latest_hit(SiteId site) const { return touches(site).back().hit; }

 private:
  using Gains = std::array<float, max_level_count>;
  struct Touch {
    std::uint32_t hit;
    float count;
    /// Its struck_share, and 0 if the site cannot have taken that many of the train.
    float strike;
    bool ends_trace;
  };
  struct HitState {
    double steady = 0;
    double patchy = 0;
    /// The chance of this very pattern of failures in a struck train.
    double log_struck = 0;
    int fault_count = 0;
    /// For the ways of being crossed that were asked for last.
    std::uint32_t known_count = 0;
    std::array<std::pair<float, float>, 3> keys{};
    std::array<Gains, 3> gains;
  };

  std::span<const Touch> touches(SiteId site) const {
    return {touches_.data() + first_touch_[site], touches_.data() + first_touch_[site + 1]};
  }
  double log_odds_against_clean(std::uint32_t hit, double steady, double patchy) const;
  const Gains& gains(const Touch& touch);
  double surprise(SiteId site) const;
  void shift(const Fit& fit, int sign);

  const Evidence& evidence_;
  const FaultModel& model_;
  Gains steady_{};
  Gains patchy_{};
  std::vector<HitState> states_;
  std::vector<std::uint32_t> first_touch_;
  std::vector<Touch> touches_;
};

/// log(exp(a) + exp(b)).
double log_sum(double a, double b);

}  // namespace fabricscope::diagnosing
