#include "sim/engine/simgrid_kernel.h"

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <xbt/log.h>

#include <csignal>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace fabricscope::simgrid_kernel {
namespace {

namespace s4u = simgrid::s4u;

/// Puts the next event of our timers and models among SimGrid's own.
class EventModel : public simgrid::kernel::resource::Model {
 public:
  EventModel() : Model("fabricscope") {}
  double next_occurring_event(double /*now*/) override { return limit_s; }
  void update_actions_state(double /*now*/, double delta) override { elapsed_s = delta; }

  double limit_s = 0;
  double elapsed_s = 0;
};

/// SimGrid has one route per pair of hosts. This zone answers with whichever was staged last.
class StagedZone : public simgrid::kernel::routing::NetZoneImpl {
 public:
  explicit StagedZone(const std::string& name) : NetZoneImpl(name) {}
  void get_local_route(const simgrid::kernel::routing::NetPoint* /*src*/,
                       const simgrid::kernel::routing::NetPoint* /*dst*/,
                       simgrid::kernel::routing::Route* route, double* /*latency*/) override {
    for (const s4u::Link* link : staged) route->link_list_.push_back(link->get_impl());
  }

  std::vector<s4u::Link*> staged;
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
    for (const char* setting :
         {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0",
          "surf/precision:1e-12", "maxmin/precision:1e-10"})
      s4u::Engine::set_config(setting);
    root = new StagedZone("fabric");
    hosts = {root->create_host("src", {1})->seal(), root->create_host("dst", {1})->seal()};
    root->seal();
    // A sealed zone takes no more links, so they go to one that is outside the platform.
    link_zone = new StagedZone("links");
    link_zone->set_network_model(root->get_network_model());
    engine->add_model(events);
    // run_until may stop 10 us early. With a vetoed activity, run() makes exactly one step.
    engine->track_vetoed_activities(&vetoed);
    sigaction(SIGINT, &interrupt, nullptr);
    sigaction(SIGSEGV, &crash, nullptr);
  }

  std::unique_ptr<s4u::Engine> engine;
  StagedZone* root;
  StagedZone* link_zone;
  std::pair<s4u::Host*, s4u::Host*> hosts;
  std::size_t link_count = 0;
  std::shared_ptr<EventModel> events = std::make_shared<EventModel>();
  std::set<s4u::Activity*> vetoed{nullptr};
};

/// Never destroyed: SimGrid allows one engine per process, for good.
Kernel& kernel() {
  static auto* const instance = new Kernel;
  return *instance;
}

}  // namespace

double step(double limit_s) {
  EventModel& events = *kernel().events;
  events.limit_s = limit_s;
  events.elapsed_s = 0;
  kernel().engine->run();
  return events.elapsed_s;
}

s4u::Link* create_link(double bytes_per_second) {
  const std::string name = std::to_string(kernel().link_count++);
  return kernel().link_zone->create_link(name, {bytes_per_second})->seal();
}

std::pair<s4u::Host*, s4u::Host*> stage_route(std::span<s4u::Link* const> links) {
  kernel().root->staged.assign(links.begin(), links.end());
  return kernel().hosts;
}

simgrid::kernel::resource::Model& network_model() {
  // Model is the only base of NetworkModel, whose header is not installed.
  return *reinterpret_cast<simgrid::kernel::resource::Model*>(
      kernel().root->get_network_model().get());
}

}  // namespace fabricscope::simgrid_kernel
