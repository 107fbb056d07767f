#include "model/routing/shortest_paths.h"

#include <algorithm>
#include <unordered_map>

#include "model/basics/sort_unique.h"
#include "model/routing/relay_graph.h"

namespace fabricscope {
namespace {

constexpr std::size_t distance_cache_bytes = std::size_t{256} << 20;

std::vector<bool> link_mask(const Topology& topology, std::span<const LinkId> links) {
  std::vector<bool> mask(topology.link_count());
  for (const LinkId link : links) mask[link] = true;
  return mask;
}

class ShortestPaths final : public PathSpace {
 public:
  ShortestPaths(std::shared_ptr<const Topology> topology, std::span<const LinkId> failed)
      : topology_(std::move(topology)),
        failed_(link_mask(*topology_, failed)),
        relays_(*topology_, failed_) {
    onward_.reserve(topology_->arc_count());
    for (NodeId node = 0; node < topology_->node_count(); ++node)
      for (const ArcId arc : topology_->arcs_from(node)) onward_.push_back(relays_.head(arc));
  }

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    arcs.clear();
    if (at == dst) return;
    for (const ArcId arc : topology_->arcs_from(dst))
      if (topology_->head(arc) == at && usable(arc, plane)) arcs.push_back(opposite(arc));
    if (!arcs.empty()) return;

    add_arcs_to_last_switch(at, dst, plane, arcs);
    if (!arcs.empty()) return;

    const RelayGraph::Distances& distances = distances_to(dst, plane);
    const auto leaving = topology_->arcs_from(at);
    const auto heads = std::span(onward_).subspan(leaving.data() - topology_->arcs_from(0).data());
    arcs.resize(leaving.size());
    int fewest = RelayGraph::unreached - 1;
    std::size_t count = 0;
    for (std::size_t place = 0; place < leaving.size(); ++place) {
      const int hops = distances.at(heads[place]);
      if (hops < fewest) count = 0;
      fewest = std::min(fewest, hops);
      arcs[count] = leaving[place];
      count += hops == fewest ? 1 : 0;
    }
    arcs.resize(count);
  }

  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override {
    return shortest_paths(topology_, failed);
  }

  bool routes_by_last_switch() const override { return true; }

 private:
  bool usable(ArcId arc, PlaneId plane) const {
    return topology_->plane(arc) == plane && !failed_[link_of(arc)];
  }

  /// A spine has far more links to search than the one leaf that an endpoint hangs from.
  void add_arcs_to_last_switch(NodeId at, NodeId dst, PlaneId plane,
                               std::vector<ArcId>& arcs) const {
    const auto own = topology_->arcs_from(dst);
    if (own.size() != 1 || !usable(own[0], plane)) return;
    const NodeId last = topology_->head(own[0]);
    if (!topology_->forwards(last) ||
        2 * topology_->arcs_from(last).size() > topology_->arcs_from(at).size())
      return;
    for (const ArcId arc : topology_->arcs_from(last))
      if (topology_->head(arc) == at && usable(arc, plane)) arcs.push_back(opposite(arc));
  }

  const RelayGraph::Distances& distances_to(NodeId dst, PlaneId plane) const {
    const std::uint64_t target = std::uint64_t{dst} << 32 | plane;
    if (last_ != nullptr && last_target_ == target) return *last_;

    origins_.clear();
    for (const ArcId arc : topology_->arcs_from(dst)) {
      const auto origin = relays_.head(topology_->forwards(dst) ? opposite(arc) : arc);
      if (usable(arc, plane) && origin != RelayGraph::no_vertex) origins_.push_back(origin);
    }
    sort_unique(origins_);

    // The endpoints below one switch share that switch's distances.
    const std::uint64_t key = origins_.size() == 1 ? 1ULL << 63 | origins_.front() : target;
    if (cached_bytes_ > distance_cache_bytes) {
      cache_.clear();
      cached_bytes_ = 0;
    }
    auto found = cache_.find(key);
    if (found == cache_.end()) {
      found = cache_.emplace(key, relays_.distances_from(origins_)).first;
      cached_bytes_ += found->second.hops.size() * sizeof(std::uint16_t);
    }
    last_target_ = target;
    return *(last_ = &found->second);
  }

  std::shared_ptr<const Topology> topology_;
  std::vector<bool> failed_;
  RelayGraph relays_;
  /// The vertex that each arc leads to, in the order of Topology::arcs_from.
  std::vector<RelayGraph::Vertex> onward_;
  mutable std::unordered_map<std::uint64_t, RelayGraph::Distances> cache_;
  mutable std::size_t cached_bytes_ = 0;
  mutable std::vector<RelayGraph::Vertex> origins_;
  mutable std::uint64_t last_target_ = 0;
  mutable const RelayGraph::Distances* last_ = nullptr;
};

}  // namespace

std::shared_ptr<const PathSpace> shortest_paths(std::shared_ptr<const Topology> topology,
                                                std::span<const LinkId> failed) {
  return std::make_shared<ShortestPaths>(std::move(topology), failed);
}

}  // namespace fabricscope
