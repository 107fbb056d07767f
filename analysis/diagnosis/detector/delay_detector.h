#pragma once

#include <vector>

#include "analysis/diagnosis/detector/detector.h"
#include "analysis/diagnosis/detector/path_tracks.h"
#include "analysis/diagnosis/detector/peer_baselines.h"

namespace fabricscope::diagnosing {

/// Hosts freeze for this long and more now and then, which no link is to blame for.
inline constexpr double host_stall_ns = 50e3;

/// Explains the probes that are slower this round than their own past or their peers allow.
class DelayDetector final : public Detector {
 public:
  explicit DelayDetector(const Sites& sites)
      : Detector(sites, 1), tracks_(sites.topology().link_count()), peers_(sites.topology()) {}

  const PathTracks& tracks() const { return tracks_; }
  /// The deviation of the median RTT of a train of this many packets.
  double noise_ns(double packet_count) const;

 private:
  void prepare(std::span<const Observation> standing) override;
  void observe(const Observation& observation) override;
  Explanation solve() override;

  void learn_noise(std::span<const Observation> standing);
  Expectation expect_from_peers(const Observation& observation) const;
  void judge_standing(const Observation& observation, std::uint32_t row);
  void judge_follow_up(const Observation& observation);
  Hit hit_of(const Observation& observation, double extra_ns) const;
  std::vector<LinkId> links_without_excess() const;

  PathTracks tracks_;
  PeerBaselines peers_;
  /// The track of each standing observation, and how many of them were taken in so far.
  std::vector<std::uint32_t> rows_;
  std::size_t taken_count_ = 0;
  /// This round's timed tracks, with their RTTs beyond expectation.
  std::vector<std::uint32_t> timed_rows_;
  std::vector<double> excesses_ns_;
  double least_slow_excess_ns_ = 0;

  /// What all probes gained together since their baselines were learnt.
  double shift_ns_ = 0;
  /// Scaled to a train of one packet.
  double noise_ns_ = 0;
  /// The usual distance from P50 to P99.
  double tail_ns_ = 0;
};

}  // namespace fabricscope::diagnosing
