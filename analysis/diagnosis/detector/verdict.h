#pragma once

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
  std::vector<LinkId> links;
  std::optional<NodeId> direction_from;
  /// That there is a fault, and that it lies in what the verdict names.
  double existence = 0;
  double confidence = 0;
  /// For a group that one link leads clearly, that link's probability.
  std::optional<double> leader_confidence;

  /// Of its first and its last hit.
  Tick first = 0;
  Tick last = 0;
  /// False for a fault that has ended.
  bool is_current = true;
  /// Too much was seen for a hiccup. Otherwise it may still be the best guess at the end of a run.
  bool is_confirmed = true;
  bool is_plausible = true;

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

  /// Ascending: the probes that failed, and their endpoints.
  std::vector<ProbeId> probes;
  std::vector<NodeId> endpoints;
  std::vector<std::string> evidence;
};

/// One verdict for each cause that is not negligible, still without its kind and its evidence.
std::vector<Verdict> verdicts_of(Symptom symptom, const Sites& sites, const Evidence& evidence,
                                 std::span<const Cause> causes);

/// Whether two verdicts name the same node or have a link in common.
bool share_place(const Verdict& a, const Verdict& b);
/// Whether at least half of `part`'s probes are among those of `whole`.
bool covers_probes(const Verdict& whole, const Verdict& part);

}  // namespace fabricscope::diagnosing
