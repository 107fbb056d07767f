#include "analysis/discovery/matching/alignment.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/discovery/matching/isomorphism.h"
#include "model/basics/random.h"

namespace fabricscope::discovery {
namespace {

/// Attempts stop at this many, or when they have looked at this many wires in all.
constexpr int max_attempt_count = 200;
constexpr std::uint64_t max_alignment_work = 300'000'000;
constexpr std::size_t max_compared_count = 64;
/// Far enough to cross the fabrics of the built-in families from their endpoints.
constexpr int telling_distance = 6;

/// A graph with what all attempts need to know of it.
struct AlignedSide {
  explicit AlignedSide(const WiringGraph& wiring) : graph(wiring) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      shapes.push_back(0);
      for (const Wire& wire : graph.wires[id]) {
        const bool is_stub = graph.wires[wire.to].size() == 1;
        shapes.back() += mix(is_stub ? none : wire.to, pair_key(wire.colour, wire.count));
      }
    }
  }

  const WiringGraph& graph;
  std::vector<std::uint64_t> near_looks = graph.fingerprints(1);
  std::vector<std::uint64_t> far_looks = graph.fingerprints(3);
  /// Equal for nodes that differ only in which single-link nodes hang on them.
  std::vector<std::uint64_t> shapes;
};

/// Grows a map node by node, always taking the node with the most mapped neighbours next, so that
/// a stray cable is outvoted by the sound ones around it.
class GreedyAlignment {
 public:
  /// Attempt 0 keeps to the order of the ids where it has a free choice, and the others draw lots.
  GreedyAlignment(const AlignedSide& from, const AlignedSide& to, const NodeMap& anchors,
                  int attempt)
      : from_(from),
        to_(to),
        attempt_(static_cast<std::uint64_t>(attempt)),
        map_(from.graph.size(), none),
        is_taken_(to.graph.size()),
        mapped_counts_(from.graph.size()),
        taken_counts_(to.graph.size()),
        scratch_(to.graph.size()) {
    for (NodeId id = 0; id < anchors.size(); ++id)
      if (anchors[id] != none) assign(id, anchors[id]);
    spread();
    std::vector<NodeId> starts(map_.size());
    std::iota(starts.begin(), starts.end(), 0U);
    std::ranges::sort(starts, {}, [&](NodeId id) { return lot(id); });
    for (const NodeId id : starts) start_part(id);
  }

  const NodeMap& map() const { return map_; }
  std::uint64_t work() const { return work_ + map_.size(); }

  /// Twice the number of links that the map keeps.
  std::uint64_t kept_count() const {
    std::uint64_t count = 0;
    for (NodeId id = 0; id < map_.size(); ++id) {
      if (map_[id] == none) continue;
      const std::vector<Wire>& images = to_.graph.wires[map_[id]];
      for (const Wire& wire : from_.graph.wires[id])
        for (auto image = std::ranges::lower_bound(images, map_[wire.to], {}, &Wire::to);
             image != images.end() && image->to == map_[wire.to]; ++image)
          if (image->colour == wire.colour) count += std::min(wire.count, image->count);
    }
    return count;
  }

 private:
  std::uint64_t lot(NodeId id) const { return attempt_ == 0 ? id : mix(attempt_, id); }

  void assign(NodeId id, NodeId image) {
    map_[id] = image;
    is_taken_[image] = true;
    for (const Wire& wire : to_.graph.wires[image]) ++taken_counts_[wire.to];
    for (const Wire& wire : from_.graph.wires[id])
      if (map_[wire.to] == none) queue_.emplace(++mapped_counts_[wire.to], --clock_, wire.to);
  }

  void spread() {
    while (!queue_.empty()) {
      const auto [count, time, id] = queue_.top();
      queue_.pop();
      if (map_[id] != none || count != mapped_counts_[id]) continue;
      if (const NodeId image = best_image(id); image != none) assign(id, image);
    }
  }

  bool is_free_for(NodeId id, NodeId image) const {
    return !is_taken_[image] && from_.graph.colours[id] == to_.graph.colours[image];
  }

  /// Begins a part of the graph that has no anchor, in a part of the other that is untouched.
  void start_part(NodeId id) {
    if (map_[id] != none || mapped_counts_[id] > 0 || from_.graph.wires[id].empty()) return;
    std::tuple<bool, bool, std::uint64_t, NodeId> best{true, true, UINT64_MAX, none};
    for (NodeId image = 0; image < to_.graph.size(); ++image)
      if (is_free_for(id, image) && taken_counts_[image] == 0)
        best = std::min(best, {from_.near_looks[id] != to_.near_looks[image],
                               from_.far_looks[id] != to_.far_looks[image], lot(image), image});
    work_ += to_.graph.size();
    if (std::get<3>(best) == none) return;
    assign(id, std::get<3>(best));
    spread();
  }

  /// The free nodes whose wires to mapped nodes agree best with this node's, the likest first.
  std::vector<NodeId> closest_images(NodeId id) {
    std::vector<NodeId> images;
    for (const Wire& wire : from_.graph.wires[id]) {
      if (map_[wire.to] == none) continue;
      work_ += to_.graph.wires[map_[wire.to]].size();
      for (const Wire& other : to_.graph.wires[map_[wire.to]])
        if (other.colour == wire.colour && is_free_for(id, other.to) && scratch_[other.to]++ == 0)
          images.push_back(other.to);
    }
    const auto misfit = [&](NodeId image) {
      return std::pair(taken_counts_[image] - 2 * scratch_[image], -scratch_[image]);
    };
    std::vector<NodeId> closest;
    for (const NodeId image : images) {
      if (!closest.empty() && misfit(image) < misfit(closest.front())) closest.clear();
      if (closest.empty() || misfit(image) == misfit(closest.front())) closest.push_back(image);
    }
    for (const NodeId image : images) scratch_[image] = 0;
    std::ranges::sort(closest, {}, [&](NodeId image) {
      return std::tuple(from_.near_looks[id] != to_.near_looks[image],
                        from_.far_looks[id] != to_.far_looks[image], lot(image));
    });
    return closest;
  }

  NodeId best_image(NodeId id) {
    const std::vector<NodeId> images = closest_images(id);
    if (images.empty()) return none;
    if (images.size() == 1 || from_.graph.wires[id].size() == 1) return images.front();
    std::set<std::uint64_t> compared;
    std::pair<std::int64_t, NodeId> best{INT64_MAX, none};
    for (const NodeId image : images) {
      if (best.first == 0 || compared.size() == max_compared_count) break;
      if (to_.near_looks[image] != from_.near_looks[id] &&
          to_.near_looks[images.front()] == from_.near_looks[id])
        break;
      if (!compared.insert(to_.shapes[image]).second) continue;
      if (const std::int64_t misfit = two_step_misfit(id, image); misfit < best.first)
        best = {misfit, image};
    }
    return best.second;
  }

  /// How far two nodes differ in their numbers of two-step walks to the mapped nodes. That tells a
  /// turn from a straight line in a torus, and one group of cores from another in a fat tree.
  std::int64_t two_step_misfit(NodeId id, NodeId image) {
    std::vector<NodeId> reached;
    for (const Wire& first : from_.graph.wires[id]) {
      work_ += 2 * from_.graph.wires[first.to].size();
      for (const Wire& second : from_.graph.wires[first.to])
        if (map_[second.to] != none) ++scratch_[reached.emplace_back(map_[second.to])];
    }
    for (const Wire& first : to_.graph.wires[image])
      for (const Wire& second : to_.graph.wires[first.to])
        if (is_taken_[second.to]) --scratch_[reached.emplace_back(second.to)];
    std::int64_t misfit = 0;
    for (const NodeId node : reached) misfit += std::abs(std::exchange(scratch_[node], 0));
    return misfit;
  }

  const AlignedSide& from_;
  const AlignedSide& to_;
  std::uint64_t attempt_;
  NodeMap map_;
  std::vector<bool> is_taken_;
  /// How many neighbours of each node are mapped, and how many of each image are taken.
  std::vector<int> mapped_counts_;
  std::vector<int> taken_counts_;
  /// By image, and zero between uses.
  std::vector<int> scratch_;
  std::priority_queue<std::tuple<int, std::int64_t, NodeId>> queue_;
  std::int64_t clock_ = 0;
  std::uint64_t work_ = 0;
};

std::uint64_t wire_end_count(const WiringGraph& graph) {
  std::uint64_t count = 0;
  for (const auto& wires : graph.wires)
    for (const Wire& wire : wires) count += wire.count;
  return count;
}

NodeMap best_map(const WiringGraph& from, const WiringGraph& to, const NodeMap& anchors) {
  const AlignedSide source(from);
  const AlignedSide target(to);
  const std::uint64_t most_kept = std::min(wire_end_count(from), wire_end_count(to));
  NodeMap best = anchors;
  std::uint64_t best_kept = 0;
  std::uint64_t work = 0;
  for (int attempt = 0; attempt < max_attempt_count && work < max_alignment_work; ++attempt) {
    const GreedyAlignment greedy(source, target, anchors, attempt);
    work += greedy.work();
    if (const std::uint64_t kept = greedy.kept_count(); kept > best_kept) {
      best_kept = kept;
      best = greedy.map();
    }
    if (best_kept == most_kept) break;
    if (attempt > 0) continue;
    if (auto exact = find_isomorphism(from, to)) return std::move(*exact);
  }
  return best;
}

void sort_twins(const WiringGraph& to, std::span<const NodeId> order, NodeMap& map) {
  const std::vector<NodeId> twins = to.twins();
  std::map<NodeId, std::pair<std::vector<NodeId>, std::vector<NodeId>>> classes;
  for (NodeId id = 0; id < to.size(); ++id) classes[twins[id]].second.push_back(id);
  for (const NodeId id : order)
    if (map[id] != none) classes[twins[map[id]]].first.push_back(id);
  for (const auto& [first, sides] : classes)
    for (std::size_t i = 0; i < sides.first.size(); ++i) map[sides.first[i]] = sides.second[i];
}

}  // namespace

Alignment align(WiringGraph from, WiringGraph to, const NodeMap& anchors,
                std::span<const NodeId> twin_order) {
  for (NodeId id = 0; id < anchors.size(); ++id)
    if (anchors[id] != none) from.colours[id] = to.colours[anchors[id]] = 2 + id;
  Alignment result{best_map(from, to, anchors)};
  sort_twins(to, twin_order, result.map);
  const std::vector<std::uint64_t> looks = to.fingerprints(telling_distance);
  std::unordered_map<std::uint64_t, int> alike_counts;
  for (const std::uint64_t look : looks) ++alike_counts[look];
  for (const NodeId image : result.map)
    result.is_arbitrary.push_back(image != none && alike_counts[looks[image]] > 1);
  return result;
}

}  // namespace fabricscope::discovery
