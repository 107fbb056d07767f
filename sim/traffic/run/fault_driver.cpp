#include "sim/traffic/run/fault_driver.h"

#include <algorithm>

namespace fabricscope::traffic {
namespace {

/// Enough for routes to converge at the default delay on a link that flaps every 2 ms.
constexpr std::size_t most_idle_flap_events = 4096;

bool flaps_for_good(const TimedFault& timed) {
  return timed.fault.kind == FaultKind::link_flap && !timed.end;
}

}  // namespace

FaultDriver::FaultDriver(Engine& engine, Agenda& agenda, FlowNetwork& network, Fabric fabric,
                         std::span<const TimedFault> faults)
    : engine_(engine),
      agenda_(agenda),
      network_(network),
      fabric_(std::move(fabric)),
      faults_(faults),
      state_(*fabric_.topology, 0),
      avoided_(failed_from_start(faults, *fabric_.topology)) {
  if (!avoided_.empty()) network_.set_routes(fabric_.paths->without(avoided_));
  for (std::size_t id = 0; id < faults.size(); ++id)
    schedule(faults[id].start, false, [this, id] { begin(id); });
}

bool FaultDriver::may_bring_relief() const {
  return finite_event_count_ > 0 || idle_flap_count_ < most_idle_flap_events;
}

void FaultDriver::schedule(Duration time, bool is_endless, Engine::Callback callback) {
  finite_event_count_ += is_endless ? 0 : 1;
  agenda_.at(time, [this, is_endless, callback = std::move(callback)] {
    is_endless ? ++idle_flap_count_ : --finite_event_count_;
    callback();
  });
}

void FaultDriver::begin(std::size_t id) {
  const TimedFault& timed = faults_[id];
  const Fault& fault = timed.fault;
  state_.begin(id, fault);
  apply(id);
  if (fault.kind == FaultKind::congestion)
    for (const ArcId arc : arcs_of(fault, *fabric_.topology))
      for (std::uint32_t i = 0; i < fault.flow_count; ++i)
        congesting_.emplace(id, network_.start_endless(Path{arc}));

  Duration recovery = timed.end.value_or(Duration::max());
  if (fault.down_time && fault.up_time) {
    const Duration again = engine_.now() + *fault.down_time + *fault.up_time;
    if (again < std::min(recovery, Duration::max() / 2))
      schedule(again, flaps_for_good(timed), [this, id] { begin(id); });
    recovery = std::min(recovery, engine_.now() + *fault.down_time);
  }
  if (recovery != Duration::max())
    schedule(recovery, flaps_for_good(timed), [this, id] { end(id); });
}

void FaultDriver::end(std::size_t id) {
  state_.end(id);
  apply(id);
  for (auto [flow, last] = congesting_.equal_range(id); flow != last; ++flow)
    network_.stop(flow->second);
  congesting_.erase(id);
}

void FaultDriver::apply(std::size_t id) {
  const Topology& topology = *fabric_.topology;
  const Fault& fault = faults_[id].fault;
  for (const ArcId hit : arcs_of(fault, topology)) {
    for (const ArcId arc : {hit, opposite(hit)}) {
      const ArcCondition& link = state_.arc(arc);
      const NodeCondition& node = state_.node(topology.head(arc));
      const double lost = either(either(link.loss_rate, link.pause_fraction),
                                 either(node.transit_loss_rate, node.receive_loss_rate));
      const double kept = link.down ? 0 : link.rate_fraction * std::max(0.0, 1 - lost);
      network_.set_capacity(arc, topology.link(link_of(arc)).rate_gbps * (kept < 1e-12 ? 0 : kept));
      network_.set_extra_delay(arc, from_ns(link.extra_delay_ns));
    }
  }
  if (takes_links_down(fault.kind) && engine_.now() > Duration::zero()) reconverge(id);
}

void FaultDriver::reconverge(std::size_t id) {
  schedule(engine_.now() + faults_[id].fault.reconvergence, flaps_for_good(faults_[id]),
           [this, change = ++change_count_, failed = state_.failed_links()] {
             if (change < converged_count_) return;
             converged_count_ = change;
             if (failed == avoided_) return;
             avoided_ = failed;
             network_.set_routes(failed.empty() ? fabric_.paths : fabric_.paths->without(failed));
           });
}

}  // namespace fabricscope::traffic
