#pragma once

#include <array>

#include "analysis/discovery/matching/wiring_graph.h"

namespace fabricscope::discovery {

/// An expected link, and the found link that is it.
struct LinkPair {
  LinkId expected = none;
  LinkId found = none;
  /// Nothing but their order chose among parallel links.
  bool is_arbitrary = false;
  /// The found link stands for several expected ones, which traces cannot tell apart.
  bool hides_cables = false;
};

struct SwappedLinks {
  std::array<LinkId, 2> expected;
  std::array<LinkId, 2> found;
};

struct LinkPairing {
  /// In the order of the expected links.
  std::vector<LinkPair> pairs;
  std::vector<SwappedLinks> swaps;
  /// The right nodes in wrong ports. They are among the pairs too.
  std::vector<LinkPair> moves;
  std::vector<LinkId> missing;
  std::vector<LinkId> extra;

  /// Whether the graphs are the same, whatever the ports.
  bool is_exact() const { return swaps.empty() && missing.empty() && extra.empty(); }
};

/// Pairs the links of two topologies whose nodes `map` relates. Only links of one colour pair up.
/// `ports` has, by found arc, the port that it leaves through as read_ports spells it, or is
/// empty.
LinkPairing pair_links(const Topology& found, std::span<const std::uint32_t> found_colours,
                       const Topology& expected, std::span<const std::uint32_t> expected_colours,
                       const NodeMap& map, std::vector<std::string> ports = {});

}  // namespace fabricscope::discovery
