#pragma once

#include <map>

#include "model/probing/probe.h"

namespace fabricscope {

/// Counters, or their rates per second. They need not be whole, as a model may count in rates.
struct FluidCounters {
  double cnp_sent = 0;
  double cnp_received = 0;
  double ecn_marked = 0;
  double pause_sent = 0;
  double pause_received = 0;
  double discards = 0;
  double crc_errors = 0;
  double link_downs = 0;
  /// The jobs' frames that arrived whole. Only the flow model counts them.
  double received = 0;
  double received_bytes = 0;
  double sent_bytes = 0;

  void add(const FluidCounters& rates, double seconds);
  /// Removes the whole counts and leaves the fractions.
  Counters take_whole();
};

/// Keyed by the arc that arrives at an endpoint's port.
using PortCounters = std::map<ArcId, FluidCounters>;

}  // namespace fabricscope
