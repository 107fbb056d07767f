#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "sim/sharing/share.h"

namespace fabricscope {

/// What traffic competes for: each link direction under its ArcId, then each direction of each
/// physical port that several links hold. A link deals its traffic evenly to its ports.
class FabricResources {
 public:
  explicit FabricResources(const Topology& topology);

  std::uint32_t count() const { return static_cast<std::uint32_t>(capacities_.size()); }
  /// When healthy, in bytes per nanosecond.
  double capacity(ResourceId resource) const { return capacities_[resource]; }
  bool has_shared_ports() const { return !ports_.empty(); }
  /// The shared ports at both ends of an arc.
  std::span<const Share> ports_of(ArcId arc) const {
    return port_shares_.empty() ? std::span<const Share>() : port_shares_[arc];
  }
  /// The resource itself, or for a port one of the arcs through it.
  ArcId arc_of(ResourceId resource) const {
    return resource < arc_count_ ? resource : ports_[resource - arc_count_].arc;
  }
  /// `NODE:PORT` for a port, and empty for an arc.
  std::string port_name(ResourceId resource) const {
    return resource < arc_count_ ? "" : ports_[resource - arc_count_].name;
  }

  struct Busiest {
    ResourceId resource = 0;
    double time_ns = 0;
  };
  /// The resource that needs longest to carry its bytes; the lowest id among equals.
  Busiest busiest(const ResourceTally& bytes) const;

 private:
  struct Port {
    ArcId arc;
    std::string name;
  };
  void add_shared_ports(const Topology& topology, NodeId node);

  std::uint32_t arc_count_;
  std::vector<double> capacities_;
  std::vector<Port> ports_;
  std::vector<std::vector<Share>> port_shares_;
};

}  // namespace fabricscope
