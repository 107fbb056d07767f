#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fabricscope {

using NodeId = std::uint32_t;
/// One full-duplex cable, or one HCCL port group.
using LinkId = std::uint32_t;
/// One direction of a link: twice its id from a to b, and one more from b to a.
using ArcId = std::uint32_t;
/// A set of links that routes on its own: no path changes plane.
using PlaneId = std::uint32_t;
using ProbeId = std::uint32_t;
using SourcePort = std::uint16_t;
/// A network address as text: IPv4, IPv6 or an HCCL EID.
using Address = std::string;
/// Link directions in travel order.
using Path = std::vector<ArcId>;

constexpr LinkId link_of(ArcId arc) { return arc / 2; }
constexpr ArcId forward_arc(LinkId link) { return link * 2; }
constexpr ArcId backward_arc(LinkId link) { return link * 2 + 1; }
constexpr ArcId opposite(ArcId arc) { return arc ^ 1U; }

/// The same links, travelled the other way.
inline Path mirrored(const Path& path) {
  Path result(path.rbegin(), path.rend());
  for (ArcId& arc : result) arc = opposite(arc);
  return result;
}

}  // namespace fabricscope
