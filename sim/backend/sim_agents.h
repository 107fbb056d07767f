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
  /// One probe, as a train without its size, seed and tag.
  struct Order {
    Train train;
    bool has_contrast = false;
  };

  SimAgents(World& world, const SimOptions& options);

  /// Sends probes and runs the world until they are over. Returns a result for each, in order.
  std::vector<ProbeResult> run(std::span<const Order> orders, const BatchTiming& timing);

 private:
  /// What has come of one train so far.
  struct Tally {
    std::uint32_t order = 0;
    bool is_contrast = false;
    std::uint32_t sent_count = 0;
    /// Kept only while just a part of the train has travelled.
    std::vector<double> times_ns;
  };

  void add_train(const Order& order, std::uint32_t index, std::uint32_t packet_count,
                 bool is_contrast, std::uint64_t seed);
  void travelled(const TrainPart& part) override;
  void judge_stalls(const FlowKey& ends, ProbeResult& result);

  World& world_;
  HostNoise hosts_;
  std::uint64_t seed_;
  std::uint32_t payload_bytes_;
  std::uint32_t contrast_bytes_;
  std::uint64_t train_count_ = 0;

  /// Of the batch in progress. A probe with two sizes is two trains.
  std::vector<Train> trains_;
  std::vector<Tally> tallies_;
  std::vector<ProbeResult> results_;
  std::vector<double> whole_times_ns_;
  std::size_t unfinished_count_ = 0;
  double timeout_ns_ = 0;
};

}  // namespace fabricscope
