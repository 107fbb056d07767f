#include "analysis/discovery/halves.h"

#include <tuple>

#include "analysis/discovery/address_order.h"
#include "model/basics/sort_unique.h"

namespace fabricscope::discovery {
namespace {

/// A proposal to join a one-way switch with another switch.
struct HalfMatch {
  Alias half = none;
  Alias other = none;
  /// The half's arcs that the other does not mirror, and those that it does.
  int unmirrored_count = 0;
  int mirrored_count = 0;
  /// Mirrored arcs whose addresses look like the two ends of one cable.
  int consecutive_count = 0;

  auto rank() const { return std::tuple(unmirrored_count, -mirrored_count, -consecutive_count); }
};

class HalfMatcher {
 public:
  HalfMatcher(const Survey& survey, const NodePartition& nodes)
      : survey_(survey),
        graph_(survey, nodes),
        one_way_(one_way_switches(survey, nodes, graph_)),
        lone_arcs_(survey.alias_count()) {
    for (const SeenArc& arc : graph_.arcs()) {
      if (!graph_.between(arc.head, arc.tail).empty()) continue;
      lone_arcs_[arc.tail].push_back(&arc);
      lone_arcs_[arc.head].push_back(&arc);
    }
  }

  /// The best first.
  std::vector<HalfMatch> matches() const {
    std::vector<HalfMatch> found;
    for (Alias half = 0; half < one_way_.size(); ++half) {
      if (!one_way_[half]) continue;
      for (const Alias other : candidates(half))
        if (const HalfMatch match = compare(half, other); is_plausible(match))
          found.push_back(match);
    }
    std::ranges::stable_sort(found, {}, &HalfMatch::rank);
    return found;
  }

 private:
  std::vector<Alias> candidates(Alias half) const {
    std::vector<Alias> others;
    for (const SeenArc* arc : lone_arcs_[half]) {
      const bool leaves = arc->tail == half;
      const Alias neighbour = leaves ? arc->head : arc->tail;
      for (const SeenArc* back : lone_arcs_[neighbour]) {
        const Alias other = leaves ? back->head : back->tail;
        if (other != neighbour && !survey_.is_interface(other)) others.push_back(other);
      }
    }
    sort_unique(others);
    return others;
  }

  HalfMatch compare(Alias half, Alias other) const {
    HalfMatch match{half, other};
    for (const SeenArc* arc : lone_arcs_[half]) {
      const auto mirror =
          arc->tail == half ? graph_.between(arc->head, other) : graph_.between(other, arc->tail);
      ++(mirror.empty() ? match.unmirrored_count : match.mirrored_count);
      match.consecutive_count += std::ranges::any_of(mirror, [&](const SeenArc& back) {
        return are_consecutive(survey_.address(arc->address), survey_.address(back.address));
      });
    }
    return match;
  }

  bool is_plausible(const HalfMatch& match) const {
    // A dead end mirrors every switch next to its one neighbour, so it needs a sign of which.
    if (graph_.from(match.half).empty() || lone_arcs_[match.half].size() < 2)
      return match.unmirrored_count == 0 && match.consecutive_count > 0;
    return match.unmirrored_count == 0 || one_way_[match.other];
  }

  const Survey& survey_;
  HopGraph graph_;
  std::vector<bool> one_way_;
  /// By node: its arcs, in or out, whose opposite was not seen.
  std::vector<std::vector<const SeenArc*>> lone_arcs_;
};

/// Returns whether anything was joined.
bool join_best_halves(const Survey& survey, NodePartition& nodes, std::size_t& guess_count) {
  const std::vector<HalfMatch> matches = HalfMatcher(survey, nodes).matches();
  std::vector<std::vector<const HalfMatch*>> of_half(survey.alias_count());
  for (const HalfMatch& match : matches) of_half[match.half].push_back(&match);
  std::vector<bool> is_joined(survey.alias_count());
  const HalfMatch* first = nullptr;
  for (const HalfMatch& match : matches) {
    // A join changes what the lesser matches are worth, and a partial one what all others are.
    if (first && (match.unmirrored_count > 0 || match.rank() != first->rank())) break;
    if (is_joined[match.half] || is_joined[match.other]) continue;
    if (!nodes.try_merge(match.half, match.other)) continue;
    guess_count += std::ranges::any_of(of_half[match.half], [&](const HalfMatch* rival) {
      return rival != &match && rival->rank() == match.rank() && !is_joined[rival->other];
    });
    is_joined[match.half] = is_joined[match.other] = true;
    if (!first) first = &match;
  }
  return first != nullptr;
}

}  // namespace

std::vector<bool> one_way_switches(const Survey& survey, const NodePartition& nodes,
                                   const HopGraph& graph) {
  std::vector<bool> one_way(survey.alias_count());
  for (const SeenArc& arc : graph.arcs())
    for (const Alias node : {arc.tail, arc.head}) one_way[node] = !nodes.is_named(node);
  for (const SeenArc& arc : graph.arcs()) {
    const bool hides_return = survey.is_interface(arc.tail) && !survey.destination_answers();
    if (hides_return || !graph.between(arc.head, arc.tail).empty())
      one_way[arc.tail] = one_way[arc.head] = false;
  }
  return one_way;
}

std::size_t join_halves(const Survey& survey, NodePartition& nodes) {
  std::size_t guess_count = 0;
  while (join_best_halves(survey, nodes, guess_count)) continue;
  return guess_count;
}

}  // namespace fabricscope::discovery
