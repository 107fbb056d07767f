#include "sim/sharing/routes/spray_graph.h"

#include <bit>

#include "model/error.h"

namespace fabricscope::sharing {
namespace {

constexpr SprayGraph::VertexId unvisited = UINT32_MAX;

}  // namespace

SprayGraph::SprayGraph(Fabric fabric, PlaneId plane, std::span<const ArcFacts> facts)
    : fabric_(std::move(fabric)),
      plane_(plane),
      facts_(facts),
      vertex_ids_(fabric_.topology->node_count(), unvisited) {}

void SprayGraph::aim_at(NodeId destination) {
  for (const Vertex& vertex : vertices_) vertex_ids_[vertex.node] = unvisited;
  vertices_.clear();
  slots_.clear();
  amounts_.clear();
  waiting_.clear();
  add_vertex({.node = destination});
}

void SprayGraph::add_vertex(const Vertex& vertex) {
  if (vertices_.size() % 64 == 0) waiting_.push_back(0);
  vertex_ids_[vertex.node] = static_cast<VertexId>(vertices_.size());
  vertices_.push_back(vertex);
  amounts_.push_back(0);
}

bool SprayGraph::begin_visit(NodeId node) {
  fabric_.paths->next_arcs(node, vertices_.front().node, plane_, next_arcs_);
  if (next_arcs_.empty()) return false;
  visits_.push_back({{node, static_cast<std::uint32_t>(slots_.size()),
                      static_cast<std::uint32_t>(next_arcs_.size())}});
  for (const ArcId arc : next_arcs_) slots_.push_back({arc, unvisited});
  return true;
}

std::optional<SprayGraph::VertexId> SprayGraph::vertex_of(NodeId node) {
  if (vertex_ids_[node] == unvisited && !begin_visit(node)) return std::nullopt;
  const Topology& topology = *fabric_.topology;
  while (!visits_.empty()) {
    auto& [vertex, done_count] = visits_.back();
    if (done_count == vertex.slot_count) {
      add_vertex(vertex);
      visits_.pop_back();
      continue;
    }
    Slot& slot = slots_[vertex.first_slot + done_count];
    slot.to = vertex_ids_[topology.head(slot.arc)];
    if (slot.to == unvisited) {
      FABRICSCOPE_CHECK(visits_.size() < vertex_ids_.size() &&
                        begin_visit(topology.head(slot.arc)));
      continue;
    }
    vertex.reach.branch(facts_[slot.arc], vertices_[slot.to].reach);
    if (slot.arc != slots_[vertex.first_slot].arc) vertex.reach.is_single_path = false;
    ++done_count;
  }
  return vertex_ids_[node];
}

void SprayGraph::inject(VertexId id, double amount) {
  amounts_[id] += amount;
  waiting_[id / 64] |= std::uint64_t{1} << id % 64;
}

void SprayGraph::push(ResourceTally& per_arc) {
  for (std::size_t word = waiting_.size(); word-- > 0;) {
    while (waiting_[word] != 0) {
      const int bit = 63 - std::countl_zero(waiting_[word]);
      waiting_[word] ^= std::uint64_t{1} << bit;
      const auto id = static_cast<VertexId>(word * 64 + bit);
      const double part = amounts_[id] / std::max(vertices_[id].slot_count, 1U);
      amounts_[id] = 0;
      for (const Slot& slot : slots(id)) {
        per_arc.add(slot.arc, part);
        inject(slot.to, part);
      }
    }
  }
}

}  // namespace fabricscope::sharing
