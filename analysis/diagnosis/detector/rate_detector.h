#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

struct RateDoubt {
  LinkId link = 0;
  /// What it is worth spending on in this round.
  double packet_count = 0;
};

/// Finds links that run below their rate. A large packet takes longer than a small one by the time
/// that its extra bytes need on each link. The fastest of each size met the least of queues and
/// hosts, and a cable's length cancels out. The gap is small, so rounds add up.
class RateDetector {
 public:
  explicit RateDetector(Context& context);

  void begin_round(Tick tick, std::span<const Observation> standing);
  void add(std::span<const Observation> observations);

  /// Only those that are sure. Once for each tick. `reported` are the links whose ports say that
  /// they are slow, ascending.
  std::vector<Verdict> verdicts(std::span<const LinkId> reported);
  /// Whether the evidence rules out that a link has lost half of its rate.
  bool has_most_of_its_rate(LinkId link) const;
  /// The link that more trains would tell most about, if any needs them. `queued` are links that
  /// hold a queue, which a lower rate may be the cause of.
  std::optional<RateDoubt> most_doubtful(std::span<const LinkId> queued) const;

 private:
  static constexpr std::uint32_t window_rounds = 12;

  /// Of the values of one round: their weights, and times these the values and the errors of
  /// their peers' centres.
  struct Sum {
    float weight = 0;
    float weighted = 0;
    float shared_error = 0;
  };
  /// By tick, in a ring.
  using Sums = std::array<Sum, window_rounds>;
  /// Values are nanoseconds for each extra bit, beyond those of the probe's peers.
  struct Track {
    ProbeId probe = 0;
    std::array<NodeId, 2> ends{};
    /// Those that all of its packets cross: the fastest packet dodges any other.
    std::vector<LinkTerm> links;
    double modelled = 0;
    std::uint64_t peers = 0;
    Tick last_seen = 0;
    Sums sums{};
    /// The latest value and its variance, and how much more than that its values have varied.
    double latest = 0;
    double latest_variance = 0;
    double dispersion = 0;
    double usual_lag = 0;
    std::uint32_t sample_count = 0;
  };
  struct Peers {
    double centre = 0;
    /// One over its variance.
    double weight = 0;
  };
  struct Residue {
    double value = 0;
    /// What the lag of its packets suggests.
    double error = 0;
  };
  /// Of one link, over the latest rounds that make it look slowest.
  struct Estimate {
    double value = 0;
    double error = 0;
    std::uint32_t round_count = 0;
    /// The score without the round that adds most to it.
    double score_of_rest = 0;
    double score() const { return round_count == 0 ? 0 : value / error; }
  };
  using TracksByLink = std::map<LinkId, std::vector<const Track*>>;

  Track& track_of(const PlannedProbe& probe);
  void add_result(Track& track, const ProbeResult& result);
  void learn_centre(std::vector<Residue>& residues, Peers& peers) const;
  double healthy_residue(const Track& track, const Peers& peers) const;
  Estimate estimate_over(const Sums& sums, std::uint32_t round_count) const;
  Estimate estimate(const Sums& sums) const;
  bool may_score(const Sums& sums, double score) const;
  bool is_slow(LinkId link, const Estimate& estimate) const;
  static void add_to(Sums& sums, const Track& track, float crossing_count);
  std::vector<const Track*> tracks_by_probe() const;
  void forget_mended_links();
  Verdict verdict_on(LinkId link, const Estimate& estimate, const TracksByLink& tracks) const;

  Context& context_;
  const Tuning::Rate& tuning_;
  Tick now_ = 0;
  std::unordered_map<std::uint64_t, Track> tracks_;
  std::map<std::uint64_t, Peers> peers_;
  /// By link. Empty until a probe has had two sizes.
  std::vector<Sums> links_;
  /// Those that verdicts named, while they still look slow.
  std::vector<LinkId> slow_links_;
};

}  // namespace fabricscope::diagnosing
