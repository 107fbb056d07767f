#include "analysis/diagnosis/causes/queue_verdicts.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "analysis/diagnosis/causes/reconcile.h"
#include "model/basics/quantile.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

bool is_queue(const Verdict& verdict) {
  return !verdict.is_pause_source &&
         (verdict.kind == FindingKind::congestion || verdict.kind == FindingKind::pfc);
}

/// Those that it names, or all those of its node.
std::vector<LinkId> links_at(const Topology& topology, const Verdict& verdict) {
  std::vector<LinkId> links = verdict.links;
  if (verdict.node)
    for (const ArcId arc : topology.arcs_from(*verdict.node)) links.push_back(link_of(arc));
  return links;
}

}  // namespace

void merge_roots(const Context& context, std::vector<Verdict> roots,
                 std::vector<Verdict>& verdicts) {
  const Topology& topology = *context.topology;
  std::erase_if(roots, [&](const Verdict& root) {
    return std::ranges::any_of(verdicts, [&](const Verdict& other) {
      const bool is_fault =
          family_of(other) == Symptom::loss || (other.kind == FindingKind::slow_link &&
                                                (other.is_counted || other.first + 1 < root.first));
      return is_fault && other.is_current && is_sure(context, other) && share_place(other, root);
    });
  });
  for (const Verdict& root : roots)
    for (Verdict& verdict : verdicts)
      if (verdict.node && topology.forwards(*verdict.node) && touches(topology, verdict, root))
        verdict.is_pause_source = false;
  merge_counted(context, std::move(roots), verdicts);
}

std::vector<LinkId> fold_into_pause_sources(const Context& context, const PauseRoots& pauses,
                                            std::vector<Verdict>& verdicts) {
  const Tuning::Shape& shape = context.tuning.shape;
  const auto is_caused_by = [&](const Verdict& source, const Verdict& verdict) {
    if (family_of(verdict) != Symptom::delay || verdict.is_pause_source) return false;
    const bool is_storm = source.kind == FindingKind::pfc;
    const bool is_later = verdict.first + 1 >= source.first;
    const auto is_at = [&](bool (PauseRoots::*holds)(LinkId) const) {
      return std::ranges::any_of(links_at(*context.topology, verdict),
                                 [&](LinkId link) { return (pauses.*holds)(link); });
    };
    if (is_queue(verdict))
      return is_storm ? is_later || verdict.kind == FindingKind::pfc
                      : is_later && is_at(&PauseRoots::holds_up);
    // A full buffer is as steady as a long cable, and a pause as sudden as a busy host. Sprayed
    // probes may take many rounds to show one, unless their baselines have always held it.
    const bool is_in_time = verdict.first <= source.first + shape.relief_rounds ||
                            (verdict.chance < 1 && source.first > 1);
    return !verdict.is_counted && is_later && is_in_time &&
           verdict.extra_delay_ns.value_or(0) < shape.full_buffer_ns &&
           is_at(&PauseRoots::may_hold_queue);
  };
  std::vector<bool> is_folded(verdicts.size());
  for (Verdict& source : verdicts) {
    std::size_t count = 0;
    for (std::size_t at = 0; source.is_pause_source && at < verdicts.size(); ++at) {
      if (!is_caused_by(source, verdicts[at])) continue;
      is_folded[at] = true;
      ++count;
    }
    if (count > 0)
      source.evidence.push_back(
          fmt::format("its pauses spread: packets wait at {}", count_of(count, "other place")));
  }
  std::vector<LinkId> links;
  std::vector<Verdict> kept;
  for (std::size_t at = 0; at < verdicts.size(); ++at) {
    if (is_folded[at])
      std::ranges::copy(links_at(*context.topology, verdicts[at]), std::back_inserter(links));
    else
      kept.push_back(std::move(verdicts[at]));
  }
  verdicts = std::move(kept);
  return links;
}

void QueueSieve::sift(Tick now, std::vector<Verdict>& verdicts) {
  const Tuning::Shape& shape = context_.tuning.shape;
  const auto add_links = [&](const Verdict& verdict, std::vector<LinkId>& links) {
    std::ranges::copy(links_at(*context_.topology, verdict), std::back_inserter(links));
  };
  queued_.clear();
  ordinary_.clear();
  std::vector<double> waits_ns;
  for (const Verdict& verdict : verdicts) {
    if (!is_queue(verdict) || !verdict.is_plausible) continue;
    waits_ns.push_back(verdict.extra_rtt_ns);
    add_links(verdict, queued_);
  }
  std::erase_if(verdicts, std::mem_fn(&Verdict::is_unclear));
  for (Verdict& verdict : verdicts)
    if (waits_ns.size() > 1 && is_queue(verdict)) verdict.certainty *= shape.among_queues_certainty;
  if (waits_ns.size() > shape.queue_limit) {
    last_busy_ = now;
    usual_ns_ = median(waits_ns);
  }
  if (last_busy_ && now <= *last_busy_ + shape.busy_rounds)
    std::erase_if(verdicts, [&](const Verdict& verdict) {
      if (!is_queue(verdict) || verdict.extra_rtt_ns > shape.outstanding_queue * usual_ns_)
        return false;
      if (verdict.is_plausible) add_links(verdict, ordinary_);
      return true;
    });
  sort_unique(queued_);
  sort_unique(ordinary_);
}

}  // namespace fabricscope::diagnosing
