#pragma once

#include <cstdint>

namespace fabricscope {

/// What the faults in force do to one link direction. This and NodeCondition are all that a network
/// model learns of faults.
struct ArcCondition {
  bool down = false;
  /// The line-rate flows that others send across it.
  std::uint32_t cross_flow_count = 0;
  /// The share of frames that arrive corrupt.
  double loss_rate = 0;
  /// The share of 5-tuples that vanish uncounted.
  double swallowed_fraction = 0;
  double extra_delay_ns = 0;
  double rate_fraction = 1;
  /// The share of the time that PFC holds its sender.
  double pause_fraction = 0;

  friend bool operator==(const ArcCondition&, const ArcCondition&) = default;
};

/// What the faults in force do to one node.
struct NodeCondition {
  /// These two are also part of the conditions of its links.
  bool down = false;
  double pause_fraction = 0;
  /// These two are shares of what it forwards.
  double transit_loss_rate = 0;
  double swallowed_fraction = 0;
  /// Of the packets addressed to it.
  double receive_loss_rate = 0;
  /// The mean time for which its host keeps a probe packet or a message waiting.
  double host_wait_ns = 0;
  bool agent_down = false;

  friend bool operator==(const NodeCondition&, const NodeCondition&) = default;
};

/// The chance that at least one of two independent things happens.
constexpr double either(double first, double second) { return first + second - first * second; }

}  // namespace fabricscope
