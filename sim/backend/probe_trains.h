#pragma once

#include "model/probing/probe.h"
#include "sim/backend/host_noise.h"
#include "sim/backend/sim_network.h"

namespace fabricscope {

/// Evaluates trains of probe packets against the state of the links that they cross.
class ProbeTrains {
 public:
  ProbeTrains(SimNetwork& network, const SimOptions& options);

  /// The trains that follow are sent over this long from now.
  void begin_batch(Duration length);
  /// Sends a probe between two endpoints whose agents are up.
  ProbeResult send(const Probe& probe, NodeId src, NodeId dst, Duration timeout);

 private:
  /// The delay of a whole journey, without the hosts.
  struct Journey {
    double fixed_ns = 0;
    double wait_ns = 0;
    double wait_variance = 0;
  };

  /// Returns how many packets arrive, and adds this leg's delay to the journey.
  std::uint32_t travel(const FlowKey& key, std::uint32_t packet_count, Journey& journey,
                       Random& random);
  /// Fills times_ns_ with the times of the packets that are no later than the timeout.
  void draw_times(const Journey& journey, NodeId src, NodeId dst, std::uint32_t packet_count,
                  Duration timeout, Random& random);
  Duration percentile(double fraction);

  SimNetwork& network_;
  HostNoise hosts_;
  std::uint64_t seed_;
  double jitter_ns_;
  /// Of one packet on each link: its latency, and its serialisation at the full rate.
  std::vector<double> latencies_ns_;
  std::vector<double> serialisations_ns_;
  std::uint64_t batch_count_ = 0;
  std::uint64_t train_count_ = 0;
  Duration batch_length_{};
  Path path_;
  std::vector<double> times_ns_;
};

}  // namespace fabricscope
