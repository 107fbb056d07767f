#pragma once

#include <vector>

#include "sim/flow/flow_network.h"
#include "sim/flow/queues/queues.h"
#include "sim/flow/queues/standing_queue.h"

namespace fabricscope::fluid {

/// The fluid model of sim/flow/README.md: the queues that follow from max-min rates and from pause
/// storms. A call costs as much as there are flows and faults, however large the fabric.
class QueueModel {
 public:
  explicit QueueModel(FabricState& state) : state_(state) {}

  /// Also raises the peak utilisations. `network` is null where there has been no traffic.
  Queues derive(sharing::FlowNetwork* network);

 private:
  static constexpr std::uint32_t no_place = UINT32_MAX;

  /// The working values of one arc.
  struct Load {
    bool is_used = false;
    /// Of its port among the counter rates.
    std::uint32_t counter_place = no_place;
    double utilisation = 0;
    double flow_count = 0;
    double top_rate_gbps = 0;
    /// Flows that arrive from another link and would go faster but for this one, and their sizes.
    double held_count = 0;
    double held_bytes = 0;
    double input_count = 0;
    StandingQueue standing;
    /// By a full queue further on.
    bool is_paused = false;
    double mark_rate = 0;
  };

  Load& use(ArcId arc);
  void measure(sharing::FlowNetwork& network);
  void find_held_flows();
  void count_inputs(std::size_t first, std::size_t last);
  void spread_pauses();
  Queue queue_of(ArcId arc);
  double reaction_ns(ArcId arc) const;
  double pause_cycle_ns(ArcId arc) const;
  void count(Queues& queues);

  FabricState& state_;
  ResourceTally rates_;
  std::vector<sharing::FlowView> flows_;
  /// The paths of held flows, up to the link that holds them.
  std::vector<std::span<const ArcId>> held_paths_;
  std::vector<std::pair<ArcId, ArcId>> turns_;
  std::set<ArcId> stalling_arcs_;
  /// By arc, made on first use. Only those in `used_` are not blank.
  std::vector<Load> loads_;
  std::vector<ArcId> used_;
};

}  // namespace fabricscope::fluid
