#include "topologies/metrics/reach.h"

#include <algorithm>
#include <bitset>
#include <map>

#include "model/basics/log.h"
#include "topologies/routing/product_graph.h"

namespace fabricscope {
namespace {

/// One bit for each source of a batch.
constexpr std::size_t reach_batch_size = 256;
using SourceSet = std::bitset<reach_batch_size>;

/// Breadth-first search from many endpoints at once, on a vertex for each node in each plane.
class BatchSearch {
 public:
  explicit BatchSearch(const Topology& topology) : topology_(topology) {
    std::vector<std::uint32_t> tail_vertex(topology.arc_count());
    for (NodeId id = 0; id < topology.node_count(); ++id) {
      const auto planes = topology.planes_of(id);
      first_vertex_.push_back(static_cast<std::uint32_t>(vertices_.size()));
      for (const ArcId arc : topology.arcs_from(id)) {
        const auto found = std::lower_bound(planes.begin(), planes.end(), topology.plane(arc));
        tail_vertex[arc] = first_vertex_[id] + static_cast<std::uint32_t>(found - planes.begin());
      }
      vertices_.resize(vertices_.size() + planes.size(),
                       {id, topology.is_endpoint(id), topology.forwards(id)});
    }
    first_vertex_.push_back(static_cast<std::uint32_t>(vertices_.size()));
    for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
      vertices_[tail_vertex[arc]].neighbours.push_back(tail_vertex[opposite(arc)]);
  }

  /// Endpoints that do not forward and have the same neighbours are equally far from all others,
  /// so one stands for them all. Returns those that stand for a class, by the size of the class.
  std::map<std::uint32_t, std::vector<NodeId>> representatives() const {
    std::map<std::vector<std::uint32_t>, std::vector<NodeId>> twins;
    std::map<std::uint32_t, std::vector<NodeId>> by_size;
    for (const NodeId id : topology_.endpoints()) {
      std::vector<std::uint32_t> key;
      for (auto vertex = first_vertex_[id]; vertex < first_vertex_[id + 1]; ++vertex)
        for (const std::uint32_t next : vertices_[vertex].neighbours) key.push_back(next);
      (topology_.forwards(id) ? by_size[1] : twins[key]).push_back(id);
    }
    for (const auto& [key, members] : twins)
      by_size[static_cast<std::uint32_t>(members.size())].push_back(members.front());
    return by_size;
  }

  double step_count() const { return static_cast<double>(step_count_); }

  /// Counts ordered pairs.
  Reach from(std::span<const NodeId> sources) {
    seen_.assign(vertices_.size(), {});
    arriving_.assign(vertices_.size(), {});
    reached_.assign(topology_.node_count(), {});
    step_count_ += 2 * vertices_.size() + topology_.node_count();
    for (std::size_t bit = 0; bit < sources.size(); ++bit) {
      const NodeId id = sources[bit];
      reached_[id].set(bit);
      for (auto vertex = first_vertex_[id]; vertex < first_vertex_[id + 1]; ++vertex)
        frontier_.emplace_back(vertex, seen_[vertex].set(bit));
    }
    Reach reach;
    for (std::uint32_t hops = 1; !frontier_.empty(); ++hops)
      if (advance()) reach.diameter = hops;
    for (const NodeId id : topology_.endpoints())
      reach.unreachable_pair_count += sources.size() - reached_[id].count();
    return reach;
  }

 private:
  struct Vertex {
    NodeId node;
    bool is_endpoint;
    bool forwards;
    std::vector<std::uint32_t> neighbours;
  };

  /// Returns whether some source met an endpoint for the first time.
  bool advance() {
    std::vector<std::uint32_t> touched;
    for (const auto& [vertex, sources] : frontier_) {
      step_count_ += vertices_[vertex].neighbours.size();
      for (const std::uint32_t next : vertices_[vertex].neighbours) {
        if (arriving_[next].none()) touched.push_back(next);
        arriving_[next] |= sources;
      }
    }
    frontier_.clear();
    bool met = false;
    for (const std::uint32_t id : touched) {
      const SourceSet fresh = arriving_[id] & ~seen_[id];
      arriving_[id].reset();
      if (fresh.none()) continue;
      seen_[id] |= fresh;
      const Vertex& vertex = vertices_[id];
      if (vertex.forwards) frontier_.emplace_back(id, fresh);
      if (!vertex.is_endpoint) continue;
      met = met || (fresh & ~reached_[vertex.node]).any();
      reached_[vertex.node] |= fresh;
    }
    return met;
  }

  const Topology& topology_;
  std::vector<std::uint32_t> first_vertex_;
  std::vector<Vertex> vertices_;
  std::vector<std::pair<std::uint32_t, SourceSet>> frontier_;
  std::vector<SourceSet> seen_;
  std::vector<SourceSet> arriving_;
  /// By node: in any plane.
  std::vector<SourceSet> reached_;
  std::uint64_t step_count_ = 0;
};

/// A factor that is neither a line nor a ring is searched from each of its endpoints.
double diameter_step_count(const routing::ProductGraph& product) {
  double count = 0;
  for (const routing::Factor& factor : product.factors)
    if (factor.shape == routing::Factor::Shape::other)
      for (const auto& edges : factor.edges)
        count += static_cast<double>(edges.size()) * factor.endpoint_count;
  return count;
}

}  // namespace

Reach measure_reach(const Topology& topology, double max_step_count) {
  Reach reach;
  if (const auto product = routing::find_product(topology);
      product && !product->has_scale_up && diameter_step_count(*product) <= max_step_count) {
    for (const routing::Factor& factor : product->factors) reach.diameter += factor.diameter();
    return reach;
  }
  BatchSearch search(topology);
  const auto classes = search.representatives();
  std::vector<std::pair<std::uint32_t, std::span<const NodeId>>> batches;
  for (const auto& [class_size, sources] : classes)
    for (std::size_t first = 0; first < sources.size(); first += reach_batch_size)
      batches.emplace_back(
          class_size,
          std::span(sources).subspan(first, std::min(reach_batch_size, sources.size() - first)));
  for (std::size_t done = 0; done < batches.size() && reach.exact;) {
    const auto [class_size, sources] = batches[done++];
    const Reach part = search.from(sources);
    reach.diameter = std::max(reach.diameter, part.diameter);
    reach.unreachable_pair_count += class_size * part.unreachable_pair_count;
    reach.exact =
        done == batches.size() || search.step_count() / static_cast<double>(done) <=
                                      max_step_count / static_cast<double>(batches.size());
  }
  if (!reach.exact)
    log_warning(
        "the fabric is too large to search from every endpoint, so its diameter and its "
        "unreachable pairs are lower bounds");
  reach.unreachable_pair_count /= 2;
  return reach;
}

}  // namespace fabricscope
