#include "sim/backend/host_noise.h"

#include <algorithm>
#include <cmath>

namespace fabricscope {
namespace {

/// Hosts differ from each other by this share of the scale, and each wanders from batch to batch.
constexpr double host_spread = 0.2;
constexpr double host_wander = 0.1;
constexpr double longest_over_shortest_stall = 250;

}  // namespace

double HostDelay::stall_ns(Duration sent_at) const {
  const auto stall = std::ranges::upper_bound(stalls, sent_at, {}, &Stall::until);
  return stall != stalls.end() && stall->from <= sent_at ? to_ns(stall->until - sent_at) : 0;
}

Duration HostDelay::longest_stall() const {
  Duration longest{};
  for (const Stall& stall : stalls) longest = std::max(longest, stall.until - stall.from);
  return longest;
}

HostNoise::HostNoise(const Topology& topology, const NoiseOptions& options, std::uint64_t seed)
    : options_(options),
      seed_(seed),
      host_ids_(topology.node_count()),
      hosts_(topology.node_count()) {
  std::map<std::string_view, NodeId> first_in_server;
  for (const NodeId endpoint : topology.endpoints()) {
    const std::string& server = topology.node(endpoint).server;
    host_ids_[endpoint] =
        server.empty() ? endpoint : first_in_server.try_emplace(server, endpoint).first->second;
  }
}

void HostNoise::begin_batch(Duration start, Duration length) {
  ++batch_;
  start_ = start;
  end_ = start + length;
}

const HostDelay& HostNoise::of(NodeId endpoint) {
  Host& host = hosts_[host_ids_[endpoint]];
  if (host.batch == batch_) return host.delay;
  host.batch = batch_;
  const std::uint64_t seed = mix(seed_, host_ids_[endpoint]);
  host.delay.scale_ns = to_ns(options_.host_noise) *
                        Random(seed).uniform(1 - host_spread, 1 + host_spread) *
                        Random(mix(seed, batch_)).uniform(1 - host_wander, 1 + host_wander);
  if (options_.host_drift > Duration::zero())
    host.delay.drift_ns = Random(mix(seed + 1, batch_)).exponential(to_ns(options_.host_drift));
  draw_stalls(~seed, host.delay.stalls);
  return host.delay;
}

/// Stalls begin as a Poisson process. Each second has a seed of its own, so that a stall that
/// reaches over several batches is the same in all of them.
void HostNoise::draw_stalls(std::uint64_t seed, std::vector<HostDelay::Stall>& stalls) const {
  stalls.clear();
  const double longest_ns = to_ns(options_.longest_stall);
  if (longest_ns == 0 || options_.stalls_per_second == 0) return;
  for (auto second = std::chrono::floor<std::chrono::seconds>(start_ - options_.longest_stall);
       second < end_; ++second) {
    Random random(mix(seed, second.count()));
    for (double at_s = 0; (at_s += random.exponential(1 / options_.stalls_per_second)) < 1;) {
      const Duration from = second + from_ns(at_s * 1e9);
      const Duration until =
          from + from_ns(random.log_uniform(longest_ns / longest_over_shortest_stall, longest_ns));
      if (!stalls.empty() && from <= stalls.back().until)
        stalls.back().until = std::max(stalls.back().until, until);
      else if (until > start_ && from < end_)
        stalls.push_back({from, until});
    }
  }
}

}  // namespace fabricscope
