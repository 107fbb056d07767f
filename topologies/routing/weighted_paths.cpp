#include "topologies/routing/weighted_paths.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace fabricscope::routing {
namespace {

/// A table is the smallest that gives no way this much more than its due.
constexpr double tolerated_overload = 1.01;
constexpr std::uint32_t most_slots_per_way = 32;
constexpr std::size_t most_cached_healths = std::size_t{1} << 25;
/// Keeps a product over a long path above 0, which stands for a health that is not yet known.
constexpr double least_health = 1e-30;

/// The slots of each way, where the heaviest gets `most_count`, and the worst overload of any.
double count_slots(std::span<const double> weights, std::uint32_t most_count,
                   std::vector<std::uint32_t>& counts) {
  const double heaviest = std::ranges::max(weights);
  counts.clear();
  double slots_per_weight = 0;
  for (const double weight : weights) {
    counts.push_back(
        static_cast<std::uint32_t>(weight / heaviest * most_count * tolerated_overload));
    slots_per_weight = std::max(slots_per_weight, counts.back() / weight);
  }
  return slots_per_weight * std::accumulate(weights.begin(), weights.end(), 0.0) /
         std::accumulate(counts.begin(), counts.end(), 0.0);
}

/// Repeats each way in proportion to its weight, with its slots spread over the table.
void deal_slots(std::span<const double> weights, std::vector<ArcId>& arcs) {
  if (std::ranges::max(weights) <= std::ranges::min(weights) * tolerated_overload) return;
  std::vector<std::uint32_t> counts;
  std::uint32_t round_count = 1;
  double least_overload = INFINITY;
  for (std::uint32_t count = 1; count <= most_slots_per_way && least_overload > tolerated_overload;
       ++count) {
    const double overload = count_slots(weights, count, counts);
    if (overload < least_overload) round_count = count;
    least_overload = std::min(least_overload, overload);
  }
  count_slots(weights, round_count, counts);
  const std::vector<ArcId> ways = std::exchange(arcs, {});
  for (std::size_t round = 0; round < round_count; ++round)
    for (std::size_t way = 0; way < ways.size(); ++way)
      if ((round + way) * counts[way] % round_count < counts[way]) arcs.push_back(ways[way]);
}

class WeightedSlots final : public PathSpace {
 public:
  WeightedSlots(Fabric healthy, std::shared_ptr<const PathSpace> routed, const ArcShares& shares)
      : healthy_(std::move(healthy)), routed_(std::move(routed)), shares_(shares) {
    for (ArcId arc = 0; arc < topology().arc_count(); ++arc) left_gbps_.push_back(rate_gbps(arc));
    for (const auto& [arc, share] : shares) left_gbps_[arc] *= std::max(share, least_health);
  }

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    routed_->next_arcs(at, dst, plane, arcs);
    if (arcs.size() < 2) return;
    std::vector<float>& healths = healths_towards(dst, plane);
    weights_.clear();
    for (const ArcId arc : arcs) {
      const NodeId next = topology().head(arc);
      if (next != dst && healths[next] == 0) find_health(next, dst, plane, healths);
      weights_.push_back(left_gbps_[arc] * (next == dst ? 1 : healths[next]));
    }
    deal_slots(weights_, arcs);
  }

  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override {
    return std::make_shared<WeightedSlots>(healthy_, healthy_.paths->without(failed), shares_);
  }

 private:
  const Topology& topology() const { return *healthy_.topology; }
  double rate_gbps(ArcId arc) const { return topology().link(link_of(arc)).rate_gbps; }

  /// The one node that all ways to an endpoint cross last, or else the endpoint.
  NodeId funnel_of(NodeId dst, PlaneId plane) const {
    NodeId funnel = dst;
    for (const ArcId arc : topology().arcs_from(dst)) {
      if (topology().plane(arc) != plane) continue;
      if (funnel != dst && funnel != topology().head(arc)) return dst;
      funnel = topology().head(arc);
    }
    return topology().is_endpoint(funnel) ? dst : funnel;
  }

  /// By node. What lies beyond a funnel weighs on all ways alike, so the endpoints there share one.
  std::vector<float>& healths_towards(NodeId dst, PlaneId plane) const {
    const NodeId funnel = funnel_of(dst, plane);
    const std::uint64_t key =
        std::uint64_t{routed_->routes_by_last_switch() ? funnel : dst} << 32 | plane;
    if (healths_.size() * topology().node_count() > most_cached_healths) healths_.clear();
    std::vector<float>& healths = healths_[key];
    healths.resize(topology().node_count());
    healths[funnel] = 1;
    return healths;
  }

  /// Without recursion, as paths may be very long.
  void find_health(NodeId start, NodeId dst, PlaneId plane, std::vector<float>& healths) const {
    for (std::vector<NodeId> open{start}; !open.empty();) {
      const NodeId at = open.back();
      if (healths[at] != 0) {
        open.pop_back();
        continue;
      }
      routed_->next_arcs(at, dst, plane, ways_);
      double left_gbps = 0;
      for (const ArcId arc : ways_) {
        const NodeId next = topology().head(arc);
        if (healths[next] == 0) open.push_back(next);
        left_gbps += left_gbps_[arc] * healths[next];
      }
      if (open.back() != at) continue;
      healthy_.paths->next_arcs(at, dst, plane, ways_);
      double healthy_gbps = 0;
      for (const ArcId arc : ways_) healthy_gbps += rate_gbps(arc);
      healths[at] = static_cast<float>(std::clamp(left_gbps / healthy_gbps, least_health, 1.0));
    }
  }

  Fabric healthy_;
  std::shared_ptr<const PathSpace> routed_;
  ArcShares shares_;
  std::vector<double> left_gbps_;
  mutable std::unordered_map<std::uint64_t, std::vector<float>> healths_;
  mutable std::vector<double> weights_;
  mutable std::vector<ArcId> ways_;
};

/// Keeps the healthy routes beside those in force, as weights need both.
class WeighablePaths final : public PathSpace {
 public:
  WeighablePaths(Fabric healthy, std::shared_ptr<const PathSpace> routed)
      : healthy_(std::move(healthy)), routed_(std::move(routed)) {}

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    routed_->next_arcs(at, dst, plane, arcs);
  }

  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override {
    return std::make_shared<WeighablePaths>(healthy_, healthy_.paths->without(failed));
  }

  std::shared_ptr<const PathSpace> weighted(const ArcShares& shares) const override {
    const std::vector<Link>& links = healthy_.topology->data().links;
    const auto differs = [&](const Link& link) { return link.rate_gbps != links[0].rate_gbps; };
    if (routed_ == healthy_.paths && shares.empty() && std::ranges::none_of(links, differs))
      return routed_;
    return std::make_shared<WeightedSlots>(healthy_, routed_, shares);
  }

  bool routes_by_last_switch() const override { return routed_->routes_by_last_switch(); }

  std::string reason_for(ArcId arc, Place at, NodeId dst, PlaneId plane) const override {
    return routed_->reason_for(arc, at, dst, plane);
  }

 private:
  Fabric healthy_;
  std::shared_ptr<const PathSpace> routed_;
};

}  // namespace

std::shared_ptr<const PathSpace> with_weights(const Fabric& healthy) {
  return std::make_shared<WeighablePaths>(healthy, healthy.paths);
}

}  // namespace fabricscope::routing
