#pragma once

#include "sim/traffic/program.h"
#include "sim/traffic/run/stage.h"

namespace fabricscope::traffic {

/// Starts the flows of a list at their times, counted from its construction, or on their triggers.
class FlowListRunner final : public FlowWatcher {
 public:
  /// It counts its timers and its moving flows in `active_count`.
  FlowListRunner(Stage& stage, const FlowList& list, std::int64_t& active_count,
                 std::function<void()> on_end);

  bool is_finished() const { return sent_count_ == list_.entries.size() && timer_count_ == 0; }
  Duration last_arrival() const { return last_arrival_; }
  /// No flow ends sooner than it would alone, and no link works before the first flow starts.
  Duration bound() const;

 private:
  struct TriggerState {
    std::vector<std::uint32_t> waiting;
    std::uint32_t firing_count = 0;
  };

  void carried(std::span<const Share> shares, double bytes) override;
  void held(ArcId arc, double time_ns) override { ledger_.load.held_ns.add(arc, time_ns); }
  void stalled(bool is_stalled) override { active_count_ += is_stalled ? -1 : 1; }
  void sent(const Flow& flow, Duration arrival, Duration alone) override;

  void set_timer(Duration time, Engine::Callback callback);
  void end_if_finished();
  void start_due_flows();
  void start(std::span<const std::uint32_t> indices);
  void fire(std::uint32_t trigger);

  Stage& stage_;
  Engine& engine_;
  Ledger& ledger_;
  const FlowList& list_;
  std::int64_t& active_count_;
  std::function<void()> on_end_;
  Duration origin_;
  /// The flows with a start time, earliest first, and how many of them have started.
  std::vector<std::uint32_t> timed_;
  std::size_t started_count_ = 0;
  std::vector<TriggerState> triggers_;
  std::vector<Duration> starts_;
  std::size_t sent_count_ = 0;
  std::size_t timer_count_ = 0;
  Duration last_arrival_{};
  Duration lone_bound_{};
};

}  // namespace fabricscope::traffic
