#include "analysis/diagnosis/causes/pause_roots.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/sort_unique.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

/// The first reading of a real port only sets its base, so loads may begin with the second.
constexpr Tick first_full_reading = 1;

ArcTraffic traffic_on(const std::map<ArcId, ArcTraffic>& traffic, ArcId arc) {
  const auto found = traffic.find(arc);
  return found == traffic.end() ? ArcTraffic() : found->second;
}

}  // namespace

PauseRoots::Root PauseRoots::root_at(NodeId node, const std::map<ArcId, ArcTraffic>& traffic,
                                     const std::function<bool(LinkId)>& has_no_queue) const {
  const auto arcs = topology_.arcs_from(node);
  const auto gbps_on = [&](ArcId arc) {
    return traffic_on(traffic, arc).fill * topology_.link(link_of(arc)).rate_gbps;
  };
  Root root{node};
  double paused_gbps = 0;
  bool has_counters = topology_.is_endpoint(node);
  for (const ArcId arc : arcs) {
    const ArcTraffic in = traffic_on(traffic, opposite(arc));
    root.paused_count += in.is_paused ? 1 : 0;
    paused_gbps += in.is_paused ? gbps_on(opposite(arc)) : 0;
    has_counters = has_counters || in.is_told_by_head;
  }
  root.may_be_further = std::ranges::any_of(arcs, [&](ArcId arc) {
    return traffic_on(traffic, arc).is_paused ||
           (!has_counters && !topology_.is_endpoint(topology_.head(arc)));
  });
  const bool may_be_storm = topology_.is_endpoint(node) && root.paused_count == arcs.size();
  // A flow at line rate fills a link too. One that was full before the pauses began is their cause
  // only if nothing else can be, and the paused links bring most of its load.
  std::vector<ArcId> long_full;
  for (const ArcId arc : arcs) {
    const ArcTraffic out = traffic_on(traffic, arc);
    if (out.is_paused || out.fill < tuning_.pauses.full_share) continue;
    const Tick since = full_.at(arc).first;
    const bool is_fed = paused_gbps >= tuning_.pauses.fed_share * gbps_on(arc);
    if (since > first_full_reading && since + 1 >= pausing_.at(node).first) {
      if (is_fed || !may_be_storm) root.arcs.push_back(arc);
    } else if (is_fed && !may_be_storm && !root.may_be_further) {
      long_full.push_back(arc);
    }
  }
  // A small buffer hides among the hosts' noise, so probes have no say where all else agrees.
  const bool is_plain = root.arcs.size() == 1 && !root.may_be_further;
  if (root.arcs.empty()) root.arcs = std::move(long_full);
  if (!is_plain) std::erase_if(root.arcs, [&](ArcId arc) { return has_no_queue(link_of(arc)); });
  if (root.arcs.size() > tuning_.shape.queue_limit) root.arcs.clear();
  for (const ArcId arc : root.arcs) root.fill = std::max(root.fill, traffic_on(traffic, arc).fill);
  return root;
}

void PauseRoots::follow_pauses(const std::map<ArcId, ArcTraffic>& traffic) {
  held_.clear();
  std::vector<NodeId> reached;
  for (const Root& root : roots_)
    if (!is_usual(root)) reached.push_back(root.node);
  while (!reached.empty()) {
    const NodeId node = reached.back();
    reached.pop_back();
    if (!is_pausing(node) || !held_.insert(node).second) continue;
    for (const ArcId arc : topology_.arcs_from(node))
      if (traffic_on(traffic, opposite(arc)).is_paused) reached.push_back(topology_.head(arc));
  }
}

void PauseRoots::add_round(Tick now, const std::map<ArcId, ArcTraffic>& traffic,
                           const std::function<bool(LinkId)>& has_no_queue) {
  now_ = now;
  const std::uint32_t gap_rounds = tuning_.counters.longest_gap_rounds;
  std::vector<NodeId> nodes;
  for (const auto& [arc, seen] : traffic) {
    if (seen.fill >= tuning_.pauses.full_share) full_[arc].extend(now, gap_rounds);
    if (seen.is_paused && topology_.forwards(topology_.head(arc)))
      nodes.push_back(topology_.head(arc));
  }
  sort_unique(nodes);
  roots_.clear();
  for (const NodeId node : nodes) {
    pausing_[node].extend(now, gap_rounds);
    if (Root root = root_at(node, traffic, has_no_queue); !root.arcs.empty())
      roots_.push_back(std::move(root));
  }
  std::erase_if(usual_,
                [&](ArcId arc) { return queued_.at(arc).last + tuning_.shape.busy_rounds < now; });
  const auto new_count = static_cast<std::size_t>(
      std::ranges::count_if(roots_, [&](const Root& root) { return !is_usual(root); }));
  // A job has several bottlenecks alike.
  const bool is_a_job =
      new_count > tuning_.shape.queue_limit || (now <= first_full_reading && roots_.size() > 1);
  for (const Root& root : roots_)
    for (const ArcId arc : root.arcs) {
      queued_[arc].extend(now, gap_rounds);
      if (is_a_job) usual_.insert(arc);
    }
  follow_pauses(traffic);
}

bool PauseRoots::is_usual(const Root& root) const {
  return std::ranges::all_of(root.arcs, [&](ArcId arc) { return usual_.contains(arc); });
}

std::vector<Verdict> PauseRoots::verdicts() const {
  std::vector<Verdict> verdicts;
  for (const Root& root : roots_) {
    const Spell& spell = queued_.at(
        std::ranges::max(root.arcs, {}, [&](ArcId arc) { return queued_.at(arc).round_count; }));
    if (is_usual(root) || spell.round_count < tuning_.counters.least_rounds) continue;
    const std::string& name = topology_.node(root.node).name;
    Verdict& verdict = verdicts.emplace_back(counted_verdict(
        Symptom::delay, FindingKind::congestion, spell.first, now_,
        fmt::format("{} fills {:.0f}% of it, and pauses the senders on {}", name,
                    100 * std::min(root.fill, 1.0), count_of(root.paused_count, "link"))));
    for (const ArcId arc : root.arcs) verdict.links.push_back(link_of(arc));
    verdict.is_pause_source = true;
    verdict.certainty =
        root.may_be_further ? tuning_.pauses.doubtful_certainty : tuning_.pauses.certainty;
    if (root.may_be_further)
      verdict.evidence.push_back("another link of " + name +
                                 " is paused or has no counters, so the queue may be further on");
  }
  return verdicts;
}

bool PauseRoots::is_pausing(NodeId node) const {
  const auto spell = pausing_.find(node);
  return spell != pausing_.end() && spell->second.last == now_;
}

bool PauseRoots::may_hold_queue(LinkId link) const {
  return is_pausing(topology_.link(link).a) || is_pausing(topology_.link(link).b);
}

bool PauseRoots::holds_up(LinkId link) const {
  return held_.contains(topology_.link(link).a) || held_.contains(topology_.link(link).b);
}

void PauseRoots::add_notes(std::vector<Note>& notes) const {
  Note note{"bottleneck"};
  for (const Root& root : roots_)
    for (const ArcId arc : root.arcs)
      if (is_usual(root)) note.links.push_back(topology_.link(link_of(arc)).name);
  sort_unique(note.links);
  // The other direction of one may be a finding.
  for (const Verdict& verdict : verdicts())
    for (const LinkId link : verdict.links) std::erase(note.links, topology_.link(link).name);
  note.text = count_of(note.links.size(), "link") +
              " ran full and made senders pause, as the bottlenecks of a job do";
  if (!note.links.empty()) notes.push_back(std::move(note));
}

}  // namespace fabricscope::diagnosing
