#include "analysis/diagnosis/detector/outage_edges.h"

#include <algorithm>

#include "model/basics/sort_unique.h"

namespace fabricscope::diagnosing {

void OutageEdges::add_round(Tick now, std::span<const Verdict> outages) {
  while (!outages_.empty() && outages_.front().tick + max_window_rounds < now) outages_.pop_front();
  std::vector<LinkId> links;
  for (const Verdict& outage : outages) {
    if (outage.is_patchy || !outage.is_confirmed ||
        outage.existence < tuning_.incidents.opening_existence)
      continue;
    links.insert(links.end(), outage.links.begin(), outage.links.end());
    if (outage.node)
      for (const ArcId arc : sites_.topology().arcs_from(*outage.node))
        links.push_back(link_of(arc));
  }
  sort_unique(links);
  if (!links.empty()) outages_.push_back({now, std::move(links)});
}

bool OutageEdges::is_at_edge(const Hit& hit, bool is_certain) const {
  return std::ranges::any_of(outages_, [&](const Outage& outage) {
    const auto is_out = [&](const Crossing& crossing) {
      return !sites_.is_node(crossing.site) && (!is_certain || crossing.is_certain()) &&
             std::ranges::binary_search(outage.links, sites_.link(crossing.site));
    };
    return outage.tick + 1 >= hit.tick && outage.tick <= hit.tick + 1 &&
           std::ranges::any_of(hit.crossings, is_out);
  });
}

bool OutageEdges::explain(const Evidence& evidence, const Cause& cause) const {
  std::uint64_t at_edges = 0;
  std::uint64_t elsewhere = 0;
  for (const std::uint32_t index : cause.hits) {
    const Hit& hit = evidence.hits()[index];
    (is_at_edge(hit, false) ? at_edges : elsewhere) += hit.failures;
  }
  return at_edges > 0 && elsewhere < tuning_.loss.confirming_count;
}

}  // namespace fabricscope::diagnosing
