#include "analysis/diagnosis/causes/pause_roots.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/sort_unique.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

/// The first reading of a real port only sets its base, so loads may begin with the second.
constexpr Tick first_full_reading = 1;

}  // namespace

PauseRoots::Root PauseRoots::root_at(NodeId node, const std::map<ArcId, ArcTraffic>& traffic,
                                     const std::function<bool(LinkId)>& has_no_queue) const {
  const auto traffic_on = [&](ArcId arc) {
    const auto found = traffic.find(arc);
    return found == traffic.end() ? ArcTraffic() : found->second;
  };
  Root root{node};
  std::vector<ArcId> newly_full;
  for (const ArcId arc : topology_.arcs_from(node)) {
    const ArcTraffic out = traffic_on(arc);
    const bool is_watched = topology_.is_endpoint(node) ||
                            topology_.is_endpoint(topology_.head(arc)) ||
                            watched_.contains(link_of(arc));
    root.paused_count += traffic_on(opposite(arc)).is_paused ? 1 : 0;
    root.may_be_further = root.may_be_further || out.is_paused || !is_watched;
    if (out.is_paused || out.fill < tuning_.pauses.full_share) continue;
    root.arcs.push_back(arc);
    if (const Tick since = full_.at(arc).first;
        since > first_full_reading && since + 1 >= pausing_.at(node).first)
      newly_full.push_back(arc);
  }
  // A flow at line rate fills a link too. Those that were full before the pauses began are the
  // cause only if nothing else can be.
  if (!newly_full.empty() || root.may_be_further) root.arcs = std::move(newly_full);
  // A small buffer hides among the hosts' noise, so probes only decide among rivals.
  if (root.may_be_further || root.arcs.size() > 1)
    std::erase_if(root.arcs, [&](ArcId arc) { return has_no_queue(link_of(arc)); });
  if (root.arcs.size() > tuning_.shape.queue_limit) root.arcs.clear();
  for (const ArcId arc : root.arcs) root.fill = std::max(root.fill, traffic_on(arc).fill);
  return root;
}

void PauseRoots::add_round(Tick now, const std::map<ArcId, ArcTraffic>& traffic,
                           const std::function<bool(LinkId)>& has_no_queue) {
  now_ = now;
  const std::uint32_t gap_rounds = tuning_.counters.longest_gap_rounds;
  std::vector<NodeId> nodes;
  for (const auto& [arc, seen] : traffic) {
    if (seen.fill > 0) watched_.insert(link_of(arc));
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

bool PauseRoots::may_hold_queue(LinkId link) const {
  return std::ranges::any_of(std::array{topology_.link(link).a, topology_.link(link).b},
                             [&](NodeId end) {
                               const auto spell = pausing_.find(end);
                               return spell != pausing_.end() && spell->second.last == now_;
                             });
}

void PauseRoots::add_notes(std::vector<Note>& notes) const {
  Note note{"bottleneck"};
  for (const Root& root : roots_)
    for (const ArcId arc : root.arcs)
      if (is_usual(root)) note.links.push_back(topology_.link(link_of(arc)).name);
  sort_unique(note.links);
  for (const Verdict& verdict : verdicts())
    for (const LinkId link : verdict.links) std::erase(note.links, topology_.link(link).name);
  note.text = count_of(note.links.size(), "link") +
              " ran full and made senders pause, as the bottlenecks of a job do";
  if (!note.links.empty()) notes.push_back(std::move(note));
}

}  // namespace fabricscope::diagnosing
