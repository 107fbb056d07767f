#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/diagnosis/detector/detector.h"
#include "analysis/diagnosis/detector/peer_baselines.h"

namespace fabricscope::diagnosing {

/// The recent past of one standing probe's paths. It outlives a change of the probe's ports and id.
struct PathTrack {
  struct Sample {
    std::uint32_t sent = 0;
    std::uint32_t received = 0;
    /// Zero where nothing was timed.
    float p50_ns = 0;
    float p99_ns = 0;
    /// Zero too where they are not measured.
    float min_ns = 0;
    float p90_ns = 0;
  };

  ProbeId probe = 0;
  NodeId src = 0;
  NodeId dst = 0;
  bool is_pinned = true;
  std::vector<LinkTerm> links;
  Makeup makeup;
  Tick last_seen = 0;
  /// A ring of the latest ok results.
  std::array<Sample, 5> samples{};
  std::uint32_t sample_count = 0;

  /// Learnt from rounds that were not slow: the usual level of its RTT and how far that strays,
  /// and the usual leads of its P90 and its median over its fastest packet, and how far those do.
  double baseline_ns = 0;
  double stray_ns = 0;
  double p90_ns = 0;
  double lag_ns = 0;
  double p90_stray_ns = 0;
  double lag_stray_ns = 0;
  /// Where it is not pinned: its first round's fastest packet.
  double floor_ns = 0;
  /// What it may take beyond its peers, because it always has.
  double accepted_ns = 0;
  std::uint32_t baseline_count = 0;
  bool has_minimum = false;
  /// The slow rounds in a row, and the first of them.
  std::uint32_t slow_count = 0;
  Tick slow_since = 0;
  /// The least excess in those rounds, and whether they were too many for a hiccup.
  double least_excess_ns = 0;
  bool has_lasted = false;
  /// The latest rounds in a row that were spoilt, as by a stall.
  std::uint32_t spoilt_count = 0;
  /// The rise that would have made it slow in its latest round.
  double margin_ns = 0;

  /// The usual time of its fastest packet, where it is pinned.
  double usual_floor_ns() const { return baseline_ns - lag_ns; }
  /// The median over the samples that were timed.
  std::optional<double> typical(float Sample::*time) const;
};

class PathTracks {
 public:
  PathTracks(Context& context, const PeerBaselines& peers) : context_(context), peers_(peers) {}

  /// Records a round's standing results and forgets paths that are long out of use. Returns each
  /// observation's index into all().
  std::vector<std::uint32_t> record(Tick tick, std::span<const Observation> standing);
  std::vector<PathTrack>& all() { return tracks_; }
  const std::vector<PathTrack>& all() const { return tracks_; }
  /// The solver whose rows are these tracks. It is factored anew only when they change.
  const LeastSquares& solver_for(const std::vector<std::uint32_t>& rows) const;

 private:
  std::uint32_t find_or_add(const PlannedProbe& probe, Tick tick);
  void forget_before(Tick tick);

  Context& context_;
  const PeerBaselines& peers_;
  std::vector<PathTrack> tracks_;
  std::vector<std::uint64_t> keys_;
  std::unordered_map<std::uint64_t, std::uint32_t> index_;
  mutable std::vector<std::uint32_t> solver_rows_;
  mutable std::unique_ptr<LeastSquares> solver_;
};

}  // namespace fabricscope::diagnosing
