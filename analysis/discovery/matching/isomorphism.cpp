#include "analysis/discovery/matching/isomorphism.h"

#include <bliss/graph.hh>

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <utility>

namespace fabricscope::discovery {
namespace {

/// Numbers the vertex colours of both graphs alike, as bliss needs small integers.
class Palette {
 public:
  unsigned of_nodes(std::uint64_t colour, std::size_t count) { return number({0, colour, count}); }
  unsigned of_wire(const Wire& wire) { return number({1, wire.colour, wire.count}); }

 private:
  using Key = std::tuple<int, std::uint64_t, std::size_t>;
  unsigned number(const Key& key) {
    return numbers_.try_emplace(key, static_cast<unsigned>(numbers_.size())).first->second;
  }
  std::map<Key, unsigned> numbers_;
};

struct CanonicalForm {
  std::unique_ptr<bliss::Graph> graph;
  /// By vertex of the graph: the nodes that it stands for.
  std::vector<std::vector<NodeId>> nodes;
};

// Twins, such as the NICs of a leaf, become one vertex: searching their orders is what would cost
// the time. Bliss has no edge colours, so any but the plainest wire gets a vertex in its middle.
CanonicalForm canonical_form(const WiringGraph& wiring, Palette& palette) {
  const std::vector<NodeId> twins = wiring.twins();
  std::vector<std::vector<NodeId>> members;
  std::vector<unsigned> vertices(wiring.size());
  for (NodeId id = 0; id < wiring.size(); ++id) {
    vertices[id] = twins[id] == id ? static_cast<unsigned>(members.size()) : vertices[twins[id]];
    if (twins[id] == id) members.emplace_back();
    members[vertices[id]].push_back(id);
  }
  bliss::Graph graph;
  for (const auto& nodes : members)
    graph.add_vertex(palette.of_nodes(wiring.colours[nodes.front()], nodes.size()));
  for (const auto& nodes : members) {
    for (const Wire& wire : wiring.wires[nodes.front()]) {
      if (twins[wire.to] != wire.to || wire.to < nodes.front()) continue;
      unsigned last = vertices[nodes.front()];
      if (wire.colour != 0 || wire.count != 1) {
        const unsigned middle = graph.add_vertex(palette.of_wire(wire));
        graph.add_edge(std::exchange(last, middle), middle);
      }
      graph.add_edge(last, vertices[wire.to]);
    }
  }
  // With it, bliss 0.73 leaks memory where the graph has no symmetry.
  graph.set_component_recursion(false);
  bliss::Stats statistics;
  const unsigned* const labels = graph.canonical_form(statistics, nullptr, nullptr);
  CanonicalForm form{std::unique_ptr<bliss::Graph>(graph.permute(labels))};
  form.nodes.resize(graph.get_nof_vertices());
  for (std::size_t vertex = 0; vertex < members.size(); ++vertex)
    form.nodes[labels[vertex]] = std::move(members[vertex]);
  return form;
}

std::vector<std::uint64_t> sorted_fingerprints(const WiringGraph& graph) {
  std::vector<std::uint64_t> hashes = graph.fingerprints(2);
  std::ranges::sort(hashes);
  return hashes;
}

}  // namespace

std::optional<NodeMap> find_isomorphism(const WiringGraph& from, const WiringGraph& to) {
  if (sorted_fingerprints(from) != sorted_fingerprints(to)) return std::nullopt;
  Palette palette;
  const CanonicalForm source = canonical_form(from, palette);
  const CanonicalForm target = canonical_form(to, palette);
  if (source.graph->cmp(*target.graph) != 0) return std::nullopt;
  NodeMap map(from.size());
  for (std::size_t vertex = 0; vertex < source.nodes.size(); ++vertex)
    for (std::size_t i = 0; i < source.nodes[vertex].size(); ++i)
      map[source.nodes[vertex][i]] = target.nodes[vertex][i];
  return map;
}

}  // namespace fabricscope::discovery
