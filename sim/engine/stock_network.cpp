#include "sim/engine/stock_network.h"

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/version.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "model/basics/error.h"
#include "sim/engine/simgrid_kernel.h"

static_assert(SIMGRID_VERSION_MAJOR == 3 && SIMGRID_VERSION_MINOR == 32,
              "the declarations below are those of SimGrid 3.32");

namespace simgrid::kernel::lmm {

/// SimGrid exports its solver but does not install the header. No public call gives a transfer a
/// weight other than 1 on a link, so a weighted network puts constraints in the solver itself.
class System {
 public:
  Constraint* constraint_new(resource::Resource* resource, double bound);
  void update_constraint_bound(Constraint* constraint, double bound);
  void expand(Constraint* constraint, Variable* variable, double weight, bool force_creation);
};

}  // namespace simgrid::kernel::lmm

namespace fabricscope {
namespace {

simgrid::kernel::lmm::System& stock_solver() {
  return *simgrid_kernel::network_model().get_maxmin_system();
}

/// A link that never limits anything, since a route must not be empty.
simgrid::s4u::Link* wide_link() {
  static simgrid::s4u::Link* const link = simgrid_kernel::create_link(1e24)->set_sharing_policy(
      simgrid::s4u::Link::SharingPolicy::FATPIPE);
  return link;
}

}  // namespace

struct StockNetwork::Parts {
  struct Transfer {
    simgrid::s4u::CommPtr comm;
    simgrid::kernel::resource::Action* action = nullptr;
  };

  /// SimGrid's signals cannot be disconnected, so one handler serves the network in use.
  static Parts*& current() {
    static Parts* parts = [] {
      simgrid::s4u::Activity::on_completion_cb([](const simgrid::s4u::Activity& activity) {
        if (current() != nullptr) current()->complete(activity);
      });
      return nullptr;
    }();
    return parts;
  }

  void complete(const simgrid::s4u::Activity& activity) {
    const auto found = ids.find(&activity);
    if (found == ids.end()) return;
    finished.push_back(found->second);
    retire(found->second);
  }

  /// Dropping a CommPtr that SimGrid still works on crashes, so it is kept for one more step.
  void retire(std::uint32_t id) {
    ids.erase(transfers[id].comm.get());
    retired.push_back(std::exchange(transfers[id], {}).comm);
  }

  /// Links are made on first use: most of a large fabric may stay idle.
  simgrid::s4u::Link& link(std::uint32_t id) {
    if (links[id] == nullptr) links[id] = simgrid_kernel::create_link(bandwidths[id]);
    return *links[id];
  }

  simgrid::kernel::lmm::Constraint* constraint(std::uint32_t id) {
    if (constraints[id] == nullptr)
      constraints[id] = stock_solver().constraint_new(nullptr, bandwidths[id]);
    return constraints[id];
  }

  bool is_weighted = false;
  std::vector<double> bandwidths;
  std::vector<simgrid::kernel::lmm::Constraint*> constraints;
  std::vector<simgrid::s4u::Link*> links;
  std::vector<Transfer> transfers;
  std::unordered_map<const simgrid::s4u::Activity*, std::uint32_t> ids;
  std::vector<simgrid::s4u::CommPtr> retired;
  std::vector<std::uint32_t> finished;
};

StockNetwork::StockNetwork(bool is_weighted) : parts_(std::make_unique<Parts>()) {
  parts_->is_weighted = is_weighted;
}

StockNetwork::~StockNetwork() {
  if (Parts::current() != parts_.get()) return;
  for (std::uint32_t id = 0; id < parts_->transfers.size(); ++id)
    if (parts_->transfers[id].comm) cancel(id);
  simgrid_kernel::step(0);
  Parts::current() = nullptr;
}

std::uint32_t StockNetwork::add_link(double bytes_per_second) {
  parts_->bandwidths.push_back(bytes_per_second);
  parts_->links.push_back(nullptr);
  parts_->constraints.push_back(nullptr);
  return static_cast<std::uint32_t>(parts_->links.size() - 1);
}

void StockNetwork::set_bandwidth(std::uint32_t link, double bytes_per_second) {
  if (parts_->is_weighted)
    stock_solver().update_constraint_bound(parts_->constraint(link), bytes_per_second);
  else
    parts_->link(link).set_bandwidth(bytes_per_second);
}

void StockNetwork::start(std::uint32_t id, std::span<const Hop> route, double size_bytes) {
  Parts*& current = Parts::current();
  FABRICSCOPE_CHECK(current == nullptr || current == parts_.get() || current->ids.empty());
  current = parts_.get();

  // A transfer has room for as many constraints as its route has links, repeated ones too.
  std::vector<simgrid::s4u::Link*> links(parts_->is_weighted ? route.size() + 1 : 0, wide_link());
  for (const Hop& hop : route) {
    FABRICSCOPE_CHECK(parts_->is_weighted || hop.weight == 1);
    if (!parts_->is_weighted) links.push_back(&parts_->link(hop.link));
  }
  const auto [from, to] = simgrid_kernel::stage_route(links);
  simgrid::s4u::CommPtr comm = simgrid::s4u::Comm::sendto_async(from, to, 1);
  auto& action = simgrid_kernel::network_model().get_started_action_set()->back();
  // A payload is a whole number of bytes, and the rate is capped for good at the slowest link's.
  action.set_cost(size_bytes);
  action.set_remains(size_bytes);
  action.set_bound(-1);
  if (parts_->is_weighted)
    for (const Hop& hop : route)
      stock_solver().expand(parts_->constraint(hop.link), action.get_variable(), hop.weight, false);
  if (id >= parts_->transfers.size()) parts_->transfers.resize(id + 1);
  parts_->ids[comm.get()] = id;
  parts_->transfers[id] = {std::move(comm), &action};
}

void StockNetwork::cancel(std::uint32_t id) {
  // A cancelled transfer would keep its share until after the next step.
  parts_->transfers[id].action->suspend();
  parts_->retire(id);
  parts_->retired.back()->cancel();
}

double StockNetwork::remaining_bytes(std::uint32_t id) const {
  return parts_->transfers[id].action->get_remains();
}

double StockNetwork::bytes_per_second(std::uint32_t id) const {
  // Rates are solved only on the way to the next event.
  simgrid_kernel::network_model().next_occurring_event(simgrid::s4u::Engine::get_clock());
  return parts_->transfers[id].action->get_rate();
}

std::vector<std::uint32_t> StockNetwork::take_finished() {
  parts_->retired.clear();
  std::sort(parts_->finished.begin(), parts_->finished.end());
  return std::exchange(parts_->finished, {});
}

}  // namespace fabricscope
