#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"
#include "topologies/generators/spec.h"

namespace fabricscope::generators {

inline constexpr std::uint32_t max_plane_count = 64;

constexpr std::uint32_t divide_up(std::uint32_t total, std::uint32_t share) {
  return (total + share - 1) / share;
}

std::string numbered(std::string_view prefix, std::size_t number);

/// Collects a generated fabric. It reads the keys that every spec takes, except `routing`.
class Builder {
 public:
  explicit Builder(Spec& spec, const Physics& physics = {}, double default_rate_gbps = 400);

  /// Refuses a fabric beyond the limits. Call it before adding anything.
  void reserve(double node_count, double link_count);

  std::uint32_t radix() const { return data_.radix; }
  double rate_gbps() const { return rate_gbps_; }
  Routing& routing() { return data_.routing; }
  std::uint32_t node_count() const { return static_cast<std::uint32_t>(data_.nodes.size()); }
  Node& node(NodeId id) { return data_.nodes[id]; }

  NodeId add_endpoint(std::string name, std::string domain);
  NodeId add_switch(std::string name, int layer, std::string domain = {});
  /// Joins the next free numbered port of each node. The reference lasts until the next link.
  Link& add_link(NodeId a, NodeId b, std::string_view role, PlaneId plane = 0);
  /// Another link like the last, from another node, that shares the last one's port at its end `b`.
  /// Their one cable counts there, so neither has a port at `a`.
  void add_link_sharing_port(NodeId a);

  /// Reads the key `switches`, where the kind of spec allows it.
  Topology finish();

 private:
  Spec& spec_;
  TopologyData data_;
  double rate_gbps_;
  std::vector<std::uint32_t> used_ports_;
};

}  // namespace fabricscope::generators
