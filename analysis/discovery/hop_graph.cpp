#include "analysis/discovery/hop_graph.h"

#include <tuple>

#include "model/basics/random.h"

namespace fabricscope::discovery {

HopGraph::HopGraph(const Survey& survey, const NodePartition& nodes) {
  std::unordered_map<std::uint64_t, std::uint32_t> numbers;
  std::vector<SeenArc> seen;
  // Most addresses are those of one port, and so always follow the same node.
  std::vector<std::uint32_t> last_numbers(survey.alias_count(), none);
  const auto flows = survey.flows();
  for (std::uint32_t index = 0; index < flows.size(); ++index) {
    for (std::uint32_t position = 0; position < flows[index].hop_count; ++position) {
      const Alias tail = nodes.node_of(survey.before(flows[index], position));
      const Alias address = survey.hops(flows[index])[position];
      arc_at_hop_.push_back(none);
      if (tail == none || address == none || tail == nodes.node_of(address)) continue;
      std::uint32_t& number = last_numbers[address];
      if (number == none || seen[number].tail != tail) {
        const auto [entry, is_new] = numbers.try_emplace(pair_key(tail, address), seen.size());
        if (is_new) seen.push_back({tail, nodes.node_of(address), address});
        number = entry->second;
      }
      arc_at_hop_.back() = number;
      SeenArc& arc = seen[number];
      ++arc.flow_count;
      if (position >= arc.position) continue;
      arc.flow = index;
      arc.position = position;
    }
  }
  arcs_ = std::move(seen);
  std::ranges::sort(arcs_, {},
                    [](const SeenArc& arc) { return std::tie(arc.tail, arc.head, arc.address); });
  std::vector<std::uint32_t> places(arcs_.size());
  for (std::uint32_t place = 0; place < arcs_.size(); ++place)
    places[numbers[pair_key(arcs_[place].tail, arcs_[place].address)]] = place;
  for (std::uint32_t& arc : arc_at_hop_)
    if (arc != none) arc = places[arc];
}

std::span<const SeenArc> HopGraph::from(Alias tail) const {
  return {std::ranges::lower_bound(arcs_, tail, {}, &SeenArc::tail),
          std::ranges::upper_bound(arcs_, tail, {}, &SeenArc::tail)};
}

std::span<const SeenArc> HopGraph::between(Alias tail, Alias head) const {
  const auto arcs = from(tail);
  return {std::ranges::lower_bound(arcs, head, {}, &SeenArc::head),
          std::ranges::upper_bound(arcs, head, {}, &SeenArc::head)};
}

bool parallel_arcs_ignore_ports(const Survey& survey, const HopGraph& graph) {
  // Two real cables would pass this by chance once in a million times.
  constexpr std::size_t telling_repeat_count = 20;
  std::unordered_map<std::uint64_t, std::uint32_t> taken;
  std::size_t repeat_count = 0;
  for (const TracedFlow& flow : survey.flows()) {
    const std::uint32_t index = graph.arc_at(flow, flow.hop_count - 1);
    if (index == none) continue;
    const SeenArc& arc = graph.arcs()[index];
    if (graph.between(arc.tail, arc.head).size() < 2) continue;
    const auto key = mix(pair_key(flow.src, flow.dst), pair_key(arc.tail, arc.head));
    const auto [entry, is_new] = taken.try_emplace(key, index);
    // A trace cut short by silence ends at a hop that does vary.
    if (is_new || graph.between(flow.dst, arc.head).empty()) continue;
    if (entry->second != index) return false;
    ++repeat_count;
  }
  return repeat_count >= telling_repeat_count;
}

}  // namespace fabricscope::discovery
