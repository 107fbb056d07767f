#include "sim/flow/queues/queue_model.h"

#include <algorithm>

namespace fabricscope::fluid {
namespace {

// DCQCN's marking ramp. These are assumptions, of the size that 400 Gb/s switches are set to.
constexpr double marking_start_bytes = 400e3;
constexpr double marking_full_bytes = 1600e3;
constexpr double top_mark_rate = 0.2;
/// A DCQCN receiver sends a flow at most one CNP in 50 us.
constexpr double top_cnps_per_second = 20'000;
/// The flows that hold a queue at the top of the ramp. With more, PFC must hold the senders.
constexpr double flows_at_full_queue = 16;
/// How far a standing queue swings, as a share of its length.
constexpr double queue_swing = 0.25;
/// The share of a pause that each step upstream passes on.
constexpr double pause_spread = 0.5;
/// Rates within this ratio count as equal: the sharing model solves to a tolerance.
constexpr double nearly = 0.98;

/// The time for which one PFC frame holds a sender: 65,535 quanta of 512 bits.
constexpr double pause_time_ns(double rate_gbps) { return 65535.0 * 512 / rate_gbps; }

double frame_bits_of(const Physics& physics) {
  return static_cast<double>(physics.wire_bytes(physics.mtu_bytes)) * 8;
}

}  // namespace

QueueModel::Load& QueueModel::use(ArcId arc) {
  if (!std::exchange(loads_[arc].is_used, true)) used_.push_back(arc);
  return loads_[arc];
}

Queues QueueModel::derive(sharing::FlowNetwork* network) {
  for (const ArcId arc : std::exchange(used_, {})) loads_[arc] = {};
  if (network == nullptr && state_.faults().impaired_arcs().empty()) return {};
  loads_.resize(state_.topology().arc_count());
  if (network != nullptr) measure(*network);
  for (const ArcId arc : state_.faults().impaired_arcs())
    if (const double pause = state_.faults().arc(arc).pause_fraction; pause > 0)
      use(arc).pause_fraction = pause;
  find_held_flows();
  spread_pauses();

  std::ranges::sort(used_);
  Queues queues{.arcs = used_};
  queues.queues.reserve(used_.size());
  for (const ArcId arc : used_) {
    queues.queues.push_back(queue_of(arc));
    if (loads_[arc].mark_rate > 0 || loads_[arc].pause_fraction > 0)
      queues.congested_links.push_back(link_of(arc));
  }
  count(queues);
  return queues;
}

void QueueModel::measure(sharing::FlowNetwork& network) {
  const Topology& topology = state_.topology();
  network.measure(rates_, flows_);
  stalling_arcs_ = network.stalling_arcs();
  std::vector<double>& peaks = state_.readings.peak_utilisations;
  if (!flows_.empty()) peaks.resize(topology.link_count());
  for (const ResourceId arc : rates_.used()) {
    if (arc >= topology.arc_count()) continue;
    const double utilisation = use(arc).utilisation = rates_[arc] / network.capacity(arc);
    peaks[link_of(arc)] = std::max(peaks[link_of(arc)], utilisation);
  }
  for (const sharing::FlowView& flow : flows_) {
    for (const ArcId arc : flow.path) {
      Load& load = use(arc);
      ++load.flow_count;
      load.top_rate_gbps = std::max(load.top_rate_gbps, flow.rate_gbps);
    }
  }
}

void QueueModel::find_held_flows() {
  const FaultState& faults = state_.faults();
  for (const sharing::FlowView& flow : flows_) {
    // What is lost further on is sent again, and so fills the links before the loss too.
    double kept = 1;
    if (!faults.impaired_arcs().empty())
      for (const ArcId arc : flow.path) kept *= 1 - faults.loss_rate(arc, flow.dst);
    for (const ArcId arc : flow.path) {
      Load& load = loads_[arc];
      if (kept < 1) kept /= 1 - faults.loss_rate(arc, flow.dst);
      if (load.utilisation < nearly * kept || flow.rate_gbps < nearly * kept * load.top_rate_gbps)
        continue;
      // A flow that its own first link holds back waits in its host's memory, not in a queue.
      if (arc != flow.path.front()) {
        ++load.held_count;
        load.held_bytes += flow.wire_bytes;
      }
      break;
    }
  }
}

/// Pauses travel against the flows that feed a paused or overfull queue.
void QueueModel::spread_pauses() {
  for (const sharing::FlowView& flow : flows_) {
    double pause = 0;
    for (std::size_t hop = flow.path.size(); hop-- > 0;) {
      const ArcId arc = flow.path[hop];
      Load& load = loads_[arc];
      load.pause_fraction = std::max(load.pause_fraction, pause);
      const double excess =
          load.held_bytes > marking_full_bytes ? 1 - flows_at_full_queue / load.held_count : 0;
      pause = pause_spread * std::max({pause, state_.faults().arc(arc).pause_fraction, excess});
    }
  }
}

Queue QueueModel::queue_of(ArcId arc) {
  Load& load = loads_[arc];
  const double rate_gbps =
      state_.topology().link(link_of(arc)).rate_gbps * state_.faults().arc(arc).rate_fraction;
  double wait_ns = 0;
  double deviation_ns = 0;
  if (load.held_count > 0) {
    // A standing queue, which can hold no more than its flows have to send.
    const double ramp_bytes = marking_full_bytes - marking_start_bytes;
    const double fill = std::min(1.0, load.held_count / flows_at_full_queue);
    const double bytes = std::min(marking_start_bytes + fill * ramp_bytes, load.held_bytes);
    wait_ns = bytes * 8 / rate_gbps;
    deviation_ns = queue_swing * wait_ns;
    load.mark_rate = top_mark_rate * std::max(0.0, bytes - marking_start_bytes) / ramp_bytes;
  } else {
    // The mean wait of M/D/1, but paced flows cannot line up more than a frame each.
    const double idle = std::max(1 - load.utilisation, 1 - nearly);
    const double frame_ns = frame_bits_of(state_.topology().physics()) / rate_gbps;
    deviation_ns = wait_ns =
        frame_ns * load.utilisation / 2 * std::min(1 / idle, std::max(load.flow_count, 1.0));
  }
  // A packet that meets a pause waits for a uniform share of it.
  const double pause_ns = pause_time_ns(rate_gbps);
  const double paused_ns = load.pause_fraction * pause_ns / 2;
  const double pause_variance =
      load.pause_fraction * pause_ns * pause_ns / 3 - paused_ns * paused_ns;
  return {static_cast<float>(wait_ns + paused_ns),
          static_cast<float>(deviation_ns * deviation_ns + pause_variance),
          static_cast<float>(load.mark_rate)};
}

void QueueModel::count(Queues& queues) {
  const Topology& topology = state_.topology();
  FluidCounters uncounted;
  const auto port = [&](ArcId arc) -> FluidCounters& {
    std::uint32_t& place = use(arc).counter_place;
    if (place == no_place) {
      if (!topology.is_endpoint(topology.head(arc))) return uncounted;
      place = static_cast<std::uint32_t>(queues.counter_rates.size());
      queues.counter_rates.emplace_back(arc, FluidCounters());
    }
    return queues.counter_rates[place].second;
  };
  const double frame_bits = frame_bits_of(topology.physics());
  for (const sharing::FlowView& flow : flows_) {
    const double frames = flow.rate_gbps * 1e9 / frame_bits;
    double mark_rate = 0;
    for (const ArcId arc : flow.path) {
      mark_rate = either(mark_rate, loads_[arc].mark_rate);
      if (const double rate = state_.corruption_rate(arc); rate > 0)
        port(arc).crc_errors += frames * rate;
    }
    if (const double rate = state_.faults().node(flow.dst).receive_loss_rate; rate > 0)
      port(flow.path.back()).discards += frames * rate;
    if (mark_rate == 0) continue;
    const double cnps = std::min(frames * mark_rate, top_cnps_per_second);
    port(flow.path.back()).ecn_marked += frames * mark_rate;
    port(flow.path.back()).cnp_sent += cnps;
    port(opposite(flow.path.front())).cnp_received += cnps;
  }
  // Senders keep filling a link that corrupts all they send.
  for (const ArcId arc : stalling_arcs_)
    if (const ArcCondition& condition = state_.faults().arc(arc); !condition.down)
      port(arc).crc_errors += condition.loss_rate * condition.rate_fraction *
                              topology.link(link_of(arc)).rate_gbps * 1e9 / frame_bits;
  for (const ArcId arc : queues.arcs) {
    if (loads_[arc].pause_fraction == 0 || state_.faults().arc(arc).down) continue;
    const double pauses =
        loads_[arc].pause_fraction * 1e9 / pause_time_ns(topology.link(link_of(arc)).rate_gbps);
    port(arc).pause_sent += pauses;
    port(opposite(arc)).pause_received += pauses;
  }
}

}  // namespace fabricscope::fluid
