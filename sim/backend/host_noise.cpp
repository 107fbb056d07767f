#include "sim/backend/host_noise.h"

#include <cmath>

namespace fabricscope {
namespace {

/// Hosts differ from each other by this share of the scale, and each wanders from batch to batch.
constexpr double host_spread = 0.2;
constexpr double host_wander = 0.1;
constexpr double longest_over_shortest_stall = 250;

}  // namespace

double HostDelay::draw_ns(double send_ns, Random& random) const {
  // A Lomax distribution of shape 2: median 0.41 and P99 9 times the scale, and no variance.
  const double delay_ns = scale_ns * (1 / std::sqrt(1 - random.uniform()) - 1);
  const bool is_stalled = send_ns >= stall_from_ns && send_ns < stall_until_ns;
  return is_stalled ? delay_ns + stall_until_ns - send_ns : delay_ns;
}

HostNoise::HostNoise(const Topology& topology, const NoiseOptions& options, std::uint64_t seed)
    : options_(options), host_seeds_(topology.node_count()) {
  std::map<std::string_view, NodeId> first_in_server;
  for (const NodeId endpoint : topology.endpoints()) {
    const std::string& server = topology.node(endpoint).server;
    const NodeId host =
        server.empty() ? endpoint : first_in_server.try_emplace(server, endpoint).first->second;
    host_seeds_[endpoint] = mix(seed, host);
  }
}

HostDelay HostNoise::in_batch(NodeId endpoint, std::uint64_t batch, Duration length) const {
  const std::uint64_t seed = host_seeds_[endpoint];
  Random random(mix(seed, batch));
  HostDelay delay{.scale_ns = to_ns(options_.host_noise) *
                              Random(seed).uniform(1 - host_spread, 1 + host_spread) *
                              random.uniform(1 - host_wander, 1 + host_wander)};
  // A stall that began before the batch may reach into it.
  const double longest_ns = to_ns(options_.longest_stall);
  const double span_s = (longest_ns + to_ns(length)) / 1e9;
  if (longest_ns > 0 && random.chance(-std::expm1(-options_.stalls_per_second * span_s))) {
    delay.stall_from_ns = random.uniform(-longest_ns, to_ns(length));
    delay.stall_until_ns = delay.stall_from_ns +
                           random.log_uniform(longest_ns / longest_over_shortest_stall, longest_ns);
  }
  return delay;
}

}  // namespace fabricscope
