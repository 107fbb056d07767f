#include "sim/faults/fault_kind.h"

#include <algorithm>

#include "model/basics/error.h"
#include "sim/faults/fault.h"

namespace fabricscope {
namespace {

constexpr double hour_ms = 3.6e6;

constexpr FaultKey loss_key{"loss_rate", 0, 1, {}, true};
constexpr FaultKey delay_key{"extra_delay_ns", 0, 1e10, {}, true};
constexpr FaultKey rate_key{"rate_fraction", 0.001, 0.999, 0.1, true};
constexpr FaultKey tuples_key{"flow_fraction", 0, 1, 0.5, true};
constexpr FaultKey pause_key{"pause_fraction", 0, 0.999, 0.9, true};
constexpr FaultKey flows_key{"flow_count", 2, 1024, 4, true};
/// The fallback of these three stands for "not given".
constexpr FaultKey burst_key{"burst_ms", 0.001, hour_ms, 0};
constexpr FaultKey down_key{"down_ms", 1, hour_ms, 0};
constexpr FaultKey up_key{"up_ms", 1, hour_ms, 0};

/// Shorter bursts than this share of a round fall between probe packets like independent losses.
constexpr int most_bursts_per_round = 10'000;

std::optional<Rhythm> bursts_of(const Fault& fault) {
  const Duration burst = fault.milliseconds(burst_key);
  const double share = fault.value(loss_key);
  if (burst < fault.round / most_bursts_per_round || share == 0 || share == 1) return std::nullopt;
  constexpr double longest_ns = 8e15;
  return Rhythm{burst, from_ns(std::min(to_ns(burst) * (1 - share) / share, longest_ns)), true};
}

std::optional<Rhythm> flaps_of(const Fault& fault) {
  const auto time = [&](const FaultKey& key) {
    return fault.value(key) > 0 ? fault.milliseconds(key) : fault.round;
  };
  return Rhythm{time(down_key), time(up_key)};
}

template <typename Condition>
void take_down(const Fault& /*fault*/, Condition& condition) {
  condition.down = true;
}

template <typename Condition>
void swallow_tuples(const Fault& fault, Condition& condition) {
  condition.swallowed_fraction = either(condition.swallowed_fraction, fault.value(tuples_key));
}

template <typename Condition>
void pause_senders(const Fault& fault, Condition& condition) {
  condition.pause_fraction = either(condition.pause_fraction, fault.value(pause_key));
}

void corrupt_frames(const Fault& fault, ArcCondition& arc) {
  arc.loss_rate = either(arc.loss_rate, bursts_of(fault) ? 1 : fault.value(loss_key));
}

void delay_frames(const Fault& fault, ArcCondition& arc) {
  arc.extra_delay_ns += fault.value(delay_key);
}

void lower_rate(const Fault& fault, ArcCondition& arc) {
  arc.rate_fraction *= fault.value(rate_key);
}

void send_cross_flows(const Fault& fault, ArcCondition& arc) {
  arc.cross_flow_count += static_cast<std::uint32_t>(fault.value(flows_key));
}

void drop_in_transit(const Fault& fault, NodeCondition& node) {
  node.transit_loss_rate = either(node.transit_loss_rate, fault.value(loss_key));
}

void drop_on_arrival(const Fault& fault, NodeCondition& node) {
  node.receive_loss_rate = either(node.receive_loss_rate, fault.value(loss_key));
}

void slow_host_down(const Fault& fault, NodeCondition& node) {
  node.host_wait_ns += fault.value(delay_key);
}

void stop_agent(const Fault& /*fault*/, NodeCondition& node) { node.agent_down = true; }

using Cause = FindingKind;
using OnLink = FaultKind::LinkEffect;
using OnNode = FaultKind::NodeEffect;

}  // namespace

// docs/faults.md says what each means.
std::span<const FaultKind> fault_kinds() {
  static const std::vector<FaultKind> kinds{
      {.name = "link_down", .keys = {reconvergence_key}, .on_link = OnLink{Cause::down, take_down}},
      {.name = "link_flap",
       .keys = {down_key, up_key, reconvergence_key},
       .on_link = OnLink{Cause::flap, take_down},
       .rhythm = flaps_of},
      {.name = "link_loss",
       .keys = {loss_key, burst_key},
       .on_link = OnLink{Cause::loss, corrupt_frames},
       .rhythm = bursts_of},
      {.name = "link_delay",
       .keys = {delay_key},
       .on_link = OnLink{Cause::slow_link, delay_frames}},
      {.name = "link_degrade", .keys = {rate_key}, .on_link = OnLink{Cause::slow_link, lower_rate}},
      {.name = "switch_down",
       .keys = {reconvergence_key},
       .on_node = OnNode{NodeRole::forwarding, Cause::switch_fault, take_down}},
      {.name = "switch_loss",
       .keys = {loss_key},
       .on_node = OnNode{NodeRole::forwarding, Cause::switch_fault, drop_in_transit}},
      {.name = "blackhole",
       .keys = {tuples_key},
       .on_link = OnLink{Cause::loss, swallow_tuples},
       .on_node = OnNode{NodeRole::forwarding, Cause::switch_fault, swallow_tuples}},
      {.name = "endpoint_loss",
       .keys = {loss_key},
       .on_node = OnNode{NodeRole::endpoint, Cause::endpoint, drop_on_arrival}},
      {.name = "congestion",
       .keys = {flows_key},
       .on_link = OnLink{Cause::congestion, send_cross_flows}},
      {.name = "pfc_storm",
       .keys = {pause_key},
       .on_link = OnLink{Cause::pfc, pause_senders},
       .on_node = OnNode{NodeRole::any, Cause::pfc, pause_senders},
       .is_drawn_on_nodes = true},
      {.name = "host_slow",
       .keys = {delay_key},
       .on_node = OnNode{NodeRole::endpoint, Cause::slow_host, slow_host_down},
       .is_host_event = true},
      {.name = "agent_restart",
       .on_node = OnNode{NodeRole::endpoint, Cause::agent_down, stop_agent},
       .is_host_event = true,
       .lasts_one_round = true},
  };
  return kinds;
}

const FaultKind& fault_kind(std::string_view name) {
  const auto found = std::ranges::find(fault_kinds(), name, &FaultKind::name);
  FABRICSCOPE_CHECK(found != fault_kinds().end());
  return *found;
}

const FaultKey* FaultKind::severity_key() const {
  const auto found = std::ranges::find_if(keys, &FaultKey::is_severity);
  return found == keys.end() ? nullptr : &*found;
}

}  // namespace fabricscope
