#include "sim/backend/port_counters.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace fabricscope {
namespace {

/// A DCQCN receiver sends a flow at most one CNP in 50 us.
constexpr double top_cnps_per_second = 20'000;

constexpr std::array<std::pair<double FluidCounters::*, std::uint64_t Counters::*>, 8> fluid_fields{
    {
        {&FluidCounters::cnp_sent, &Counters::cnp_sent},
        {&FluidCounters::cnp_received, &Counters::cnp_received},
        {&FluidCounters::ecn_marked, &Counters::ecn_marked},
        {&FluidCounters::pause_sent, &Counters::pause_sent},
        {&FluidCounters::pause_received, &Counters::pause_received},
        {&FluidCounters::discards, &Counters::discards},
        {&FluidCounters::crc_errors, &Counters::crc_errors},
        {&FluidCounters::link_downs, &Counters::link_downs},
    }};

}  // namespace

void FluidCounters::add(const FluidCounters& rates, double seconds) {
  for (const auto& [fluid, whole] : fluid_fields) this->*fluid += rates.*fluid * seconds;
}

Counters FluidCounters::take_whole() {
  Counters counters;
  for (const auto& [fluid, whole] : fluid_fields) {
    const double count = std::floor(this->*fluid);
    counters.*whole = static_cast<std::uint64_t>(count);
    this->*fluid -= count;
  }
  return counters;
}

PortCounters counter_rates(const Topology& topology, const FaultState& faults,
                           const TrafficLoad& traffic, const std::map<ArcId, ArcQueue>& queues,
                           std::span<const double> background_loss_rates) {
  PortCounters rates;
  const Physics& physics = topology.physics();
  const auto frame_bits = static_cast<double>(physics.wire_bytes(physics.mtu_bytes)) * 8;
  for (const FlowView& flow : traffic.flows) {
    if (flow.path.empty() || flow.rate_gbps <= 0) continue;
    const double frames = flow.rate_gbps * 1e9 / frame_bits;
    double mark_rate = 0;
    for (const ArcId arc : flow.path) {
      if (const auto queue = queues.find(arc); queue != queues.end())
        mark_rate = either(mark_rate, queue->second.mark_rate);
      if (topology.is_endpoint(topology.head(arc)))
        rates[arc].crc_errors +=
            frames * either(background_loss_rates[arc], faults.arc(arc).loss_rate);
    }
    const double cnps = std::min(frames * mark_rate, top_cnps_per_second);
    FluidCounters& receiver = rates[flow.path.back()];
    receiver.discards += frames * faults.node(flow.dst).receive_loss_rate;
    receiver.ecn_marked += frames * mark_rate;
    receiver.cnp_sent += cnps;
    rates[opposite(flow.path.front())].cnp_received += cnps;
  }
  for (const auto& [arc, queue] : queues) {
    if (queue.pause_fraction == 0 || faults.arc(arc).down) continue;
    const double pauses =
        queue.pause_fraction * 1e9 / pause_time_ns(topology.link(link_of(arc)).rate_gbps);
    if (topology.is_endpoint(topology.head(arc))) rates[arc].pause_sent += pauses;
    if (topology.is_endpoint(topology.tail(arc))) rates[opposite(arc)].pause_received += pauses;
  }
  return rates;
}

}  // namespace fabricscope
