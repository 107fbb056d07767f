#pragma once

#include <vector>

#include "model/probing/probe_backend.h"
#include "sim/backend/host_noise.h"
#include "sim/world/world.h"

namespace fabricscope {

/// What the agents of simulated hosts do: they hand trains to the network, add the delays of their
/// hosts to what comes back, and sum each train up.
class SimAgents final : private TrainWatcher {
 public:
  SimAgents(World& world, const SimOptions& options);

  /// Sends trains and runs the world until they are over. Returns a result for each, in order.
  /// Their sizes, seeds and tags are set here.
  std::vector<ProbeResult> run(std::vector<Train> trains, const BatchTiming& timing);

 private:
  void travelled(const TrainPart& part) override;

  World& world_;
  HostNoise hosts_;
  std::uint64_t seed_;
  std::uint32_t payload_bytes_;
  std::uint64_t train_count_ = 0;

  /// Of the batch in progress.
  std::vector<Train> trains_;
  std::vector<ProbeResult> results_;
  /// The times so far of each train of which only a part has travelled.
  std::vector<std::vector<double>> times_ns_;
  std::vector<double> whole_times_ns_;
  std::size_t unfinished_count_ = 0;
  double timeout_ns_ = 0;
};

}  // namespace fabricscope
