#pragma once

#include <map>

#include "sim/engine/engine.h"
#include "sim/world/flow.h"

namespace fabricscope::sharing {

/// Tells watchers for how long an arc held their flows. An arc that is dead to a flow, or that
/// others' flows fill, is busy for as long as any flow of the watcher is on it.
class FaultToll {
 public:
  explicit FaultToll(const Engine& engine) : engine_(engine) {}

  void enter(FlowWatcher& watcher, ArcId arc) {
    Stay& stay = stays_[{&watcher, arc}];
    if (stay.flow_count++ == 0) stay.since = engine_.now();
  }

  /// `own_ns` is the time that the arc spent on the flow's own bytes meanwhile.
  void leave(FlowWatcher& watcher, ArcId arc, double own_ns = 0) {
    const auto place = stays_.find({&watcher, arc});
    Stay& stay = place->second;
    stay.own_ns += own_ns;
    if (--stay.flow_count > 0) return;
    watcher.held(arc, std::max(0.0, to_ns(engine_.now() - stay.since) - stay.own_ns));
    stays_.erase(place);
  }

  /// A flow waits this long from now for what it lost on an arc. Waits side by side count once.
  void charge(FlowWatcher& watcher, ArcId arc, double wait_ns) {
    const Duration end = engine_.now() + from_ns(wait_ns);
    Duration& charged_until = charged_until_[arc];
    const Duration from = std::max(charged_until, engine_.now());
    if (end > from) watcher.held(arc, to_ns(end - from));
    charged_until = std::max(end, from);
  }

 private:
  struct Stay {
    std::uint64_t flow_count = 0;
    Duration since{};
    double own_ns = 0;
  };

  const Engine& engine_;
  std::map<std::pair<FlowWatcher*, ArcId>, Stay> stays_;
  std::map<ArcId, Duration> charged_until_;
};

}  // namespace fabricscope::sharing
