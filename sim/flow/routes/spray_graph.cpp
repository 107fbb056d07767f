#include "sim/flow/routes/spray_graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/basics/error.h"
#include "model/routing/router.h"

namespace fabricscope::sharing {

SprayGraph::SprayGraph(Fabric fabric, PlaneId plane, std::span<const ArcFacts> facts,
                       bool summarises)
    : fabric_(std::move(fabric)),
      plane_(plane),
      facts_(facts),
      summarises_(summarises),
      vertex_ids_(fabric_.place_count(), unvisited) {}

std::optional<NodeId> SprayGraph::gateway_of(NodeId endpoint) const {
  const Topology& topology = *fabric_.topology;
  if (topology.data().routing.kind != Routing().kind) return std::nullopt;
  std::optional<NodeId> gateway;
  for (const ArcId arc : topology.arcs_from(endpoint)) {
    if (topology.plane(arc) != plane_) continue;
    const NodeId neighbour = topology.head(arc);
    if (topology.is_endpoint(neighbour) || (gateway && gateway != neighbour)) return std::nullopt;
    gateway = neighbour;
  }
  return gateway;
}

/// Keeps the graph where the new destination hangs on the gateway just as the old one does.
bool SprayGraph::swap_last_hop(NodeId destination, ResourceTally& per_arc) {
  if (!gateway_ || vertices_.size() < 2 || gateway_of(destination) != gateway_) return false;
  fabric_.paths->next_arcs(*gateway_, destination, plane_, next_arcs_);
  const auto is_alike = [&](ArcId arc, const Slot& old) {
    return facts_[arc].kind == facts_[old.arc].kind && facts_[arc].marks == facts_[old.arc].marks;
  };
  if (!std::ranges::equal(next_arcs_, slots(1), is_alike)) return false;
  push_last_hop(per_arc);
  for (std::size_t i = 0; i < next_arcs_.size(); ++i)
    slots_[vertices_[1].first_slot + i].arc = next_arcs_[i];
  vertex_ids_[std::exchange(vertices_.front().place, destination)] = unvisited;
  vertex_ids_[destination] = 0;
  return true;
}

/// All take one hop at a time, so that the processor can work on many at once.
void SprayGraph::push_hashed(ResourceTally& per_arc) {
  while (!walkers_.empty()) {
    std::size_t kept_count = 0;
    for (const Walker walker : walkers_) {
      const Vertex& vertex = vertices_[walker.at];
      const Slot slot =
          slots_[vertex.first_slot + Router::slot_of(walker.hash, vertex.place, vertex.slot_count)];
      per_arc.add(slot.arc, walker.amount);
      walkers_[kept_count] = {walker.hash, walker.amount, slot.to};
      kept_count += slot.to != 0 ? 1 : 0;
    }
    walkers_.resize(kept_count);
  }
}

void SprayGraph::push_last_hop(ResourceTally& per_arc) {
  push_hashed(per_arc);
  if (gateway_ && injected_ > 0)
    for (const Slot& slot : slots(1)) per_arc.add(slot.arc, injected_ / vertices_[1].slot_count);
  injected_ = 0;
}

void SprayGraph::aim_at(NodeId destination, ResourceTally& per_arc) {
  if (swap_last_hop(destination, per_arc)) return;
  push(per_arc);
  gateway_ = gateway_of(destination);
  for (const Vertex& vertex : vertices_) vertex_ids_[vertex.place] = unvisited;
  vertices_.clear();
  slots_.clear();
  amounts_.clear();
  waiting_.clear();
  add_vertex({.place = destination});
}

void SprayGraph::add_vertex(const Vertex& vertex) {
  if (vertices_.size() % 64 == 0) waiting_.push_back(0);
  vertex_ids_[vertex.place] = static_cast<VertexId>(vertices_.size());
  vertices_.push_back(vertex);
  amounts_.push_back(0);
}

bool SprayGraph::begin_visit(Place place) {
  fabric_.paths->next_arcs(place, vertices_.front().place, plane_, next_arcs_);
  if (next_arcs_.empty()) return false;
  visits_.push_back({{place, static_cast<std::uint32_t>(slots_.size()),
                      static_cast<std::uint32_t>(next_arcs_.size())}});
  for (const ArcId arc : next_arcs_) slots_.push_back({arc, unvisited});
  return true;
}

std::optional<SprayGraph::VertexId> SprayGraph::explore(NodeId node) {
  if (!begin_visit(node)) return std::nullopt;
  while (!visits_.empty()) {
    auto& [vertex, done_count] = visits_.back();
    if (done_count == vertex.slot_count) {
      add_vertex(vertex);
      visits_.pop_back();
      continue;
    }
    Slot& slot = slots_[vertex.first_slot + done_count];
    slot.to = vertex_ids_[fabric_.place_after(slot.arc)];
    if (slot.to == unvisited) {
      FABRICSCOPE_CHECK(visits_.size() < vertex_ids_.size() &&
                        begin_visit(fabric_.place_after(slot.arc)));
      continue;
    }
    ++done_count;
    if (!summarises_) continue;
    vertex.ways.branch(facts_[slot.arc], vertices_[slot.to].ways);
    if (slot.arc != slots_[vertex.first_slot].arc) vertex.ways.is_single_path = false;
  }
  return vertex_ids_[node];
}

void SprayGraph::inject(VertexId id, double amount) {
  injected_ += amount;
  hold(id, amount);
}

inline void SprayGraph::hold(VertexId id, double amount) {
  amounts_[id] += amount;
  waiting_[id / 64] |= std::uint64_t{1} << id % 64;
}

void SprayGraph::push(ResourceTally& per_arc) {
  push_last_hop(per_arc);
  for (std::size_t word = waiting_.size(); word-- > 0;) {
    while (waiting_[word] != 0) {
      const int bit = 63 - std::countl_zero(waiting_[word]);
      waiting_[word] ^= std::uint64_t{1} << bit;
      const auto id = static_cast<VertexId>(word * 64 + bit);
      const double part = amounts_[id] / std::max(vertices_[id].slot_count, 1U);
      amounts_[id] = 0;
      if (gateway_ && id == 1) continue;
      for (const Slot& slot : slots(id)) {
        per_arc.add(slot.arc, part);
        hold(slot.to, part);
      }
    }
  }
}

}  // namespace fabricscope::sharing
