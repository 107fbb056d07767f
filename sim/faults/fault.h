#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// docs/faults.md says what each does. The last two are events that no link is to blame for.
enum class FaultKind {
  link_down,
  link_flap,
  link_loss,
  link_delay,
  link_degrade,
  switch_down,
  switch_loss,
  blackhole,
  endpoint_loss,
  congestion,
  pfc_storm,
  host_slow,
  agent_restart,
};

/// In the order of FaultKind.
std::span<const std::string_view> fault_kind_names();
std::string_view name_of(FaultKind kind);
bool takes_links_down(FaultKind kind);
/// Where a kind can be put. Blackholes and pause storms can be in either place.
bool sits_on_link(FaultKind kind);
bool sits_on_node(FaultKind kind);
/// Whether its node must be one that forwards, or must be an endpoint.
bool hits_forwarding(FaultKind kind);
bool hits_endpoint(FaultKind kind);

/// Something that goes wrong for a while. Each kind reads only the fields that name it.
struct Fault {
  FaultKind kind = FaultKind::link_loss;
  /// Exactly one of these is set.
  std::optional<LinkId> link;
  std::optional<NodeId> node;
  /// Only packets that leave this end of the link are hit.
  std::optional<NodeId> direction_from;

  std::uint32_t from_round = 0;
  /// The first round without the fault. Absent: never, but an agent is back after one round.
  std::optional<std::uint32_t> until_round;
  /// How long after the start of from_round it begins.
  std::chrono::nanoseconds offset{};

  /// link_loss, switch_loss, endpoint_loss.
  double loss_rate = 0;
  /// link_loss: if positive, all is lost in bursts of this length, for loss_rate of the time.
  std::chrono::nanoseconds burst{};
  /// link_delay: added to each packet. host_slow: the mean of an exponential wait.
  Duration extra_delay{};
  /// link_degrade: the share of its rate that the link keeps.
  double rate_fraction = 0.1;
  /// blackhole: the share of 5-tuples that vanish.
  double flow_fraction = 0.5;
  /// pfc_storm: the share of the time that the sender is paused.
  double pause_fraction = 0.9;
  /// congestion: the line-rate flows sent across each direction.
  std::uint32_t flow_count = 4;
  /// link_flap: the length of each outage and of each recovery. Absent: one round.
  std::optional<std::chrono::nanoseconds> down_time;
  std::optional<std::chrono::nanoseconds> up_time;
  /// link_down, link_flap, switch_down: how long routes take to follow each change.
  std::chrono::nanoseconds reconvergence = std::chrono::milliseconds(500);
};

/// The first round without the fault, if there is one.
std::optional<std::uint32_t> end_round(const Fault& fault);

/// The link directions that a fault sits on: those of its link, or those into its node.
std::vector<ArcId> arcs_of(const Fault& fault, const Topology& topology);

}  // namespace fabricscope
