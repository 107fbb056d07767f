#include "sim/backend/queue_model.h"

#include <algorithm>

namespace fabricscope {
namespace {

// DCQCN's marking ramp. These are assumptions, of the size that 400 Gb/s switches are set to.
constexpr double marking_start_bytes = 400e3;
constexpr double marking_full_bytes = 1600e3;
constexpr double top_mark_rate = 0.2;
/// The flows that hold a queue at the top of the ramp. With more, PFC must hold the senders.
constexpr double flows_at_full_queue = 16;
/// How far a standing queue swings, as a share of its length.
constexpr double queue_swing = 0.25;
/// The share of a pause that each step upstream passes on.
constexpr double pause_spread = 0.5;
/// Rates within this ratio count as equal: the sharing model solves to a tolerance.
constexpr double nearly = 0.98;

struct ArcFlows {
  double count = 0;
  double top_rate_gbps = 0;
  /// Flows that arrive from another link and would go faster but for this one.
  double held_count = 0;
};

std::vector<ArcFlows> count_flows(const TrafficLoad& traffic) {
  std::vector<ArcFlows> arcs(traffic.utilisation.size());
  for (const FlowView& flow : traffic.flows) {
    for (const ArcId arc : flow.path) {
      ++arcs[arc].count;
      arcs[arc].top_rate_gbps = std::max(arcs[arc].top_rate_gbps, flow.rate_gbps);
    }
  }
  for (const FlowView& flow : traffic.flows) {
    const auto bottleneck = std::ranges::find_if(flow.path, [&](ArcId arc) {
      return traffic.utilisation[arc] >= nearly &&
             flow.rate_gbps >= nearly * arcs[arc].top_rate_gbps;
    });
    // A flow that its own first link holds back waits in its host's memory, not in a queue.
    if (bottleneck != flow.path.begin() && bottleneck != flow.path.end())
      ++arcs[*bottleneck].held_count;
  }
  return arcs;
}

ArcQueue standing_queue(double held_count, double rate_gbps) {
  const double fill = std::min(1.0, held_count / flows_at_full_queue);
  const double bytes = marking_start_bytes + fill * (marking_full_bytes - marking_start_bytes);
  const double wait_ns = bytes * 8 / rate_gbps;
  return {.wait_ns = wait_ns,
          .wait_variance = queue_swing * wait_ns * queue_swing * wait_ns,
          .mark_rate = top_mark_rate * fill};
}

/// The mean wait of M/D/1, but paced flows cannot line up more than a frame each.
ArcQueue passing_queue(double utilisation, double flow_count, double frame_ns) {
  const double idle = std::max(1 - utilisation, 1 - nearly);
  const double wait_ns = frame_ns * utilisation / 2 * std::min(1 / idle, std::max(flow_count, 1.0));
  return {.wait_ns = wait_ns, .wait_variance = wait_ns * wait_ns};
}

/// Pauses travel against the flows that feed a paused or overfull queue.
void spread_pauses(const FaultState& faults, const TrafficLoad& traffic,
                   const std::vector<ArcFlows>& arcs, std::map<ArcId, ArcQueue>& queues) {
  for (const FlowView& flow : traffic.flows) {
    double pause = 0;
    for (std::size_t hop = flow.path.size(); hop-- > 0;) {
      const ArcId arc = flow.path[hop];
      if (pause > 0) queues[arc].pause_fraction = std::max(queues[arc].pause_fraction, pause);
      const double excess = 1 - flows_at_full_queue / std::max(arcs[arc].held_count, 1.0);
      pause = pause_spread * std::max({pause, faults.arc(arc).pause_fraction, excess});
    }
  }
}

/// A packet that meets a pause waits for a uniform share of it.
void add_pause_wait(ArcQueue& queue, double rate_gbps) {
  const double pause_ns = pause_time_ns(rate_gbps);
  const double wait_ns = queue.pause_fraction * pause_ns / 2;
  queue.wait_ns += wait_ns;
  queue.wait_variance += queue.pause_fraction * pause_ns * pause_ns / 3 - wait_ns * wait_ns;
}

}  // namespace

std::map<ArcId, ArcQueue> fluid_queues(const Topology& topology, const FaultState& faults,
                                       const TrafficLoad& traffic) {
  const auto rate_gbps = [&](ArcId arc) {
    return topology.link(link_of(arc)).rate_gbps * faults.arc(arc).rate_fraction;
  };
  const Physics& physics = topology.physics();
  const auto frame_bits = static_cast<double>(physics.wire_bytes(physics.mtu_bytes)) * 8;
  const std::vector<ArcFlows> arcs = count_flows(traffic);

  std::map<ArcId, ArcQueue> queues;
  for (ArcId arc = 0; arc < arcs.size(); ++arc) {
    const double utilisation = traffic.utilisation[arc];
    if (arcs[arc].held_count > 0) {
      queues[arc] = standing_queue(arcs[arc].held_count, rate_gbps(arc));
    } else if (utilisation > 0) {
      queues[arc] = passing_queue(utilisation, arcs[arc].count, frame_bits / rate_gbps(arc));
    }
  }
  for (const ArcId arc : faults.affected_arcs())
    if (const double pause = faults.arc(arc).pause_fraction; pause > 0)
      queues[arc].pause_fraction = pause;
  spread_pauses(faults, traffic, arcs, queues);
  for (auto& [arc, queue] : queues) add_pause_wait(queue, rate_gbps(arc));
  return queues;
}

}  // namespace fabricscope
