#include "analysis/discovery/matching/link_pairing.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "analysis/discovery/matching/port_reading.h"

namespace fabricscope::discovery {
namespace {

/// The links of both topologies between the same two nodes.
struct ParallelLinks {
  std::vector<LinkId> found;
  std::vector<LinkId> expected;
};

class LinkPairer {
 public:
  LinkPairer(const Topology& found, const Topology& expected, const NodeMap& map,
             std::vector<std::string> ports)
      : found_(found), expected_(expected), map_(map), ports_(std::move(ports)) {
    ports_.resize(found.arc_count());
  }

  LinkPairing pair(std::span<const std::uint32_t> found_colours,
                   std::span<const std::uint32_t> expected_colours) && {
    std::map<std::tuple<NodeId, NodeId, std::uint32_t>, ParallelLinks> groups;
    const auto group = [&](NodeId a, NodeId b, std::uint32_t colour) -> ParallelLinks& {
      return groups[{std::min(a, b), std::max(a, b), colour}];
    };
    for (LinkId id = 0; id < found_.link_count(); ++id) {
      const NodeId a = map_[found_.link(id).a];
      const NodeId b = map_[found_.link(id).b];
      if (a == none || b == none || is_in_wrong_port(id))
        result_.extra.push_back(id);
      else
        group(a, b, found_colours[id]).found.push_back(id);
    }
    for (LinkId id = 0; id < expected_.link_count(); ++id)
      group(expected_.link(id).a, expected_.link(id).b, expected_colours[id])
          .expected.push_back(id);
    for (const auto& [key, links] : groups)
      if (links.found.size() > 1) shows_parallel_cables_.at(tier_of(links.found.front())) = true;
    for (auto& [key, links] : groups) pair_group(std::move(links));

    std::ranges::sort(result_.missing);
    std::ranges::sort(result_.extra);
    find_swaps(Ports::as_planned);
    find_moves();
    find_swaps(Ports::any);
    std::ranges::sort(result_.pairs, {}, &LinkPair::expected);
    return std::move(result_);
  }

 private:
  enum class Ports { as_planned, any };

  std::size_t tier_of(LinkId id) const {
    return found_.is_endpoint(found_.link(id).a) || found_.is_endpoint(found_.link(id).b) ? 0 : 1;
  }

  /// Whether a found arc leaves where a planned link has an end, as far as the ports are known.
  bool fits_an_end(ArcId arc, LinkId planned) const {
    const NodeId node = map_[found_.tail(arc)];
    const ArcId end = expected_.arc_from(node, planned);
    return expected_.tail(end) == node &&
           (ports_[arc].empty() || expected_.head_port(opposite(end)).empty() ||
            is_port_of(expected_, end, ports_[arc]));
  }

  /// Whether LLDP puts a link in ports that no planned cable between its nodes has.
  bool is_in_wrong_port(LinkId id) const {
    const ArcId arc = forward_arc(id);
    if (ports_[arc].empty() && ports_[opposite(arc)].empty()) return false;
    return std::ranges::none_of(expected_.arcs_from(map_[found_.tail(arc)]), [&](ArcId planned) {
      return fits_an_end(arc, link_of(planned)) && fits_an_end(opposite(arc), link_of(planned));
    });
  }

  bool share_an_end(LinkId found, LinkId expected) const {
    const auto are_equal = [](const std::string& x, const std::string& y) {
      return !x.empty() && x == y;
    };
    return std::ranges::any_of(std::array{forward_arc(found), backward_arc(found)}, [&](ArcId arc) {
      const ArcId planned = expected_.arc_from(map_[found_.tail(arc)], expected);
      const std::string& port = ports_[opposite(arc)];
      return (!found_.head_port(arc).empty() && !port.empty() &&
              is_port_of(expected_, opposite(planned), port)) ||
             (found_.node(found_.head(arc)).addresses != std::vector{found_.head_address(arc)} &&
              are_equal(found_.head_address(arc), expected_.head_address(planned)));
    });
  }

  /// One link where the plan has several is a bond, unless something shows that the others would
  /// have been seen: LLDP, addresses of their own, or parallel cables elsewhere in the tier.
  bool may_hide_cables(const ParallelLinks& links) const {
    if (links.found.size() != 1 || links.expected.size() < 2) return false;
    const Link& seen = found_.link(links.found.front());
    const Link& first = expected_.link(links.expected.front());
    const Link& last = expected_.link(links.expected.back());
    if (!seen.a_port.empty() || !seen.b_port.empty()) return false;
    if (!seen.bundle.empty() || !first.bundle.empty()) return true;
    const bool is_numbered = first.a_address != last.a_address || first.b_address != last.b_address;
    return !is_numbered && !shows_parallel_cables_.at(tier_of(links.found.front()));
  }

  void pair_group(ParallelLinks links) {
    if (may_hide_cables(links)) {
      for (const LinkId id : links.expected)
        result_.pairs.push_back({.expected = id, .found = links.found[0], .hides_cables = true});
      return;
    }
    std::vector<LinkId> unpaired;
    for (const LinkId id : links.found) {
      const auto same = std::ranges::find_if(
          links.expected, [&](LinkId expected) { return share_an_end(id, expected); });
      if (same == links.expected.end()) {
        unpaired.push_back(id);
        continue;
      }
      result_.pairs.push_back({*same, id});
      links.expected.erase(same);
    }
    const std::size_t count = std::max(unpaired.size(), links.expected.size());
    for (std::size_t i = 0; i < count; ++i) {
      if (i >= unpaired.size())
        result_.missing.push_back(links.expected[i]);
      else if (i >= links.expected.size())
        result_.extra.push_back(unpaired[i]);
      else
        result_.pairs.push_back({links.expected[i], unpaired[i], count > 1});
    }
  }

  /// By node of the expected topology: its unexplained links, with their far ends.
  using LooseLinks = std::map<NodeId, std::vector<std::pair<NodeId, LinkId>>>;

  bool fills_planned_ports(const SwappedLinks& swap) const {
    for (const LinkId id : swap.found)
      for (const ArcId arc : {forward_arc(id), backward_arc(id)})
        if (!fits_an_end(arc, swap.expected[0]) && !fits_an_end(arc, swap.expected[1]))
          return false;
    return true;
  }

  /// Missing a-b and c-d with extra a-d and c-b.
  std::optional<SwappedLinks> swap_with(LinkId id, LooseLinks& missing, LooseLinks& extra,
                                        Ports ports) const {
    for (const auto& [d, first] : extra[expected_.link(id).a])
      for (const auto& [c, second] : extra[expected_.link(id).b])
        for (const auto& [far, other] : missing[c])
          if (const SwappedLinks swap{{id, other}, {first, second}};
              far == d && other != id && first != second &&
              (ports == Ports::any || fills_planned_ports(swap)))
            return swap;
    return std::nullopt;
  }

  void find_swaps(Ports ports) {
    LooseLinks missing;
    LooseLinks extra;
    const auto add = [](LooseLinks& loose, NodeId a, NodeId b, LinkId id) {
      if (a == none || b == none) return;
      loose[a].emplace_back(b, id);
      loose[b].emplace_back(a, id);
    };
    const auto remove = [](LooseLinks& loose, NodeId a, NodeId b, LinkId id) {
      std::erase(loose[a], std::pair(b, id));
      std::erase(loose[b], std::pair(a, id));
    };
    for (const LinkId id : result_.missing)
      add(missing, expected_.link(id).a, expected_.link(id).b, id);
    for (const LinkId id : result_.extra)
      add(extra, map_[found_.link(id).a], map_[found_.link(id).b], id);
    for (const LinkId id : std::vector(result_.missing)) {
      if (!std::ranges::binary_search(result_.missing, id)) continue;
      const auto swap = swap_with(id, missing, extra, ports);
      if (!swap) continue;
      result_.swaps.push_back(*swap);
      for (const LinkId link : swap->expected) {
        remove(missing, expected_.link(link).a, expected_.link(link).b, link);
        std::erase(result_.missing, link);
      }
      for (const LinkId link : swap->found) {
        remove(extra, map_[found_.link(link).a], map_[found_.link(link).b], link);
        std::erase(result_.extra, link);
      }
    }
  }

  void find_moves() {
    std::multimap<std::pair<NodeId, NodeId>, LinkId> missing;
    for (const LinkId id : result_.missing)
      missing.emplace(std::minmax(expected_.link(id).a, expected_.link(id).b), id);
    std::erase_if(result_.extra, [&](LinkId id) {
      const auto [first, last] =
          missing.equal_range(std::minmax(map_[found_.link(id).a], map_[found_.link(id).b]));
      if (first == last || !is_in_wrong_port(id)) return false;
      result_.pairs.push_back(result_.moves.emplace_back(LinkPair{first->second, id}));
      missing.erase(first);
      return true;
    });
    result_.missing.clear();
    for (const auto& [ends, id] : missing) result_.missing.push_back(id);
    std::ranges::sort(result_.missing);
  }

  const Topology& found_;
  const Topology& expected_;
  const NodeMap& map_;
  std::vector<std::string> ports_;
  /// For links of endpoints, and for links between switches.
  std::array<bool, 2> shows_parallel_cables_{};
  LinkPairing result_;
};

}  // namespace

LinkPairing pair_links(const Topology& found, std::span<const std::uint32_t> found_colours,
                       const Topology& expected, std::span<const std::uint32_t> expected_colours,
                       const NodeMap& map, std::vector<std::string> ports) {
  return LinkPairer(found, expected, map, std::move(ports)).pair(found_colours, expected_colours);
}

}  // namespace fabricscope::discovery
