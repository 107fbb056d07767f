#pragma once

#include <deque>
#include <functional>

#include "model/basics/random.h"
#include "sim/engine/agenda.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// Turns faults into events. One with a rhythm begins and ends once for each of its spells.
class FaultTimeline {
 public:
  /// The fault stays where it is for as long as the timeline lives.
  using Listener = std::function<void(const Fault& fault, bool begins)>;

  FaultTimeline(Agenda& agenda, std::uint64_t seed, Listener listener)
      : agenda_(agenda), seed_(seed), listener_(std::move(listener)) {}

  /// The fault's times count from `origin`.
  void schedule(const Fault& fault, Duration origin);
  /// After this time, and the routes' answer to it, only faults with a rhythm change anything.
  Duration last_planned_change() const { return last_planned_change_; }

 private:
  struct Entry {
    Fault fault;
    Duration end;
    Random random;
  };

  /// Schedules the first spell that begins at `from` or later.
  void plan_spell(Entry& entry, Duration from, bool is_first);

  Agenda& agenda_;
  std::uint64_t seed_;
  Listener listener_;
  std::deque<Entry> entries_;
  Duration last_planned_change_{};
};

}  // namespace fabricscope
