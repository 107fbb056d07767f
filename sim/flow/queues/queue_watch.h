#pragma once

#include <memory>
#include <vector>

#include "sim/flow/queues/fluid_trains.h"
#include "sim/flow/queues/queue_model.h"
#include "sim/world/network_model.h"

namespace fabricscope::fluid {

/// Follows the queues through time, for probes to meet and for counters to count. It derives them
/// anew as the flows change, records stretches of them, and plays those while traffic is skipped.
class QueueWatch final : private EngineModel {
 public:
  /// `network` may be null until there is traffic.
  QueueWatch(Engine& engine, FabricState& state,
             const std::unique_ptr<sharing::FlowNetwork>& network);
  QueueWatch(const QueueWatch&) = delete;
  QueueWatch& operator=(const QueueWatch&) = delete;
  ~QueueWatch() override;

  /// These are as in NetworkModel.
  void send(std::span<const Train> trains, Duration span, TrainWatcher& watcher);
  void catch_up();
  std::unique_ptr<Stretch> record();

  /// Says that something other than the start or the end of a flow has changed the queues.
  void note_change() { is_outdated_ = true; }
  void note_new_routes() { trains_.forget_paths(); }
  bool has_shown_congestion() const { return has_shown_congestion_; }

 private:
  class Recording;

  std::optional<Duration> next_event(Duration now) override;
  void advance(Duration /*now*/) override {}
  void show(Footage footage);

  Engine& engine_;
  FabricState& state_;
  const std::unique_ptr<sharing::FlowNetwork>& network_;
  QueueModel model_;
  FluidTrains trains_;

  /// The queues from `shown_at_` on. A loop holds until `loop_end_`, whatever the flows do.
  Footage showing_;
  Duration shown_at_{};
  Duration loop_end_{};
  Duration caught_up_at_{};
  std::vector<Recording*> recordings_;

  /// The network's turnover and its moving flows when the queues were last derived.
  std::uint64_t seen_turnover_ = 0;
  std::uint64_t seen_moving_count_ = 0;
  bool is_outdated_ = false;
  bool has_shown_congestion_ = false;
};

}  // namespace fabricscope::fluid
