#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "analysis/diagnosis/solver/sites.h"
#include "model/probing/plan.h"

namespace fabricscope::diagnosing {

/// Counts the rounds that a diagnoser has seen, whatever their numbers.
using Tick = std::uint32_t;

/// A train of trials of which some failed: lost packets, or one probe that was dead or slow.
struct Hit {
  ProbeId probe = 0;
  std::uint32_t trials = 1;
  std::uint32_t failures = 1;
  /// The way that failed, or the request's where the two cannot be told apart.
  Path path;
  Footprint footprint = Footprint::pinned;
  double link_count = 0;
  /// The symptom has lasted long enough on this probe not to be a hiccup of its hosts.
  bool has_lasted = false;
  bool is_standing = false;
  bool has_no_route = false;
  Tick since = 0;
  /// Of a slow probe: what it took beyond its baseline, at the median and from there to P99.
  double extra_ns = 0;
  double extra_tail_ns = 0;
  /// From its median to P99, in all.
  double tail_ns = 0;
  /// From its fastest packet to its median: beyond the usual, and the usual. Absent without a
  /// minimum.
  std::optional<double> extra_lag_ns;
  double usual_lag_ns = 0;
  /// How much further than usual P90 was behind the fastest packet, in its latest slow rounds.
  std::vector<float> p90_rises_ns;
  /// Its fastest packet rose by one and the same time in all its slow rounds, while no queue
  /// elsewhere got shorter.
  bool is_steady_step = false;
  /// It has been slow for as long as it has been measured.
  bool was_always_slow = false;
  /// Set by Evidence::add.
  Tick tick = 0;
  std::vector<Crossing> crossings;
};

/// What crossed a site in one round, failed or not.
struct Exposure {
  float trials = 0;
  float trains = 0;
};

/// How much of a site's chance to strike a whole train applies to one that crosses it so.
float struck_share(const Crossing& crossing, std::uint32_t trials);

/// The observations of the latest rounds. Only failures are kept one by one, so that both memory
/// and solving grow with the trouble and not with the probes.
class Evidence {
 public:
  Evidence(std::uint32_t site_count, std::uint32_t window_rounds);

  /// Ticks follow each other from 0. Drops the round that leaves the window.
  void begin_round(Tick tick);
  void add_clean(std::span<const Crossing> crossings, std::uint32_t trials, double link_count);
  void add(std::span<const Crossing> crossings, Hit hit);
  /// Takes these hits out with their trials, as if never sent. Returns whether there was any.
  bool discard(const std::function<bool(const Hit&)>& is_void);

  Tick now() const { return now_; }
  Tick oldest() const { return now_ < window_ ? 0 : now_ + 1 - window_; }
  /// By ascending tick.
  const std::vector<Hit>& hits() const { return hits_; }
  Exposure exposure(SiteId site, Tick tick) const {
    return exposures_[tick % window_ * site_count_ + site];
  }
  /// Both ticks are inclusive.
  Exposure exposure(SiteId site, Tick first, Tick last) const;
  /// Trials times the links that each crossed, over the window.
  double link_trials() const;

 private:
  void expose(std::span<const Crossing> crossings, std::uint32_t trials, double link_count,
              Tick tick, float sign);

  std::size_t site_count_;
  std::uint32_t window_;
  Tick now_ = 0;
  /// By round, in a ring, and then by site.
  std::vector<Exposure> exposures_;
  std::vector<double> link_trials_;
  std::vector<Hit> hits_;
};

}  // namespace fabricscope::diagnosing
