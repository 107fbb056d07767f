#include "analysis/planning/layered_search.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <unordered_map>

namespace fabricscope::planning {
namespace {

/// Partners for a spoke are looked for among its neighbours in the list first, and then at random.
constexpr std::size_t near_partner_count = 4;
constexpr std::size_t far_partner_count = 12;
constexpr std::uint32_t max_failed_cycle_count = 6;
constexpr std::uint32_t tie_attempt_count = 16;
constexpr float unknown_noise = 2;
constexpr float cost_per_end_use = 0.2F;

/// Only odd cycles determine their links, and shorter ones do it with less noise. One or two of
/// length 5 use up a count of spokes that 3 does not divide.
std::size_t cycle_length(std::size_t spoke_count) {
  return spoke_count % 3 == 2 || (spoke_count % 3 == 1 && spoke_count >= 10) ? 5 : 3;
}

/// Orders nodes by domain, and within one by id. A node without a domain is one of its own.
std::vector<std::uint64_t> places_by_domain(const Topology& topology) {
  std::unordered_map<std::string_view, NodeId> first_nodes;
  std::vector<std::uint64_t> places(topology.node_count());
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const std::string& domain = topology.node(node).domain;
    const NodeId first =
        domain.empty() ? node : first_nodes.try_emplace(domain, node).first->second;
    places[node] = std::uint64_t{first} << 32 | node;
  }
  return places;
}

Path joined(const Path& up, const Path& down) {
  Path path = up;
  std::transform(down.rbegin(), down.rend(), std::back_inserter(path), opposite);
  return path;
}

}  // namespace

LayeredSearch::LayeredSearch(const ProbeSpace& space, Draft& draft, Legs& legs, std::uint64_t seed)
    : space_(space),
      draft_(draft),
      legs_(legs),
      random_(seed),
      places_(places_by_domain(space.topology())),
      leg_starts_(space.topology().link_count()) {}

void LayeredSearch::extend(RowSpace& basis) {
  const Topology& topology = space_.topology();
  basis_ = &basis;
  noises_.assign(topology.link_count(), unknown_noise);

  struct Layer {
    std::vector<NodeId> hubs;
    std::vector<LinkId> links;
  };
  std::map<std::uint32_t, Layer> layers;
  const auto layers_of = [&](LinkId link) -> std::pair<std::uint32_t, std::uint32_t> {
    const ArcId arc = forward_arc(link);
    return std::minmax(legs_.layer(topology.tail(arc)), legs_.layer(topology.head(arc)));
  };
  for (NodeId node = 0; node < topology.node_count(); ++node)
    if (legs_.layer(node) != 0) layers[legs_.layer(node)].hubs.push_back(node);
  for (LinkId link = 0; link < topology.link_count(); ++link)
    if (space_.is_usable(link) && !basis.is_determined(link))
      layers[layers_of(link).second].links.push_back(link);
  layers.erase(Legs::no_layer);

  // A link that its own layer cannot determine, as below a switch with two endpoints, gets
  // another chance with the probes of each of the next two.
  std::vector<LinkId> open_links;
  std::vector<std::uint8_t> chance_counts(topology.link_count());
  for (const auto& [number, layer] : layers) {
    if (number == 0)
      for (const LinkId link : layer.links) probe_directly(link);
    for (const NodeId hub : layer.hubs)
      for (std::vector<Spoke>& spokes : untouched_spokes(hub)) close_cycles(std::move(spokes));
    open_links.insert(open_links.end(), layer.links.begin(), layer.links.end());
    std::stable_sort(open_links.begin(), open_links.end(),
                     [&](LinkId a, LinkId b) { return layers_of(a) < layers_of(b); });
    const std::uint32_t top_layer = number;
    is_given_up_.assign(topology.link_count(), false);
    std::erase_if(open_links, [&](LinkId link) {
      while (!basis.is_determined(link))
        if (!tie_to_known(link, top_layer)) return ++chance_counts[link] == 3;
      return true;
    });
  }
  ++basis_count_;
}

bool LayeredSearch::offer(RoundTrip trip) {
  const Row row = space_.row(trip.request, trip.reply);
  return !basis_->spans(row) && draft_.add(std::move(trip)) && basis_->add(row);
}

void LayeredSearch::probe_directly(LinkId link) {
  const ArcId arc = basis_count_ % 2 == 0 ? forward_arc(link) : backward_arc(link);
  auto trip = space_.round_trip({arc}, random_);
  if (trip && offer(std::move(*trip))) noises_[link] = 1;
}

/// One list for each plane, to be taken from the back. Parallel links are kept apart, since no
/// route turns back. The first basis keeps the order of the domains, so that all hubs join the same
/// few leaves or pods with each other, and whatever depends on a probe is near it.
auto LayeredSearch::untouched_spokes(NodeId hub) -> std::vector<std::vector<Spoke>> {
  const Topology& topology = space_.topology();
  std::vector<std::tuple<PlaneId, std::uint32_t, std::uint64_t, ArcId>> order;
  for (const ArcId arc : topology.arcs_from(hub)) {
    const LinkId link = link_of(arc);
    const NodeId below = topology.head(arc);
    if (!space_.is_usable(link) || basis_->is_mentioned(link) ||
        legs_.layer(below) >= legs_.layer(hub))
      continue;
    const std::uint64_t place = basis_count_ == 0 ? places_[below] : mix(basis_count_, below);
    order.emplace_back(topology.plane(arc), 0, place, opposite(arc));
  }
  std::sort(order.begin(), order.end());
  for (std::size_t index = 1; index < order.size(); ++index)
    if (std::get<2>(order[index]) == std::get<2>(order[index - 1]))
      std::get<1>(order[index]) = std::get<1>(order[index - 1]) + 1;
  std::sort(order.rbegin(), order.rend());

  std::vector<std::vector<Spoke>> lists;
  for (const auto& [plane, repeat, place, arc] : order) {
    if (lists.empty() || topology.plane(lists.back().back().arc) != plane) lists.emplace_back();
    lists.back().push_back({arc, {}});
  }
  return lists;
}

void LayeredSearch::close_cycles(std::vector<Spoke> spokes) {
  for (std::uint32_t failures = 0; spokes.size() >= 3 && failures < max_failed_cycle_count;) {
    const std::size_t length = cycle_length(spokes.size());
    if (close_cycle(spokes, length) || (length > 3 && close_cycle(spokes, 3))) {
      failures = 0;
    } else {
      spokes.pop_back();
      ++failures;
    }
  }
}

/// Builds a cycle that starts with the last spoke, and removes its spokes if there is one.
bool LayeredSearch::close_cycle(std::vector<Spoke>& spokes, std::size_t length) {
  const auto chosen = [&](std::size_t place) -> Spoke& { return spokes.rbegin()[place]; };
  for (std::size_t place = 1; place < length; ++place) {
    const std::size_t left = spokes.size() - place;
    const std::size_t attempt_count = std::min(left, near_partner_count + far_partner_count);
    std::size_t attempt = 0;
    for (; attempt < attempt_count; ++attempt) {
      const bool in_order = attempt < near_partner_count || attempt_count == left;
      Spoke& partner = chosen(place + (in_order ? attempt : random_.below(left)));
      if (!can_join(chosen(place - 1), partner)) continue;
      if (place + 1 == length && !can_join(partner, chosen(0))) continue;
      if (&partner != &chosen(place)) std::swap(partner, chosen(place));
      break;
    }
    if (attempt == attempt_count) return false;
  }
  for (std::size_t place = 0; place < length; ++place) {
    const Spoke& spoke = chosen(place);
    const Path request = joined(spoke.leg, chosen((place + 1) % length).leg);
    offer({request, mirrored(request)});
    float noise = static_cast<float>(length) / 4;
    for (const ArcId arc : spoke.leg)
      if (arc != spoke.arc) noise += noises_[link_of(arc)];
    noises_[link_of(spoke.arc)] = noise;
    leg_starts_[link_of(spoke.arc)] = space_.topology().tail(spoke.leg.front());
  }
  spokes.resize(spokes.size() - length);
  return true;
}

bool LayeredSearch::can_join(Spoke& from, Spoke& to) {
  for (Spoke* spoke : {&from, &to}) {
    if (spoke->leg.empty())
      spoke->leg = legs_.ending_with(spoke->arc, leg_starts_[link_of(spoke->arc)]);
    if (spoke->leg.empty()) return false;
  }
  return space_.is_routable(joined(from.leg, to.leg)) &&
         space_.is_routable(joined(to.leg, from.leg));
}

/// The rough variance that a probe would leave a link with, and a little for busy ends.
float LayeredSearch::cost_of_tie(const Path& path, ArcId tied) const {
  const NodeId src = space_.topology().tail(path.front());
  const NodeId dst = space_.topology().head(path.back());
  const auto end_use = draft_.probes_at(src).size() + draft_.probes_at(dst).size();
  float cost = cost_per_end_use * static_cast<float>(end_use);
  bool is_past = false;
  for (const ArcId arc : path) {
    // A cycle measures each of its legs as a whole, better than the leg's links one by one.
    if (is_past && leg_starts_[link_of(arc)] == dst) return cost + 1;
    if (arc != tied) cost += noises_[link_of(arc)];
    is_past = is_past || arc == tied;
  }
  return cost;
}

/// Adds the best of a few probes across a link: the one with the fewest unknowns, then least cost.
/// It stays at or below `top_layer`, since the links above are still to be put into cycles.
bool LayeredSearch::tie_to_known(LinkId link, std::uint32_t top_layer) {
  if (draft_.is_full() || is_given_up_[link]) return false;
  const Topology& topology = space_.topology();
  const auto climbs_too_high = [&](ArcId arc) {
    return legs_.layer(topology.head(arc)) > top_layer;
  };
  std::vector<std::tuple<std::size_t, float, Path>> candidates;
  Row shortest;
  for (std::uint32_t attempt = 0; attempt < tie_attempt_count; ++attempt) {
    ArcId arc = attempt % 4 < 2 ? forward_arc(link) : backward_arc(link);
    if (legs_.layer(topology.tail(arc)) > legs_.layer(topology.head(arc))) arc = opposite(arc);
    Path path = legs_.across(arc, attempt);
    if (space_.sprays() && !space_.is_routable(path)) continue;
    const Row row = space_.row(path, {});
    if (shortest.columns.empty() || row.columns.size() < shortest.columns.size()) shortest = row;
    const std::size_t width = basis_->width(row);
    if (width == 0 || std::any_of(path.begin(), path.end(), climbs_too_high)) continue;
    const float cost = cost_of_tie(path, arc);
    candidates.emplace_back(width, cost, std::move(path));
  }
  std::stable_sort(candidates.begin(), candidates.end(), [](const auto& a, const auto& b) {
    return std::tie(std::get<0>(a), std::get<1>(a)) < std::tie(std::get<0>(b), std::get<1>(b));
  });
  for (const auto& [width, cost, path] : candidates) {
    auto trip = space_.round_trip(path, random_);
    if (!trip) trip = space_.round_trip(mirrored(path), random_);
    if (!trip || !offer(std::move(*trip))) continue;
    noises_[link] = 1 + cost;
    return true;
  }
  for (std::size_t at = 0; at < shortest.chances.size(); ++at)
    if (!shortest.chances[at].is_certain()) is_given_up_[shortest.columns[at]] = true;
  return false;
}

}  // namespace fabricscope::planning
