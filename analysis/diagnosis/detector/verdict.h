#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diagnosis/detector/detector.h"
#include "model/probing/diagnosis.h"

namespace fabricscope::diagnosing {

/// What one round's evidence says about one fault.
struct Verdict {
  Symptom symptom = Symptom::loss;
  FindingKind kind = FindingKind::loss;
  /// Either a node, or links with the likeliest first.
  std::optional<NodeId> node;
  /// Nodes that it may be instead of `node`, the likeliest first.
  std::vector<NodeId> other_nodes;
  std::vector<LinkId> links;
  std::optional<NodeId> direction_from;
  /// That there is a fault, and that it lies in what the verdict names.
  double existence = 0;
  double confidence = 0;
  /// That its kind is the right one, if so.
  double certainty = 1;
  /// For a group that one link leads clearly, that link's probability.
  std::optional<double> leader_confidence;

  /// Of its first and its last hit.
  Tick first = 0;
  Tick last = 0;
  /// Of an outage: the last in which packets may have got across.
  std::optional<Tick> last_passed;
  /// False for a fault that has ended.
  bool is_current = true;
  /// Too much was seen for a hiccup. Otherwise it may still be the best guess at the end of a run.
  bool is_confirmed = true;
  bool is_plausible = true;

  /// Where and when probes were counted. Absent where none were.
  struct Counted {
    SiteId site = 0;
    Tick first = 0;
    Tick last = 0;
  };
  std::optional<Counted> basis;
  /// What crossed it, and what failed: packets for loss, and otherwise probes.
  double trials = 0;
  double failures = 0;
  std::uint32_t no_route_count = 0;
  /// It strikes some trains and spares others.
  bool is_patchy = false;
  std::optional<double> loss_rate;
  /// Medians over the slow probes: per crossing, per probe, and from P50 to P99.
  std::optional<double> extra_delay_ns;
  double extra_rtt_ns = 0;
  double extra_tail_ns = 0;
  /// The last, with the part that all probes have.
  double tail_ns = 0;
  /// From the fastest packet to P50, where that is measured: beyond the usual, and the usual.
  std::optional<double> extra_lag_ns;
  double usual_lag_ns = 0;
  std::vector<float> p90_rises_ns;
  /// As Hit::is_steady_step, of most of its probes.
  bool is_steady_step = false;
  /// Its probes have been slow for as long as they have been measured.
  bool was_always_slow = false;
  /// The chance that a packet of its probes crosses it on one way.
  double chance = 1;
  /// Nearly all that failed was of sprayed probes.
  bool is_from_sprays = false;
  /// A port's own counters or rate show it.
  bool is_counted = false;
  /// Under this load the times cannot tell a queue from a slower link.
  bool is_unclear = false;
  /// It sends pauses that nothing sent to it accounts for.
  bool is_pause_source = false;

  /// Ascending: the probes that failed, and their endpoints.
  std::vector<ProbeId> probes;
  std::vector<NodeId> endpoints;
  std::vector<std::string> evidence;
};

/// One verdict for each cause that is not negligible, still without its kind and its evidence.
std::vector<Verdict> verdicts_of(Symptom symptom, const Context& context, const Evidence& evidence,
                                 std::span<const Cause> causes);

/// What ports say is not in doubt. The verdict has no place yet.
Verdict counted_verdict(Symptom symptom, FindingKind kind, Tick first, Tick last,
                        std::string evidence);

/// Gives a verdict the group that holds nearly all of these probabilities, and its confidence.
void name_links(const Context& context, const std::map<LinkId, double>& links, Verdict& verdict);

/// Whether its fault is likely enough to open an incident.
bool is_sure(const Context& context, const Verdict& verdict);
/// Lost packets and lost flows are degrees of one trouble, and so are delay and a lower rate.
Symptom family_of(const Verdict& verdict);
/// Whether one verdict names a node at an end of a link of the other.
bool touches(const Topology& topology, const Verdict& at_node, const Verdict& at_links);
/// Whether two verdicts name the same node or have a link in common.
bool share_place(const Verdict& a, const Verdict& b);
/// Whether at least half of `part`'s probes are among those of `whole`.
bool covers_probes(const Verdict& whole, const Verdict& part);

}  // namespace fabricscope::diagnosing
