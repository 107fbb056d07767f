#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/routing/path_space.h"
#include "sim/world/share.h"

namespace fabricscope {

/// What some flows asked of resources.
struct ResourceLoad {
  ResourceTally wire_bytes;
  /// What faults added to the time that those bytes take at the healthy rate.
  ResourceTally held_ns;

  void add(const ResourceLoad& other, double factor) {
    wire_bytes.add(other.wire_bytes, factor);
    held_ns.add(other.held_ns, factor);
  }
  void clear() {
    wire_bytes.clear();
    held_ns.clear();
  }
};

/// What traffic competes for: each link direction under its ArcId, then each direction of each
/// physical port that several links hold, then the links inside nodes, which count as such ports
/// too. A link deals its traffic evenly to its ports.
class FabricResources {
 public:
  explicit FabricResources(const Fabric& fabric);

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
  /// `NODE:PORT` for a port, an inner link's name, and empty for an arc.
  std::string port_name(ResourceId resource) const {
    return resource < arc_count_ ? "" : ports_[resource - arc_count_].name;
  }

  /// Whether it is a link inside a node, and so no part of any cable.
  bool is_inner(ResourceId resource) const { return resource >= first_inner_; }

  struct Busiest {
    ResourceId resource = 0;
    double time_ns = 0;
  };
  /// The resource that is busy for longest; the lowest id among equals.
  Busiest busiest(const ResourceLoad& load) const;
  /// The time for which each resource is busy with a load.
  ResourceTally busy_ns(const ResourceLoad& load) const;

 private:
  struct Port {
    ArcId arc;
    std::string name;
  };
  void add_shared_ports(const Topology& topology, NodeId node);

  std::uint32_t arc_count_;
  ResourceId first_inner_ = 0;
  std::vector<double> capacities_;
  std::vector<Port> ports_;
  std::vector<std::vector<Share>> port_shares_;
};

}  // namespace fabricscope
