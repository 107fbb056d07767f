#include "analysis/diagnosis/detector/path_tracks.h"

#include <algorithm>

#include "model/basics/quantile.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {

std::optional<double> PathTrack::typical(float Sample::*time) const {
  std::vector<double> times;
  for (const Sample& sample : samples)
    if (sample.*time > 0) times.push_back(sample.*time);
  return times.empty() ? std::nullopt : std::optional(median(std::move(times)));
}

std::uint32_t PathTracks::find_or_add(const PlannedProbe& probe, Tick tick) {
  // Probes over one bundle have the same paths, and each gets a track of its own.
  constexpr int twin_limit = 64;
  std::uint64_t key = context_.footprints.key(probe);
  for (int twin = 0;; ++twin, key = mix(key, 0)) {
    const auto [place, is_new] = index_.try_emplace(key, tracks_.size());
    if (is_new) break;
    if (tracks_[place->second].last_seen != tick || twin == twin_limit) return place->second;
  }
  PathTrack track{.src = probe.src,
                  .dst = probe.dst,
                  .is_pinned = probe.footprint == Footprint::pinned,
                  .links = context_.footprints.links(probe)};
  track.makeup = peers_.makeup_of(probe, track.links);
  tracks_.push_back(std::move(track));
  keys_.push_back(key);
  return static_cast<std::uint32_t>(tracks_.size() - 1);
}

void PathTracks::forget_before(Tick tick) {
  const auto is_old = [&](const PathTrack& track) { return track.last_seen < tick; };
  if (std::ranges::none_of(tracks_, is_old)) return;
  index_.clear();
  solver_.reset();
  std::uint32_t kept = 0;
  for (std::size_t at = 0; at < tracks_.size(); ++at) {
    if (is_old(tracks_[at])) continue;
    std::swap(tracks_[kept], tracks_[at]);
    keys_[kept] = keys_[at];
    index_.emplace(keys_[kept], kept);
    ++kept;
  }
  tracks_.resize(kept);
  keys_.resize(kept);
}

std::vector<std::uint32_t> PathTracks::record(Tick tick, std::span<const Observation> standing) {
  if (tick >= max_window_rounds) forget_before(tick - max_window_rounds);
  const auto time_ns = [](std::optional<Duration> time) {
    return static_cast<float>(to_ns(time.value_or(Duration::zero())));
  };
  std::vector<std::uint32_t> indices;
  indices.reserve(standing.size());
  for (const auto& [probe, measurement] : standing) {
    indices.push_back(find_or_add(*probe, tick));
    PathTrack& track = tracks_[indices.back()];
    track.probe = probe->id;
    track.last_seen = tick;
    const ProbeResult& result = measurement->result;
    if (result.status != ProbeStatus::ok && result.status != ProbeStatus::no_route) continue;
    track.samples[track.sample_count++ % track.samples.size()] = {result.sent,
                                                                  result.answered(),
                                                                  time_ns(result.rtt_p50),
                                                                  time_ns(result.rtt_p99),
                                                                  time_ns(result.rtt_min),
                                                                  time_ns(result.rtt_p90)};
  }
  return indices;
}

const LeastSquares& PathTracks::solver_for(const std::vector<std::uint32_t>& rows) const {
  if (solver_ && rows == solver_rows_) return *solver_;
  std::vector<std::vector<LinkTerm>> links;
  links.reserve(rows.size());
  for (const std::uint32_t row : rows) links.push_back(tracks_[row].links);
  solver_ = std::make_unique<LeastSquares>(context_.topology->link_count(), links);
  solver_rows_ = rows;
  return *solver_;
}

}  // namespace fabricscope::diagnosing
