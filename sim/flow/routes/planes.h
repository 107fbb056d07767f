#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope::sharing {

/// Ranks the planes of each endpoint for bulk traffic: the network that joins the fewest endpoints
/// first, as a scale-up network does, and among those the fastest.
class PlaneRanking {
 public:
  struct Attachment {
    PlaneId plane = 0;
    /// Tells the connected parts of one plane apart.
    NodeId part = 0;
    std::uint32_t endpoint_count = 0;
    double rate_gbps = 0;

    bool ties_with(const Attachment& other) const {
      return endpoint_count == other.endpoint_count && rate_gbps == other.rate_gbps;
    }
  };

  explicit PlaneRanking(const Topology& topology);

  /// Best first.
  std::span<const Attachment> of(NodeId endpoint) const { return attachments_[endpoint]; }
  bool reaches(const Attachment& from, NodeId endpoint) const;
  /// The endpoints on its server's scale-up network, itself among them; none where it has none.
  std::span<const NodeId> server_of(NodeId endpoint) const {
    return servers_[server_ids_[endpoint]];
  }

  /// Whether bulk traffic is dealt over all ways in a plane whatever the routing, as NVLink stripes
  /// it over a server's NVSwitches.
  bool is_striped(PlaneId plane) const { return std::ranges::count(striped_, plane) > 0; }
  bool has_striped_planes() const { return !striped_.empty(); }

 private:
  void attach(const Topology& topology, PlaneId plane, std::span<const LinkId> links);

  std::vector<std::vector<Attachment>> attachments_;
  std::vector<PlaneId> striped_;
  std::vector<std::uint32_t> server_ids_;
  std::vector<std::vector<NodeId>> servers_;
};

}  // namespace fabricscope::sharing
