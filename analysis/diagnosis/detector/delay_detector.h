#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/diagnosis/detector/detector.h"
#include "analysis/diagnosis/detector/hiccups.h"
#include "analysis/diagnosis/detector/path_tracks.h"
#include "analysis/diagnosis/detector/peer_baselines.h"

namespace fabricscope::diagnosing {

/// Explains the probes that are slower this round than their own past or their peers allow. A
/// probe's level is its median if it is pinned, and otherwise its mean.
class DelayDetector final : public Detector {
 public:
  explicit DelayDetector(Context& context)
      : Detector(context, 1),
        peers_(context),
        tracks_(context, peers_),
        hiccups_(context.tuning.delay) {}

  const PathTracks& tracks() const { return tracks_; }
  const PeerBaselines& peers() const { return peers_; }
  /// The deviation of the level of a train of this many timed packets.
  double noise_ns(double packet_count, bool is_pinned = true) const;
  /// What one crossing of a link adds this round, where the probes determine it and some are slow.
  std::optional<double> excess_ns(LinkId link) const;
  /// Whether a pinned probe across a link is as fast as ever this round.
  bool has_no_queue(LinkId link) const;
  /// Takes the present level of these probes, ascending, for their healthy one.
  void accept(std::span<const ProbeId> probes);

 private:
  /// What is usual among the probes that are not slow.
  struct Noise {
    /// What they gained together since their baselines were learnt.
    double shift_ns = 0;
    /// Scaled to a train of one packet.
    double deviation_ns = 0;
    /// From P50 to P99 and to P90, and from the fastest packet to P50.
    double tail_ns = 0;
    double shoulder_ns = 0;
    double lag_ns = 0;
  };
  /// What this round made of one standing probe.
  struct Judgement {
    std::uint32_t row = 0;
    bool is_made = false;
    double level_ns = 0;
    double extra_ns = 0;
    bool is_clean = false;
    /// It is slow only by how far its packets fall behind the fastest.
    bool is_queued = false;
  };

  void prepare(std::span<const Observation> standing) override;
  void observe(const Observation& observation) override;
  Explanation solve() override;

  void take_levels(std::span<const Observation> standing);
  void learn_noise(std::span<const Observation> standing, bool is_pinned);
  Expectation expect_from_peers(const Observation& observation, const Makeup& makeup) const;
  Expectation expect(const Observation& observation, const PathTrack& track) const;
  std::optional<double> new_queue_ns(const Observation& observation, const PathTrack& track,
                                     double extra_ns) const;
  void judge(const Observation& observation, Judgement& judgement);
  void watch_for_relief(std::span<const Observation> standing);
  bool is_steady_step(const PathTrack& track) const;
  void record_standing(const Observation& observation, const Judgement& judgement);
  void record_slow(const Observation& observation, Hit hit);
  void judge_follow_up(const Observation& observation);
  void solve_for_links() const;
  LinkHints hints() const;

  PeerBaselines peers_;
  PathTracks tracks_;
  Hiccups hiccups_;
  /// One for each standing observation, and how many of them were taken in so far.
  std::vector<Judgement> judgements_;
  std::size_t taken_count_ = 0;
  /// This round's timed tracks, with their RTTs beyond expectation.
  std::vector<std::uint32_t> timed_rows_;
  std::vector<double> excesses_ns_;
  double least_slow_excess_ns_ = 0;
  /// A sprayed probe's fastest packet may be this much later without a fault.
  double drift_limit_ns_ = 0;
  /// The latest round in which probes were far faster than they used to be.
  std::optional<Tick> last_relief_;
  /// By link, made on first use in a round.
  mutable std::vector<std::optional<double>> link_excesses_ns_;
  /// Of the probes that are not pinned, and of those that are.
  std::array<Noise, 2> noises_;
};

}  // namespace fabricscope::diagnosing
