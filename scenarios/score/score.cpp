#include "scenarios/score/score.h"

#include <algorithm>
#include <set>

namespace fabricscope {
namespace {

/// A link or a node that a finding names.
struct Blame {
  const Finding& finding;
  const std::string& name;
  bool is_node;
};

/// Both rounds are included.
bool overlaps(const Finding& finding, std::uint32_t first_round, std::uint32_t last_round) {
  return (finding.open || finding.last_round >= first_round) && finding.first_round <= last_round;
}

/// A finding may begin in the round after a fault's last, while routes still converge.
bool overlap_in_time(const Finding& finding, const TrueFault& fault) {
  return overlaps(finding, fault.from_round, fault.until_round.value_or(UINT32_MAX));
}

/// `A--B` and `B--A` name one link.
bool is_same_link(const std::string& one, const std::string& other) {
  for (auto at = one.find("--"); at != std::string::npos; at = one.find("--", at + 1))
    if (one.substr(at + 2) + "--" + one.substr(0, at) == other) return true;
  return one == other;
}

bool holds_link(const std::vector<std::string>& links, const std::string& link) {
  return std::ranges::any_of(links, [&](const auto& held) { return is_same_link(held, link); });
}

bool names_fault(const Blame& blame, const TrueFault& fault) {
  const bool is_place = blame.is_node ? blame.name == fault.node
                                      : is_same_link(blame.name, fault.link) ||
                                            holds_link(fault.paused_links, blame.name);
  const FindingKind kind = blame.finding.kind;
  const bool blames_host = kind == FindingKind::slow_host || kind == FindingKind::agent_down;
  return is_place && overlap_in_time(blame.finding, fault) && (blames_host || !fault.is_event);
}

void credit(const Finding& finding, FaultOutcome& outcome) {
  const auto group_size =
      static_cast<std::uint32_t>(std::max(finding.links.size(), 1 + finding.other_nodes.size()));
  outcome.group_size = outcome.found ? std::min(outcome.group_size, group_size) : group_size;
  outcome.found = true;
  outcome.right_cause =
      outcome.right_cause || std::ranges::count(outcome.fault.causes, finding.kind) > 0;
  if (finding.detected_round >= outcome.fault.from_round)
    outcome.rounds_to_detect = std::min(outcome.rounds_to_detect.value_or(UINT32_MAX),
                                        finding.detected_round - outcome.fault.from_round + 1);
}

/// Congestion that was really there in the finding's rounds is no false alarm, although no fault
/// asked for it.
bool is_true_congestion(const Blame& blame, const Truth& truth) {
  const Finding& finding = blame.finding;
  const auto is_meant = [&](const TrueCongestion& spell) {
    return overlaps(finding, spell.from_round, spell.until_round.value_or(UINT32_MAX) - 1) &&
           (blame.is_node ? std::ranges::count(spell.ends, blame.name) > 0
                          : is_same_link(spell.link, blame.name));
  };
  return (finding.kind == FindingKind::congestion || finding.kind == FindingKind::pfc) &&
         std::ranges::any_of(truth.congestion, is_meant);
}

double share_or_one(std::uint32_t part, std::uint32_t whole) {
  return whole == 0 ? 1 : static_cast<double>(part) / whole;
}

}  // namespace

std::uint32_t Score::blame_count() const {
  return right_blame_count + static_cast<std::uint32_t>(false_blames.size());
}

std::uint32_t Score::fault_count() const {
  return static_cast<std::uint32_t>(std::ranges::count_if(
      outcomes, [](const FaultOutcome& outcome) { return !outcome.fault.is_event; }));
}

std::uint32_t Score::found_count() const {
  return static_cast<std::uint32_t>(std::ranges::count_if(
      outcomes,
      [](const FaultOutcome& outcome) { return outcome.found && !outcome.fault.is_event; }));
}

double Score::precision() const { return share_or_one(right_blame_count, blame_count()); }

double Score::recall() const { return share_or_one(found_count(), fault_count()); }

double f1_score(double precision, double recall) {
  return precision + recall == 0 ? 0 : 2 * precision * recall / (precision + recall);
}

Score score_findings(const Truth& truth, std::span<const Finding> findings) {
  Score score;
  for (const TrueFault& fault : truth.faults) score.outcomes.push_back({fault});
  std::set<std::string> right;
  std::set<std::string> wrong;
  const auto judge = [&](const Blame& blame) {
    bool is_explained = is_true_congestion(blame, truth);
    for (FaultOutcome& outcome : score.outcomes) {
      if (!names_fault(blame, outcome.fault)) continue;
      is_explained = true;
      credit(blame.finding, outcome);
      if (!outcome.fault.is_event) right.insert(outcome.fault.link + outcome.fault.node);
    }
    if (!is_explained) wrong.insert(blame.name);
  };
  for (const Finding& finding : findings) {
    for (const std::string& link : finding.links) judge({finding, link, false});
    if (finding.links.empty()) judge({finding, finding.node, true});
    for (const std::string& node : finding.other_nodes) judge({finding, node, true});
  }
  score.right_blame_count = static_cast<std::uint32_t>(right.size());
  score.false_blames.assign(wrong.begin(), wrong.end());
  return score;
}

}  // namespace fabricscope
