#include "topologies/routing/minimal_paths.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/routing/shortest_paths.h"
#include "topologies/routing/product_graph.h"

namespace fabricscope::routing {
namespace {

/// The dimension that each link runs along.
using LinkAxes = std::shared_ptr<const std::vector<std::uint32_t>>;

LinkAxes link_axes(const Topology& topology) {
  auto axes = std::make_shared<std::vector<std::uint32_t>>();
  axes->reserve(topology.link_count());
  for (const Link& link : topology.data().links)
    axes->push_back(static_cast<std::uint32_t>(
        first_differing_axis(topology.node(link.a), topology.node(link.b))));
  return axes;
}

class LowestDimensionFirst final : public PathSpace {
 public:
  LowestDimensionFirst(std::shared_ptr<const PathSpace> shortest, LinkAxes axes)
      : shortest_(std::move(shortest)), axes_(std::move(axes)) {}

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    shortest_->next_arcs(at, dst, plane, arcs);
    const std::vector<std::uint32_t>& axes = *axes_;
    std::uint32_t lowest = UINT32_MAX;
    for (const ArcId arc : arcs) lowest = std::min(lowest, axes[link_of(arc)]);
    std::erase_if(arcs, [&](ArcId arc) { return axes[link_of(arc)] != lowest; });
  }

  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override {
    return std::make_shared<LowestDimensionFirst>(shortest_->without(failed), axes_);
  }

  std::string reason_for(ArcId arc, Place /*at*/, NodeId /*dst*/,
                         PlaneId /*plane*/) const override {
    return fmt::format("dimension {} is the lowest on a shortest path", (*axes_)[link_of(arc)]);
  }

 private:
  std::shared_ptr<const PathSpace> shortest_;
  LinkAxes axes_;
};

/// An arc is on a shortest path exactly if it gets closer within its own factor.
class ProductPaths final : public PathSpace, public std::enable_shared_from_this<ProductPaths> {
 public:
  ProductPaths(std::shared_ptr<const Topology> topology, ProductGraph product)
      : topology_(std::move(topology)),
        factors_(std::move(product.factors)),
        plane_count_(product.plane_count),
        scale_up_(product.has_scale_up ? shortest_paths(topology_) : nullptr) {
    // The positions and steps of scale-up networks stay zero, and are never used.
    positions_.resize(topology_->node_count() * factors_.size());
    for (NodeId id = 0; id < topology_->node_count(); ++id)
      if (!is_scale_up_switch(*topology_, id))
        std::ranges::copy(topology_->node(id).coordinates, &positions_[id * factors_.size()]);
    steps_.reserve(topology_->arc_count());
    for (ArcId arc = 0; arc < topology_->arc_count(); ++arc) {
      if (topology_->plane(arc) >= plane_count_) {
        steps_.emplace_back();
        continue;
      }
      const Node& head = topology_->node(topology_->head(arc));
      const std::size_t axis = first_differing_axis(topology_->node(topology_->tail(arc)), head);
      steps_.push_back(
          {static_cast<std::uint32_t>(axis), static_cast<std::uint32_t>(head.coordinates[axis])});
    }
    for (const Factor& factor : factors_) {
      distances_.emplace_back(factor.endpoint_count);
      row_starts_.push_back(row_starts_.back() + factor.edges.size());
    }
  }

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    arcs.clear();
    if (plane >= plane_count_) {
      if (scale_up_) scale_up_->next_arcs(at, dst, plane, arcs);
      return;
    }
    if (dst != aim_) {
      aim_ = dst;
      aimed_count_ = 0;
    }
    const std::uint32_t* here = &positions_[at * factors_.size()];
    const std::uint32_t* there = &positions_[dst * factors_.size()];
    // Tabling the distances to a destination pays once it has been asked for this often.
    const std::size_t table_size = row_starts_.back();
    if (++aimed_count_ == table_size) fill_rows(there);
    const auto left = [&](std::uint32_t axis, std::uint32_t from) {
      return aimed_count_ >= table_size ? rows_[row_starts_[axis] + from]
                                        : distance(axis, from, there[axis]);
    };
    std::uint32_t last_axis = UINT32_MAX;
    std::uint32_t left_here = 0;
    for (const ArcId arc : topology_->arcs_from(at)) {
      const auto [axis, to] = steps_[arc];
      if (here[axis] == there[axis] || topology_->plane(arc) != plane) continue;
      if (axis != last_axis) left_here = left(axis, here[axis]);
      last_axis = axis;
      if (left(axis, to) < left_here) arcs.push_back(arc);
    }
  }

  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override {
    if (failed.empty()) return shared_from_this();
    return shortest_paths(topology_, failed);
  }

 private:
  struct Step {
    std::uint32_t axis = 0;
    std::uint32_t to = 0;
  };
  static constexpr std::size_t max_cached_distances = std::size_t{1} << 25;

  std::uint32_t distance(std::uint32_t axis, std::uint32_t from, std::uint32_t target) const {
    const Factor& factor = factors_[axis];
    if (factor.shape == Factor::Shape::other) {
      if (distances_[axis][target].empty()) search(axis, target);
      return distances_[axis][target][from];
    }
    const std::uint32_t apart = from < target ? target - from : from - target;
    return factor.shape == Factor::Shape::line ? apart
                                               : std::min(apart, factor.endpoint_count - apart);
  }

  void fill_rows(const std::uint32_t* target) const {
    rows_.clear();
    for (std::uint32_t axis = 0; axis < factors_.size(); ++axis)
      for (std::uint32_t from = 0; from < factors_[axis].edges.size(); ++from)
        rows_.push_back(distance(axis, from, target[axis]));
  }

  void search(std::uint32_t axis, std::uint32_t target) const {
    if (cached_count_ > max_cached_distances) {
      for (auto& table : distances_) table = Table(table.size());
      cached_count_ = 0;
    }
    distances_[axis][target] = factors_[axis].distances_to(target);
    cached_count_ += factors_[axis].edges.size();
  }

  /// By target, then by position.
  using Table = std::vector<std::vector<std::uint32_t>>;

  std::shared_ptr<const Topology> topology_;
  std::vector<Factor> factors_;
  std::uint32_t plane_count_;
  std::shared_ptr<const PathSpace> scale_up_;
  std::vector<std::uint32_t> positions_;
  std::vector<Step> steps_;
  mutable std::vector<Table> distances_;
  mutable std::size_t cached_count_ = 0;
  /// The last destination, how often in a row it was asked for, and each position's distance to it.
  mutable NodeId aim_ = 0;
  mutable std::size_t aimed_count_ = 0;
  mutable std::vector<std::uint32_t> rows_;
  std::vector<std::size_t> row_starts_{0};
};

}  // namespace

std::shared_ptr<const PathSpace> minimal_paths(const std::shared_ptr<const Topology>& topology,
                                               Dimensions order) {
  std::shared_ptr<const PathSpace> shortest;
  if (auto product = find_product(*topology))
    shortest = std::make_shared<ProductPaths>(topology, *std::move(product));
  else
    shortest = shortest_paths(topology);
  if (order == Dimensions::any_order) return shortest;
  return std::make_shared<LowestDimensionFirst>(shortest, link_axes(*topology));
}

}  // namespace fabricscope::routing
