#pragma once

#include "sim/traffic/library/library.h"
#include "sim/traffic/library/nccl_channels.h"

namespace fabricscope::nccl {

/// Sets the protocol of a collective, and its algorithm unless one is named, as NCCL does: by the
/// least latency + bytes / bandwidth in its own tables, which know nothing of the real times.
/// Throws InputError for an algorithm that NCCL lacks.
void choose(Operation& operation, const Shape& shape, const NcclSettings& settings);

/// Bytes on the wire for each byte of data: LL and LL128 send flags among them.
double inflation_of(const Operation& operation);

/// The time of an operation on a network that never holds it up.
struct HostTime {
  double total_ns = 0;
  /// The part of it in which the hosts feed the network as fast as they can.
  double transfer_ns = 0;
};

/// For an operation whose algorithm and protocol are chosen.
HostTime host_time(const Operation& operation, const Shape& shape, const Demand& demand,
                   const NcclSettings& settings);

/// The same channels with hosts that cost nothing, and with chunks of no size.
HostTime wire_time(const Operation& operation, const Shape& shape, const Demand& demand);

}  // namespace fabricscope::nccl
