#include "sim/backend/probe_trains.h"

#include <algorithm>
#include <cmath>

#include "model/basics/quantile.h"

namespace fabricscope {

ProbeTrains::ProbeTrains(SimNetwork& network, const SimOptions& options)
    : network_(network),
      hosts_(network.topology(), options.noise, stream_seed(options.seed, SeedStream::hosts)),
      seed_(stream_seed(options.seed, SeedStream::probes)),
      jitter_ns_(to_ns(options.noise.jitter)) {
  const Topology& topology = network.topology();
  const Physics& physics = topology.physics();
  const std::uint64_t wire_bytes =
      physics.wire_bytes(options.probe_bytes.value_or(physics.mtu_bytes));
  for (LinkId link = 0; link < topology.link_count(); ++link) {
    latencies_ns_.push_back(to_ns(topology.latency(link)));
    serialisations_ns_.push_back(
        to_ns(serialisation_time(wire_bytes, topology.link(link).rate_gbps)));
  }
}

void ProbeTrains::begin_batch(Duration length) {
  ++batch_count_;
  batch_length_ = length;
}

ProbeResult ProbeTrains::send(const Probe& probe, NodeId src, NodeId dst, Duration timeout) {
  Random random(mix(seed_, ++train_count_));
  Journey journey;
  const std::uint32_t delivered =
      travel({src, dst, probe.src.plane, probe.sport}, probe.packet_count, journey, random);
  const std::uint32_t returned =
      probe.one_way
          ? delivered
          : travel({dst, src, probe.src.plane, probe.reply_sport}, delivered, journey, random);
  draw_times(journey, src, dst, returned, timeout, random);

  ProbeResult result{.sent = probe.packet_count,
                     .received = static_cast<std::uint32_t>(times_ns_.size()),
                     .delivered = delivered};
  if (result.received > 0) {
    result.rtt_p50 = percentile(0.5);
    result.rtt_p99 = percentile(0.99);
  }
  return result;
}

std::uint32_t ProbeTrains::travel(const FlowKey& key, std::uint32_t packet_count, Journey& journey,
                                  Random& random) {
  if (packet_count == 0) return 0;
  network_.router().route(key, path_);
  if (path_.empty()) return 0;
  double mark_rate = 0;
  for (const ArcId arc : path_) {
    packet_count = network_.pass(arc, key, network_.cross(arc, key, packet_count, random), random);
    if (packet_count == 0) return 0;
    const ArcCondition& condition = network_.faults().arc(arc);
    const ArcQueue& queue = network_.queue(arc);
    journey.fixed_ns += latencies_ns_[link_of(arc)] + condition.extra_delay_ns +
                        serialisations_ns_[link_of(arc)] / condition.rate_fraction;
    journey.wait_ns += jitter_ns_ + queue.wait_ns;
    journey.wait_variance += jitter_ns_ * jitter_ns_ + queue.wait_variance;
    mark_rate = either(mark_rate, queue.mark_rate);
  }
  journey.fixed_ns +=
      static_cast<double>(path_.size() - 1) * to_ns(network_.topology().physics().switch_latency);
  if (mark_rate > 0)
    network_.counters()[path_.back()].ecn_marked += random.binomial(packet_count, mark_rate);
  return packet_count;
}

void ProbeTrains::draw_times(const Journey& journey, NodeId src, NodeId dst,
                             std::uint32_t packet_count, Duration timeout, Random& random) {
  times_ns_.clear();
  if (packet_count == 0) return;
  const HostDelay prober = hosts_.in_batch(src, batch_count_, batch_length_);
  const HostDelay responder = hosts_.in_batch(dst, batch_count_, batch_length_);
  const double slow_src_ns = network_.faults().node(src).host_wait_ns;
  const double slow_dst_ns = network_.faults().node(dst).host_wait_ns;
  // One shifted exponential with the mean and the deviation of the sum stands for all the waits.
  const double deviation_ns = std::min(std::sqrt(journey.wait_variance), journey.wait_ns);
  const double floor_ns = journey.fixed_ns + journey.wait_ns - deviation_ns;
  const double gap_ns = to_ns(batch_length_) / packet_count;
  for (std::uint32_t packet = 0; packet < packet_count; ++packet) {
    double time_ns = floor_ns + prober.draw_ns(packet * gap_ns, random);
    time_ns += responder.draw_ns(packet * gap_ns, random);
    for (const double mean_ns : {deviation_ns, slow_src_ns, slow_dst_ns})
      if (mean_ns > 0) time_ns += random.exponential(mean_ns);
    if (time_ns <= to_ns(timeout)) times_ns_.push_back(time_ns);
  }
}

/// By nearest rank, and in whole nanoseconds like a NIC's timestamps.
Duration ProbeTrains::percentile(double fraction) {
  return from_ns(std::round(quantile(std::span(times_ns_), fraction)));
}

}  // namespace fabricscope
