#include "analysis/discovery/matching/wiring_graph.h"

#include <algorithm>
#include <map>

#include "model/basics/random.h"

namespace fabricscope::discovery {

WiringGraph::WiringGraph(const Topology& topology, std::span<const std::uint32_t> link_colours)
    : wires(topology.node_count()) {
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    colours.push_back(topology.is_endpoint(id) ? 0 : 1);
    std::map<std::pair<NodeId, std::uint32_t>, std::uint32_t> counts;
    for (const ArcId arc : topology.arcs_from(id))
      ++counts[{topology.head(arc), link_colours[link_of(arc)]}];
    for (const auto& [key, count] : counts) wires[id].push_back({key.first, key.second, count});
  }
}

std::vector<std::uint64_t> WiringGraph::fingerprints(int distance) const {
  std::vector<std::uint64_t> hashes = colours;
  for (int round = 0; round < distance; ++round) {
    const std::vector<std::uint64_t> last = hashes;
    for (NodeId id = 0; id < size(); ++id) {
      hashes[id] = mix(last[id], 0);
      for (const Wire& wire : wires[id]) hashes[id] += mix(last[wire.to], wire.colour + 1);
    }
  }
  return hashes;
}

std::vector<NodeId> WiringGraph::twins() const {
  std::map<std::vector<std::uint64_t>, NodeId> firsts;
  std::vector<NodeId> result;
  for (NodeId id = 0; id < size(); ++id) {
    std::vector<std::uint64_t> key{colours[id]};
    for (const Wire& wire : wires[id])
      key.insert(key.end(), {wire.to, pair_key(wire.colour, wire.count)});
    result.push_back(firsts.try_emplace(std::move(key), id).first->second);
  }
  return result;
}

std::vector<std::uint32_t> plane_ranks(const Topology& topology) {
  std::map<PlaneId, std::uint32_t> ranks;
  for (const Link& link : topology.data().links) ranks[link.plane];
  std::uint32_t next = 0;
  for (auto& [plane, rank] : ranks) rank = next++;
  std::vector<std::uint32_t> result;
  result.reserve(topology.link_count());
  for (const Link& link : topology.data().links) result.push_back(ranks[link.plane]);
  return result;
}

std::pair<std::vector<std::uint32_t>, std::vector<std::uint32_t>> plane_colours(
    const Topology& found, const Topology& expected) {
  std::pair colours(plane_ranks(found), plane_ranks(expected));
  if (colours.second.empty() ||
      std::ranges::max(colours.first) != std::ranges::max(colours.second)) {
    std::ranges::fill(colours.first, 0);
    std::ranges::fill(colours.second, 0);
  }
  return colours;
}

}  // namespace fabricscope::discovery
