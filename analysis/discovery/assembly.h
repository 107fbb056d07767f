#pragma once

#include <map>

#include "analysis/discovery/discover.h"
#include "analysis/discovery/hop_graph.h"
#include "analysis/discovery/plane_joins.h"

namespace fabricscope::discovery {

/// Turns the directed graphs of all planes into one topology.
class Assembly {
 public:
  explicit Assembly(std::span<const EndpointInfo> endpoints);

  /// Returns how many addresses were left out, because it is unknown which switch they belong to.
  std::size_t add_plane(const Survey& survey, const NodePartition& nodes);

  /// After the last plane, and only where destinations answer traces.
  std::size_t join_planes(PacedTracer& tracer) {
    return discovery::join_planes(tracer, data_, paths_);
  }

  /// Names and orders the switches, and finds layers and domains. Sets `topology` and `paths`.
  Discovery finish() &&;

 private:
  struct Plane;
  void add_switches(Plane& plane);
  void add_cables(const Plane& plane, Alias near, Alias far);
  void add_paths(const Plane& plane);
  void address_endpoint_links(const Survey& survey, std::size_t first_link);
  void order_switches();

  TopologyData data_;
  std::size_t endpoint_count_;
  /// A switch that serves several planes from one address is one switch.
  std::map<Address, NodeId> by_shared_address_;
  std::vector<TracedPath> paths_;
};

}  // namespace fabricscope::discovery
