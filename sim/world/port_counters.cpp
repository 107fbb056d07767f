#include "sim/world/port_counters.h"

#include <array>
#include <cmath>

namespace fabricscope {
namespace {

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
  received += rates.received * seconds;
  received_bytes += rates.received_bytes * seconds;
  sent_bytes += rates.sent_bytes * seconds;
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

}  // namespace fabricscope
