#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topologies/sg2262/wiring.h"

namespace fabricscope::sg2262 {

/// What a chip knows of another in its cluster.
struct Peer {
  static constexpr std::uint32_t unheard = UINT32_MAX;
  /// From chip to chip: a switch between two adds none.
  std::uint32_t hops = unheard;
  /// The ports that start a shortest way there.
  PortSet ports;
};

/// The broadcast messages that reached one chip.
struct BroadcastCounts {
  std::uint32_t accepted_count = 0;
  /// Dropped: they came a longer way than one before.
  std::uint32_t late_count = 0;
  /// Dropped: they carry this chip's own MAC id.
  std::uint32_t own_count = 0;
  /// Dropped: they belong to another cluster.
  std::uint32_t foreign_count = 0;
};

/// What set-up leaves a chip with, from which its CLE is programmed.
struct ChipView {
  PortSet live_ports;
  /// By index in the cluster. Empty in the single-layer clos.
  std::vector<Peer> peers;
  BroadcastCounts broadcast;
};

/// Static configuration, from the wiring plan. By node.
std::vector<ChipView> plan_views(const Wiring& wiring);

/// Dynamic set-up: every chip broadcasts its MAC id over the links that work. By node.
std::vector<ChipView> broadcast_views(const Wiring& wiring, std::span<const LinkId> failed);

}  // namespace fabricscope::sg2262
