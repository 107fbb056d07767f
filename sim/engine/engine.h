#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/engine/never.h"

namespace fabricscope {

/// A resource model that runs inside the engine and makes events of its own.
class EngineModel {
 public:
  virtual ~EngineModel() = default;
  /// Called before the clock moves, once all that was due has happened. Returns the time of the
  /// next event, not before `now`; nothing where there is none.
  virtual std::optional<Duration> next_event(Duration now) = 0;
  /// For a model with too many events to show the engine each. Called after next_event, with the
  /// time up to which nothing else happens, if any. It works through its own events, and returns
  /// that time, or the earlier one at which its clients must hear of something.
  virtual std::optional<Duration> run_ahead(std::optional<Duration> limit) { return limit; }
  /// Called after the clock has moved, never past the last next_event, and before the timers.
  virtual void advance(Duration now) = 0;
  /// Whether the model waits for an event of SimGrid's own, whose time it does not know.
  virtual bool awaits_simgrid() const { return false; }
};

/// Simulated time on SimGrid, in whole picoseconds from 0. Callbacks may throw, and may set timers,
/// but must not run the engine. Engines are independent, but only one thread may use them.
class Engine {
 public:
  using Callback = std::function<void()>;

  /// Running up to the horizon throws InputError.
  explicit Engine(Duration horizon = clock_horizon) : horizon_(horizon) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Duration now() const { return now_; }

  /// Timers of one time fire in the order in which they were set. A time in the past means now.
  void at(Duration time, Callback callback);
  void after(Duration delay, Callback callback) { at(now_ + delay, std::move(callback)); }

  /// Runs all that is due up to and including `time`, and stops exactly there. For a time in the
  /// past, runs what is due now.
  void advance_to(Duration time);
  /// Runs until nothing is left to happen, or until `done` holds between two events.
  void run(const std::function<bool()>& done = {});

  /// The model must be removed before it is destroyed.
  void add_model(EngineModel& model) { models_.push_back(&model); }
  void remove_model(EngineModel& model) { std::erase(models_, &model); }

 private:
  struct Timer {
    Duration time;
    std::uint64_t order;
    Callback callback;
  };

  static bool fires_later(const Timer& a, const Timer& b);
  void fire_due_timers();
  /// Moves to the next event or to the limit. False if there is neither.
  bool step(std::optional<Duration> limit);
  std::optional<Duration> next_event(std::optional<Duration> limit);

  Duration horizon_;
  Duration now_{0};
  /// How far SimGrid's floating clock is ahead of ours, below one picosecond.
  double lead_ps_ = 0;
  std::uint64_t timer_count_ = 0;
  std::vector<Timer> timers_;
  std::vector<EngineModel*> models_;
};

}  // namespace fabricscope
