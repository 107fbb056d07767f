#pragma once

#include <deque>
#include <functional>

#include "sim/engine/engine.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// Turns faults into engine events. A flapping link begins and ends once for each outage.
class FaultTimeline {
 public:
  /// Called with a fault's number, counted from 0 in the order of scheduling.
  using Listener = std::function<void(std::uint64_t id, const Fault& fault, bool begins)>;

  FaultTimeline(Engine& engine, Duration round_interval, Listener listener)
      : engine_(engine), round_interval_(round_interval), listener_(std::move(listener)) {}

  /// Round 0 starts now.
  void schedule(const Fault& fault);

 private:
  /// Begins a fault now. Its last event is no later than `end`.
  void begin(std::uint64_t id, Duration end);
  /// Duration::max(), which means never, where the sum is beyond the clock's range.
  Duration rounds_from_now(std::uint64_t round_count) const;

  Engine& engine_;
  Duration round_interval_;
  Listener listener_;
  std::deque<Fault> faults_;
};

}  // namespace fabricscope
