#include "sim/flow/queues/queue_model.h"

#include <algorithm>
#include <cmath>

#include "model/basics/sort_unique.h"

namespace fabricscope::fluid {
namespace {

/// Rates within this ratio count as equal: the sharing model solves to a tolerance.
constexpr double nearly = 0.98;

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
    if (state_.faults().arc(arc).pause_fraction > 0) use(arc);
  find_held_flows();
  spread_pauses();

  std::ranges::sort(used_);
  Queues queues{.arcs = used_};
  queues.queues.reserve(used_.size());
  for (const ArcId arc : used_) {
    queues.queues.push_back(queue_of(arc));
    if (loads_[arc].mark_rate > 0 || loads_[arc].is_paused || loads_[arc].standing.is_full ||
        state_.faults().arc(arc).pause_fraction > 0)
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
  held_paths_.clear();
  for (const sharing::FlowView& flow : flows_) {
    // What is lost further on is sent again, and so fills the links before the loss too.
    double kept = 1;
    if (!faults.impaired_arcs().empty())
      for (const ArcId arc : flow.path) kept *= 1 - faults.loss_rate(arc, flow.dst);
    for (std::size_t hop = 0; hop < flow.path.size(); ++hop) {
      Load& load = loads_[flow.path[hop]];
      if (kept < 1) kept /= 1 - faults.loss_rate(flow.path[hop], flow.dst);
      if (load.utilisation < nearly * kept || flow.rate_gbps < nearly * kept * load.top_rate_gbps)
        continue;
      // A flow that its own first link holds back waits in its host's memory, not in a queue.
      if (hop > 0) {
        ++load.held_count;
        load.held_bytes += flow.wire_bytes;
        held_paths_.push_back(flow.path.first(hop + 1));
      }
      break;
    }
  }
}

/// Adds to each arc the distinct arcs from which held flows come to it, from this far before the
/// ends of their paths.
void QueueModel::count_inputs(std::size_t first, std::size_t last) {
  turns_.clear();
  for (const std::span<const ArcId> path : held_paths_)
    for (std::size_t back = first; back <= last && back + 1 < path.size(); ++back)
      turns_.emplace_back(path[path.size() - 1 - back], path[path.size() - 2 - back]);
  sort_unique(turns_);
  for (const auto& [arc, input] : turns_) ++loads_[arc].input_count;
}

/// A queue that is full pauses its inputs, whose own queues then fill, back to the senders.
void QueueModel::spread_pauses() {
  const Transport& transport = state_.transport();
  const double frame_bytes = frame_bits_of(state_.topology().physics()) / 8;
  count_inputs(0, 0);
  for (const ArcId arc : used_) {
    Load& load = loads_[arc];
    if (load.held_count == 0) continue;
    load.standing =
        standing_queue(transport, rates_[arc] * 8, frame_bytes, load.held_count, load.input_count);
    // Each input goes on until its pause holds, and half of that is still there on average.
    if (load.standing.is_full && transport.has_pfc)
      load.standing.bytes += (load.input_count - 1) * rates_[arc] * reaction_ns(arc) / 2;
    load.input_count = 0;
    // Messages that fit in it arrive at once, and it is half drained on average.
    if (const double bytes = load.held_bytes / 2; bytes < load.standing.bytes)
      load.standing = {bytes, bytes / 2, transport.ecn ? transport.ecn->probability(bytes) : 0};
  }
  std::erase_if(held_paths_, [&](std::span<const ArcId> path) {
    return !transport.has_pfc || !loads_[path.back()].standing.is_full;
  });
  count_inputs(1, SIZE_MAX);
  for (const std::span<const ArcId> path : held_paths_) {
    for (const ArcId arc : path.first(path.size() - 1)) {
      Load& load = loads_[arc];
      load.is_paused = true;
      if (load.input_count > 0 && !load.standing.is_full)
        load.standing = full_queue(transport, load.input_count);
    }
  }
}

Queue QueueModel::queue_of(ArcId arc) {
  Load& load = loads_[arc];
  const double healthy_gbps = state_.topology().link(link_of(arc)).rate_gbps;
  const ArcCondition& condition = state_.faults().arc(arc);
  double wait_ns = 0;
  double deviation_ns = 0;
  if (load.standing.bytes > 0) {
    wait_ns = load.standing.bytes / rates_[arc];
    deviation_ns = load.standing.deviation_bytes / rates_[arc];
    load.mark_rate = load.standing.mark_rate;
  } else if (load.is_paused) {
    deviation_ns = wait_ns = pause_cycle_ns(arc) * std::pow(1 - load.utilisation, 2) / 2;
  } else {
    // The mean wait of M/D/1, but paced flows cannot line up more than a frame each.
    const double idle = std::max(1 - load.utilisation, 1 - nearly);
    const double frame_ns =
        frame_bits_of(state_.topology().physics()) / (healthy_gbps * condition.rate_fraction);
    deviation_ns = wait_ns =
        frame_ns * load.utilisation / 2 * std::min(1 / idle, std::max(load.flow_count, 1.0));
  }
  // A packet that meets a storm's pause waits for a uniform share of it.
  const double held_ns = condition.pause_fraction * longest_pause_ns(healthy_gbps);
  const double paused_ns = condition.pause_fraction * held_ns / 2;
  const double pause_variance =
      condition.pause_fraction * held_ns * held_ns / 3 - paused_ns * paused_ns;
  return {static_cast<float>(wait_ns + paused_ns),
          static_cast<float>(deviation_ns * deviation_ns + pause_variance),
          static_cast<float>(load.mark_rate)};
}

/// From when a pause is due until the last frame before it has arrived.
double QueueModel::reaction_ns(ArcId arc) const {
  const Topology& topology = state_.topology();
  const Physics& physics = topology.physics();
  return to_ns(2 * topology.latency(link_of(arc)) + physics.switch_latency +
               state_.transport().pause_response) +
         frame_bits_of(physics) / topology.link(link_of(arc)).rate_gbps;
}

/// What arrives until a pause holds must drain before the next can start, and likewise after it.
double QueueModel::pause_cycle_ns(ArcId arc) const {
  const double share = std::clamp(loads_[arc].utilisation, 1e-6, nearly);
  return reaction_ns(arc) / (share * (1 - share));
}

void QueueModel::count(Queues& queues) {
  const Topology& topology = state_.topology();
  FluidCounters uncounted;
  const auto port = [&](ArcId arc) -> FluidCounters& {
    std::uint32_t& place = use(arc).counter_place;
    if (place == no_place) {
      if (!state_.has_counters_at(arc)) return uncounted;
      place = static_cast<std::uint32_t>(queues.counter_rates.size());
      queues.counter_rates.emplace_back(arc, FluidCounters());
    }
    return queues.counter_rates[place].second;
  };
  const double frame_bits = frame_bits_of(topology.physics());
  // From the links' own rates, since a sprayed flow shows only one of its paths.
  for (const ArcId arc : queues.arcs) {
    if (loads_[arc].utilisation == 0) continue;
    const double bytes = rates_[arc] * 1e9;
    const double frames = 8 * bytes / frame_bits;
    port(opposite(arc)).sent_bytes += bytes;
    FluidCounters& counters = port(arc);
    counters.received_bytes += bytes;
    counters.crc_errors += frames * state_.corruption_rate(arc);
    counters.received += frames * (1 - state_.corruption_rate(arc));
  }
  for (const sharing::FlowView& flow : flows_) {
    const double frames = flow.rate_gbps * 1e9 / frame_bits;
    double mark_rate = 0;
    for (const ArcId arc : flow.path) mark_rate = either(mark_rate, loads_[arc].mark_rate);
    if (const double rate = state_.faults().node(flow.dst).receive_loss_rate; rate > 0)
      port(flow.path.back()).discards += frames * rate;
    if (mark_rate == 0) continue;
    port(flow.path.back()).ecn_marked += frames * mark_rate;
    const auto& dcqcn = state_.transport().dcqcn;
    if (!dcqcn) continue;
    const double cnps = std::min(frames * mark_rate, 1e9 / std::max(to_ns(dcqcn->cnp_gap), 1.0));
    port(flow.path.back()).cnp_sent += cnps;
    port(opposite(flow.path.front())).cnp_received += cnps;
  }
  // Senders keep filling a link that corrupts all they send.
  for (const ArcId arc : stalling_arcs_)
    if (const ArcCondition& condition = state_.faults().arc(arc); !condition.down)
      port(arc).crc_errors += condition.loss_rate * condition.rate_fraction *
                              topology.link(link_of(arc)).rate_gbps * 1e9 / frame_bits;
  for (const ArcId arc : queues.arcs) {
    const ArcCondition& condition = state_.faults().arc(arc);
    double pauses = loads_[arc].is_paused ? 1e9 / pause_cycle_ns(arc) : 0;
    if (condition.pause_fraction > 0)
      pauses += 1e9 / longest_pause_ns(topology.link(link_of(arc)).rate_gbps);
    if (pauses == 0 || condition.down) continue;
    port(arc).pause_sent += pauses;
    port(opposite(arc)).pause_received += pauses;
  }
}

}  // namespace fabricscope::fluid
