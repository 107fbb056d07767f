#include "analysis/rewiring/carry_over.h"

#include <algorithm>
#include <map>

#include "analysis/rewiring/changes.h"
#include "model/probing/blame.h"

namespace fabricscope {
namespace {

/// Twice the rounds within which every endpoint is traced.
constexpr std::size_t doubtful_round_count = 16;

/// The nodes whose flows a change may have moved. Above a leaf, those are the leaf's alone.
std::vector<bool> nodes_near_changes(const Topology& from, const Topology& to) {
  std::vector<bool> is_near(to.node_count());
  for (const WiringChange& change : wiring_changes(from, to))
    for (const std::string& name : change.links) {
      const Topology& holder = to.find_link(name) ? to : from;
      const Link& link = holder.link(holder.link_named(name));
      const int lower = std::min(holder.node(link.a).layer, holder.node(link.b).layer);
      for (const NodeId end : {link.a, link.b})
        if (const auto node = to.find_node(holder.node(end).name);
            node && (lower > 1 || holder.node(end).layer == lower))
          is_near[*node] = true;
    }
  return is_near;
}

template <typename Holds>
bool has_arc(const PlannedProbe& probe, const Holds& holds) {
  return std::ranges::any_of(probe.path, holds) || std::ranges::any_of(probe.reply_path, holds);
}

bool bears_out(const Topology& topology, const PlannedProbe& probe, const Finding& finding) {
  return has_arc(probe, [&](ArcId arc) { return blames(finding, topology, arc); });
}

}  // namespace

std::optional<PlannedProbe> carry_over(PlannedProbe probe, const Topology& from,
                                       const Topology& to) {
  for (Path* path : {&probe.path, &probe.reply_path})
    for (ArcId& arc : *path) {
      const auto link = to.find_link(from.link(link_of(arc)).name);
      const auto tail = to.find_node(from.node(from.tail(arc)).name);
      if (!link || !tail) return std::nullopt;
      arc = to.arc_from(*tail, *link);
    }
  probe.src = to.tail(probe.path.front());
  probe.dst = to.head(probe.path.back());
  return probe;
}

StoredRounds carry_over(StoredRounds stored, const std::shared_ptr<const Topology>& to,
                        std::span<const Finding> findings) {
  const std::shared_ptr<const Topology> from = std::exchange(stored.plan.topology, to);
  if (stored.rounds.empty()) return stored;
  const std::vector<bool> is_near = nodes_near_changes(*from, *to);
  const std::size_t first_doubtful =
      stored.rounds.size() - std::min(stored.rounds.size(), doubtful_round_count);
  const std::uint32_t doubtful_round = stored.rounds[first_doubtful].round;
  std::vector<const Finding*> lasting;
  for (const Finding& finding : findings)
    if (finding.last_round >= doubtful_round) lasting.push_back(&finding);

  std::map<ProbeId, bool> is_doubtful;
  for (PlannedProbe& earlier : std::exchange(stored.plan.probes, {})) {
    const std::optional<PlannedProbe> probe = carry_over(std::move(earlier), *from, *to);
    if (!probe) continue;
    stored.plan.probes.push_back(*probe);
    is_doubtful[probe->id] =
        has_arc(*probe,
                [&](ArcId arc) { return is_near[to->head(arc)] || is_near[to->tail(arc)]; }) &&
        std::ranges::none_of(
            lasting, [&](const Finding* finding) { return bears_out(*to, *probe, *finding); });
  }
  for (RoundRecord& record : stored.rounds) {
    record.probes.clear();
    std::erase_if(record.measurements, [&](const Measurement& row) {
      const auto found = is_doubtful.find(row.probe);
      return found == is_doubtful.end() || (found->second && row.round >= doubtful_round &&
                                            row.result.status != ProbeStatus::strayed);
    });
    for (CounterRecord& row : std::exchange(record.counters, {})) {
      const auto node = to->find_node(from->node(row.endpoint).name);
      // What a moved endpoint's port counted was of its old cable.
      if (!node || (is_near[*node] && to->is_endpoint(*node))) continue;
      row.endpoint = *node;
      record.counters.push_back(std::move(row));
    }
  }
  stored.rounds.front().probes = stored.plan.probes;
  return stored;
}

}  // namespace fabricscope
