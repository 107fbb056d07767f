#include "sim/traffic/frame_forecast.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/log.h"
#include "model/basics/random.h"
#include "model/routing/router.h"

namespace fabricscope {
namespace {

/// Of one core, in a fabric of a thousand endpoints.
constexpr double frame_hops_per_second = 1e7;
constexpr double long_play_s = 600;
constexpr std::uint64_t sampled_pair_count = 64;

double mean_path_length(const Fabric& fabric) {
  const std::span<const NodeId> endpoints = fabric.topology->endpoints();
  const Router router(fabric, 1);
  double length = 0;
  for (std::uint64_t i = 0; i < sampled_pair_count; ++i) {
    const FlowKey key{endpoints[mix(i, 0) % endpoints.size()],
                      endpoints[mix(i, 1) % endpoints.size()]};
    length += static_cast<double>(std::max<std::size_t>(router.route(key).size(), 1));
  }
  return length / sampled_pair_count;
}

}  // namespace

double forecast_hop_count(const Fabric& fabric, const TrafficProgram& program,
                          const NetworkOptions& options) {
  if (options.model != ModelKind::frame) return 0;
  const Physics& physics = fabric.topology->physics();
  // Each message also has an ACK.
  const auto frames_of = [&](const Flow& flow) {
    return static_cast<double>(physics.frame_count(flow.size_bytes) + 1);
  };
  double frame_count = 0;
  for (const FlowList::Entry& entry : program.flows.entries) frame_count += frames_of(entry.flow);
  std::map<const Exchange*, double> counts;
  for (const Phase& phase : program.phases) {
    const auto [count, is_new] = counts.try_emplace(phase.exchange.get(), 0);
    if (is_new) {
      const Schedule& schedule = phase.exchange->schedule;
      std::vector<double> repeat_counts(schedule.steps.size());
      for (const Schedule::Run& run : schedule.runs)
        repeat_counts[run.step] += static_cast<double>(run.repeat_count);
      for (std::size_t step = 0; step < schedule.steps.size(); ++step)
        for (const Flow& flow : schedule.steps[step])
          count->second += frames_of(flow) * (options.is_exact() ? repeat_counts[step] : 1);
    }
    frame_count += count->second * (options.is_exact() ? phase.repeat_count : is_new ? 1 : 0);
  }
  return frame_count * mean_path_length(fabric);
}

double forecast_hop_count(const Fabric& fabric, Duration span) {
  const Topology& topology = *fabric.topology;
  double gbps = 0;
  for (const NodeId endpoint : topology.endpoints())
    if (const auto arcs = topology.arcs_from(endpoint); !arcs.empty())
      gbps += topology.link(link_of(arcs.front())).rate_gbps;
  return gbps / 8 * to_ns(span) / topology.physics().mtu_bytes * mean_path_length(fabric);
}

void announce_long_play(double hop_count, const NetworkOptions& options) {
  const double seconds = hop_count / frame_hops_per_second;
  if (seconds < long_play_s) return;
  log_warning(fmt::format(
      "playing these frames may take {}, for up to {:.1g} frame hops; {}",
      seconds < 7200 ? fmt::format("{:.0f} minutes", seconds / 60)
                     : fmt::format("{:.0f} hours", seconds / 3600),
      hop_count,
      options.is_exact()
          ? "a tolerance above 0 would skip what is steady or repeats, and flows are faster still"
          : "what proves steady is skipped, but smaller messages or the flow model would be "
            "safer"));
}

}  // namespace fabricscope
