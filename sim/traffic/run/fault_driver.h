#pragma once

#include <map>

#include "sim/faults/fault_state.h"
#include "sim/sharing/flow_network.h"
#include "sim/traffic/input/timed_fault.h"
#include "sim/traffic/run/agenda.h"

namespace fabricscope::traffic {

/// Applies faults to a flow network at their times. Loss and pauses take their share of a link's
/// capacity, as with ideal retransmission. The engine must be at time 0.
class FaultDriver {
 public:
  FaultDriver(Engine& engine, Agenda& agenda, FlowNetwork& network, Fabric fabric,
              std::span<const TimedFault> faults);

  /// Whether waiting could still free a stalled flow. A link that flaps for good gets a few turns.
  bool may_bring_relief() const;
  /// Says that flows are moving, so that flapping links get their turns afresh.
  void note_progress() { idle_flap_count_ = 0; }

 private:
  void schedule(Duration time, bool is_endless, Engine::Callback callback);
  void begin(std::size_t id);
  void end(std::size_t id);
  void apply(std::size_t id);
  void reconverge(std::size_t id);

  Engine& engine_;
  Agenda& agenda_;
  FlowNetwork& network_;
  Fabric fabric_;
  std::span<const TimedFault> faults_;
  FaultState state_;
  std::multimap<std::size_t, FlowNetwork::EndlessId> congesting_;
  /// The failed links that the routes avoid, and the number of the change that they reflect.
  std::vector<LinkId> avoided_;
  std::uint64_t converged_count_ = 0;
  std::uint64_t change_count_ = 0;
  std::size_t finite_event_count_ = 0;
  std::size_t idle_flap_count_ = 0;
};

}  // namespace fabricscope::traffic
