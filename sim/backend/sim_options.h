#pragma once

#include <cstdint>
#include <optional>

#include "model/probing/addressing.h"
#include "sim/faults/fault.h"
#include "sim/world/world_options.h"

namespace fabricscope {

/// What disturbs the timing of a healthy fabric. The defaults are assumptions.
struct NoiseOptions {
  /// The mean and the deviation of the wait that each link adds to each packet.
  Duration jitter = std::chrono::nanoseconds(20);
  /// The scale of the heavy-tailed delay that the host at each end adds to each packet.
  Duration host_noise = std::chrono::nanoseconds(500);
  /// How often a host freezes, for between 1/250 of the longest stall and all of it.
  double stalls_per_second = 0.1;
  Duration longest_stall = std::chrono::milliseconds(25);
  /// The mean of a further delay that a host draws for each batch, and adds to all of its packets.
  Duration host_drift{};

  /// As harsh as the lab's hosts were: docs/simulator.md has the comparison.
  static NoiseOptions lab() {
    return {.stalls_per_second = 0.02,
            .longest_stall = std::chrono::milliseconds(1000),
            .host_drift = std::chrono::nanoseconds(600)};
  }
  static NoiseOptions none() { return {.jitter = {}, .host_noise = {}, .stalls_per_second = 0}; }
};

/// How switches answer traces.
struct TracingOptions {
  /// The share of switches that never answer.
  double silent_switch_fraction = 0;
  /// The chance that any single answer is not sent.
  double answer_loss_rate = 0;
  /// Each switch sends answers from a token bucket of this rate and depth. Absent: no limit.
  std::optional<double> answers_per_second;
  std::uint32_t answer_burst_count = 50;
  /// Whether a fabric that forwards at layer 2 answers all the same, which no real one does.
  bool traces_layer_2 = false;
  SwitchAddressing addressing = SwitchAddressing::per_port;
};

struct SimOptions {
  /// Seeds the switches' hashes and all noise.
  std::uint64_t seed = 1;
  /// A batch of traces takes 0.01% of it.
  Duration round_interval = default_round;
  NetworkOptions network;
  NoiseOptions noise;
  /// Each link direction draws its loss rate uniformly from zero to this.
  double background_loss_rate = 1e-5;
  /// Whether the switches' counters and port rates can be read, beside the endpoints'.
  bool switch_counters = false;
  /// A probe's usual payload. Absent: the fabric's MTU.
  std::optional<std::uint32_t> probe_bytes;
  TracingOptions tracing;
  /// Each interface can send from only this many source ports, as with a pool of Soft-RoCE queue
  /// pairs, and gets new ones when its agent restarts. Absent: any port.
  std::optional<std::uint32_t> source_port_count;

  WorldOptions world() const {
    return {.seed = seed,
            .network = network,
            .is_watched = true,
            .background_loss_rate = background_loss_rate,
            .jitter = noise.jitter,
            .counts_at_switches = switch_counters};
  }
};

}  // namespace fabricscope
