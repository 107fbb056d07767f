#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/basics/units.h"
#include "model/graph/ids.h"

namespace fabricscope {

/// The first six name links, the others a node. `pfc` names the endpoint's link that is paused.
enum class FindingKind {
  loss,
  down,
  flap,
  slow_link,
  congestion,
  pfc,
  switch_fault,
  endpoint,
  slow_host,
  agent_down,
};

/// As written in files, in the order of FindingKind.
inline constexpr std::array<std::string_view, 10> finding_kind_names = {
    "loss", "down",   "flap",     "slow_link", "congestion",
    "pfc",  "switch", "endpoint", "slow_host", "agent_down"};

constexpr std::string_view name_of(FindingKind kind) {
  return finding_kind_names[static_cast<std::size_t>(kind)];
}

/// Where to find one end of a cable.
struct CableEnd {
  std::string node;
  std::string port;
  std::string location;
};

struct Cable {
  std::string link;
  std::string label;
  CableEnd a;
  CableEnd b;
  /// Other links that hold one of the same physical ports.
  std::vector<std::string> shares_ports_with;
  /// As Link::role.
  std::string role;
};

/// What probes showed a fault.
enum class Symptom {
  /// Some packets are lost.
  loss,
  /// A flow loses everything, or its path is no longer routed.
  outage,
  delay,
  /// Large packets take longer than small ones do, or a port reports a lower rate.
  rate,
  /// An agent does not answer.
  silence,
};

/// As written in files, in the order of Symptom.
inline constexpr std::array<std::string_view, 5> symptom_names = {"loss", "outage", "delay", "rate",
                                                                  "silence"};

/// Which of a node's packets are meant: those that it forwards, receives or sends.
inline constexpr std::array<std::string_view, 3> node_part_names = {"transit", "receiver",
                                                                    "sender"};

/// The measurements that a finding's figures and evidence were counted from.
struct Basis {
  Symptom symptom = Symptom::loss;
  std::uint32_t first_round = 0;
  std::uint32_t last_round = 0;
  /// The packets that crossed this link: those that left `node`, or with no node all of them.
  std::string link;
  /// With no link: the packets of this node, and which of `node_part_names`.
  std::string node;
  std::size_t node_part = 0;
};

/// What hangs on the links or the node of an open finding. Other links that are down count as gone.
struct Stakes {
  /// The hosts whose traffic comes up through it.
  std::vector<std::string> hosts;
  /// The node below it that draining it would leave with the least of its upward capacity, and
  /// that share.
  std::string narrowest_node;
  double capacity_left = 1;
  /// The endpoints that draining it would cut off, or that it has.
  std::vector<std::string> cut_off;
  /// A workload's simulated time with this fault, over its time without.
  std::optional<double> slowdown;
};

/// One incident. It holds names, not ids, so that it makes sense without its topology.
struct Finding {
  /// Counts up within a run, and stays while the incident's other members are revised.
  std::uint32_t id = 0;
  FindingKind kind = FindingKind::loss;
  /// One link, or a group that the evidence cannot separate. Empty where `node` is set.
  std::vector<std::string> links;
  std::string node;
  /// The node that the bad direction leaves. Empty for both directions, or where unknown.
  std::string direction_from;
  /// The probability that the fault is real and lies in what the finding names.
  double confidence = 0;
  /// The first and the last round in which the fault showed.
  std::uint32_t first_round = 0;
  std::uint32_t last_round = 0;
  /// The round at whose end the finding was raised.
  std::uint32_t detected_round = 0;
  Instant first_time{};
  Instant last_time{};
  /// False once the incident has cleared.
  bool open = true;
  /// Per crossing of the faulty direction.
  std::optional<double> loss_rate;
  std::optional<double> extra_delay_ns;
  /// One for each of `links`.
  std::vector<Cable> cables;
  /// Of `node`.
  std::string location;
  /// Sentences that say what was seen.
  std::vector<std::string> evidence;
  /// Some of the probes that showed the fault, ascending.
  std::vector<ProbeId> probes;
  /// Nodes that the evidence cannot tell from `node`. Each is as likely as it is. For an agent that
  /// is down, the other silent endpoints of its host.
  std::vector<std::string> other_nodes;
  std::optional<Stakes> stakes;
  /// Absent where ports or agents raised it, and no probes.
  std::optional<Basis> basis;
};

/// Something that is odd, or that limits what was seen, but is no fault.
struct Note {
  /// A word that scripts can match; docs/diagnosis.md lists them.
  std::string kind;
  std::string text;
  std::vector<std::string> links;
  std::vector<std::string> nodes;
};

/// One-way values over the last rounds with their standard errors; absent where undetermined.
struct LinkEstimate {
  std::string name;
  std::optional<double> delay_ns;
  std::optional<double> delay_error_ns;
  /// Of the worse direction.
  std::optional<double> loss_rate;
  std::optional<double> loss_rate_error;
};

/// One standing probe over the last rounds. The times are medians over those rounds.
struct PathSummary {
  ProbeId probe = 0;
  std::string src;
  std::string dst;
  std::optional<double> pass_rate;
  std::optional<double> rtt_p50_ns;
  std::optional<double> rtt_p99_ns;
};

struct Diagnosis {
  /// Every incident of the run, once, by id.
  std::vector<Finding> findings;
  /// In the order of the topology's links.
  std::vector<LinkEstimate> links;
  std::vector<PathSummary> paths;
  /// All requests and replies.
  std::uint64_t packet_count = 0;
  std::uint32_t round_count = 0;
  /// The estimated mean loss rate of a healthy link direction.
  std::optional<double> background_loss_rate;
  /// Links on which a fault could go unseen now. The notes say why.
  std::vector<std::string> unwatched;
  std::vector<Note> notes;
};

}  // namespace fabricscope
