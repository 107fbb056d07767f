#include "sim/engine/simgrid_kernel.h"

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <xbt/log.h>

#include <csignal>
#include <memory>
#include <set>

namespace fabricscope::simgrid_kernel {
namespace {

namespace s4u = simgrid::s4u;

/// Puts the next event of our timers and models among SimGrid's own.
class EventModel : public simgrid::kernel::resource::Model {
 public:
  EventModel() : Model("fabricscope") {}
  double next_occurring_event(double /*now*/) override { return limit_s.value_or(-1); }
  void update_actions_state(double /*now*/, double delta) override { elapsed_s = delta; }

  std::optional<double> limit_s;
  std::optional<double> elapsed_s;
};

struct Kernel {
  Kernel() {
    // SimGrid takes over the handlers of these signals.
    struct sigaction interrupt {};
    struct sigaction crash {};
    sigaction(SIGINT, nullptr, &interrupt);
    sigaction(SIGSEGV, nullptr, &crash);
    xbt_log_control_set("root.thresh:critical");
    engine = std::make_unique<s4u::Engine>("fabricscope");
    // Plain max-min sharing: no TCP window, no acknowledgements, no correction factors.
    for (const char* setting : {"network/model:CM02", "network/crosstraffic:0",
                                "network/TCP-gamma:0", "surf/precision:1e-12"})
      s4u::Engine::set_config(setting);
    s4u::create_full_zone("fabric")->seal();
    engine->add_model(events);
    // run_until may stop 10 us early. With a vetoed activity, run() makes exactly one step.
    engine->track_vetoed_activities(&vetoed);
    sigaction(SIGINT, &interrupt, nullptr);
    sigaction(SIGSEGV, &crash, nullptr);
  }

  std::unique_ptr<s4u::Engine> engine;
  std::shared_ptr<EventModel> events = std::make_shared<EventModel>();
  std::set<s4u::Activity*> vetoed{nullptr};
};

/// Never destroyed: SimGrid allows one engine per process, for good.
Kernel& kernel() {
  static auto* const instance = new Kernel;
  return *instance;
}

}  // namespace

std::optional<double> step(std::optional<double> limit_s) {
  EventModel& events = *kernel().events;
  events.limit_s = limit_s;
  events.elapsed_s.reset();
  kernel().engine->run();
  return events.elapsed_s;
}

}  // namespace fabricscope::simgrid_kernel
