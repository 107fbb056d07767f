#include "model/routing/shortest_paths.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "model/basics/sort_unique.h"
#include "model/routing/relay_graph.h"

namespace fabricscope {
namespace {

constexpr std::size_t distance_cache_bytes = std::size_t{256} << 20;
/// The choice among this many links is worth keeping, and fits in a mask.
constexpr std::size_t least_kept_degree = 16;
constexpr std::size_t most_kept_degree = 64;
constexpr std::uint32_t no_mask = UINT32_MAX;

std::vector<bool> link_mask(const Topology& topology, std::span<const LinkId> links) {
  std::vector<bool> mask(topology.link_count());
  for (const LinkId link : links) mask[link] = true;
  return mask;
}

/// Visits the places of the vertices that are nearest, if any is reached.
template <typename Visit>
void for_each_nearest(std::span<const RelayGraph::Vertex> vertices,
                      const RelayGraph::Distances& distances, const Visit& visit) {
  std::uint16_t fewest = RelayGraph::unreached - 1;
  for (const RelayGraph::Vertex vertex : vertices) fewest = std::min(fewest, distances.at(vertex));
  for (std::size_t place = 0; place < vertices.size(); ++place)
    if (distances.at(vertices[place]) == fewest) visit(place);
}

class ShortestPaths final : public PathSpace {
 public:
  ShortestPaths(std::shared_ptr<const Topology> topology, std::span<const LinkId> failed)
      : topology_(std::move(topology)),
        failed_(link_mask(*topology_, failed)),
        relays_(*topology_, failed_),
        aims_(topology_->node_count()) {
    onward_.reserve(topology_->arc_count());
    for (NodeId node = 0; node < topology_->node_count(); ++node) {
      const auto arcs = topology_->arcs_from(node);
      for (const ArcId arc : arcs) onward_.push_back(relays_.head(arc));
      const bool is_kept = arcs.size() >= least_kept_degree && arcs.size() <= most_kept_degree;
      mask_places_.push_back(is_kept ? mask_count_++ : no_mask);
    }
  }

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    arcs.clear();
    if (at == dst) return;
    for (const ArcId arc : topology_->arcs_from(dst))
      if (topology_->head(arc) == at && usable(arc, plane)) arcs.push_back(opposite(arc));
    if (!arcs.empty()) return;

    add_arcs_to_last_switch(at, dst, plane, arcs);
    if (!arcs.empty()) return;

    const auto leaving = topology_->arcs_from(at);
    Target& target = target_of(dst, plane);
    const auto heads =
        std::span(onward_).subspan(leaving.data() - topology_->arcs_from(0).data(), leaving.size());
    if (mask_places_[at] == no_mask)
      return for_each_nearest(heads, target.distances,
                              [&](std::size_t place) { arcs.push_back(leaving[place]); });
    std::uint8_t& choice = target.choices[mask_places_[at]];
    std::uint64_t mask = masks_[choice];
    if (choice == 0) {
      for_each_nearest(heads, target.distances, [&](std::size_t place) { mask |= 1ULL << place; });
      choice = number_of(mask);
    }
    arcs.resize(std::popcount(mask));
    for (ArcId& arc : arcs) {
      arc = leaving[std::countr_zero(mask)];
      mask &= mask - 1;
    }
  }

  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override {
    return shortest_paths(topology_, failed);
  }

  bool routes_by_last_switch() const override { return true; }

 private:
  struct Target {
    RelayGraph::Distances distances;
    /// By mask_places_, the number of the mask of a node's arcs that lead nearer. 0: not known.
    std::vector<std::uint8_t> choices;
  };
  struct Aim {
    PlaneId plane = 0;
    Target* target = nullptr;
  };

  /// A regular fabric has few masks, so that all choices fit in the cache. 0 once there is no room.
  std::uint8_t number_of(std::uint64_t mask) const {
    const auto number = std::ranges::find(masks_, mask) - masks_.begin();
    if (number > UINT8_MAX) return 0;
    if (number == std::ssize(masks_)) masks_.push_back(mask);
    return static_cast<std::uint8_t>(number);
  }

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

  Target& target_of(NodeId dst, PlaneId plane) const {
    Aim& aim = aims_[dst];
    if (aim.target != nullptr && aim.plane == plane) return *aim.target;

    origins_.clear();
    for (const ArcId arc : topology_->arcs_from(dst)) {
      const auto origin = relays_.head(topology_->forwards(dst) ? opposite(arc) : arc);
      if (usable(arc, plane) && origin != RelayGraph::no_vertex) origins_.push_back(origin);
    }
    sort_unique(origins_);

    // The endpoints below one switch share that switch's distances.
    const std::uint64_t key =
        origins_.size() == 1 ? 1ULL << 63 | origins_.front() : std::uint64_t{dst} << 32 | plane;
    if (cached_bytes_ > distance_cache_bytes) {
      cache_.clear();
      std::ranges::fill(aims_, Aim());
      cached_bytes_ = 0;
    }
    auto found = cache_.find(key);
    if (found == cache_.end()) {
      found = cache_
                  .emplace(key, Target{relays_.distances_from(origins_),
                                       std::vector<std::uint8_t>(mask_count_)})
                  .first;
      cached_bytes_ += found->second.distances.hops.size() * sizeof(std::uint16_t) + mask_count_;
    }
    aim = {plane, &found->second};
    return found->second;
  }

  std::shared_ptr<const Topology> topology_;
  std::vector<bool> failed_;
  RelayGraph relays_;
  /// The vertex that each arc leads to, in the order of Topology::arcs_from.
  std::vector<RelayGraph::Vertex> onward_;
  /// By node.
  std::vector<std::uint32_t> mask_places_;
  std::uint32_t mask_count_ = 0;
  mutable std::unordered_map<std::uint64_t, Target> cache_;
  mutable std::size_t cached_bytes_ = 0;
  mutable std::vector<RelayGraph::Vertex> origins_;
  /// By destination: the target that was last asked for.
  mutable std::vector<Aim> aims_;
  mutable std::vector<std::uint64_t> masks_{0};
};

}  // namespace

std::shared_ptr<const PathSpace> shortest_paths(std::shared_ptr<const Topology> topology,
                                                std::span<const LinkId> failed) {
  return std::make_shared<ShortestPaths>(std::move(topology), failed);
}

}  // namespace fabricscope
