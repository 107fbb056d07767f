#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/ids.h"
#include "model/graph/physics.h"

namespace fabricscope {

/// Larger fabrics are refused before they are built.
inline constexpr std::uint64_t max_node_count = 1 << 20;
inline constexpr std::uint64_t max_link_count = 1 << 22;

using Attributes = std::map<std::string, std::string, std::less<>>;

enum class NodeKind { endpoint, switch_node };

struct Node {
  std::string name;
  NodeKind kind = NodeKind::endpoint;
  /// Whether an endpoint relays others' packets. A switch always does.
  bool forwards = false;
  std::string server;
  std::string device;
  std::string location;
  /// Addresses of the node itself, such as a NIC's or a switch's loopback.
  std::vector<Address> addresses;
  std::vector<int> coordinates;
  /// The tier, where known: 0 for endpoints, 1 for the switches next to them, and so on.
  int layer = 0;
  /// The leaf, pod, board or cluster that the node belongs to, where known.
  std::string domain;
  /// Facts of the source format, kept through export.
  Attributes attributes;
};

struct Link {
  std::string name;
  NodeId a = 0;
  NodeId b = 0;
  double rate_gbps = 400;
  /// Stands in for the fabric's MAC, SerDes and wire latency together.
  std::optional<Duration> latency;
  /// A port's name, or the names of a port group joined by commas. Links that hold the same port
  /// of one node share its bandwidth.
  std::string a_port;
  std::string b_port;
  /// What that end answers a trace from, for packets that arrive over this link.
  Address a_address;
  Address b_address;
  std::string label;
  /// The class of link, such as nic, uplink, board, cable, wrap, l1 or l2.
  std::string role;
  PlaneId plane = 0;
  /// Shared by parallel cables that traces cannot tell apart; otherwise empty.
  std::string bundle;
  Attributes attributes;
};

/// How packets are routed, as data: with the graph it determines the PathSpace.
struct Routing {
  std::string kind = "shortest-path";
  /// Whether bulk traffic is dealt over all next hops. Otherwise a flow keeps to its hash's path.
  bool spray = false;
  Attributes settings;
  /// Whether probe packets are dealt out too. Absent: as bulk traffic is.
  std::optional<bool> spray_probes;

  bool sprays_probes() const { return spray_probes.value_or(spray); }
};

/// What a fabric is known to be: a spec's name with its keys, or `irregular`.
struct Family {
  std::string kind = "irregular";
  Attributes parameters;
};

/// Everything that a topology file holds.
struct TopologyData {
  std::vector<Node> nodes;
  std::vector<Link> links;
  Physics physics;
  Routing routing;
  Family family;
  /// Ports of one physical switch, for counting and pricing.
  std::uint32_t radix = 64;
};

/// A validated, immutable multigraph with dense ids.
class Topology {
 public:
  /// Gives each unnamed link the name `A--B`, or `A--B#n` among parallel links. Throws InputError
  /// for repeated names, self-loops, rates that are not positive and sizes beyond the limits.
  explicit Topology(TopologyData data);

  const TopologyData& data() const { return data_; }
  const Physics& physics() const { return data_.physics; }
  const Node& node(NodeId id) const { return data_.nodes[id]; }
  const Link& link(LinkId id) const { return data_.links[id]; }
  std::uint32_t node_count() const { return static_cast<std::uint32_t>(data_.nodes.size()); }
  std::uint32_t link_count() const { return static_cast<std::uint32_t>(data_.links.size()); }
  std::uint32_t arc_count() const { return 2 * link_count(); }
  std::uint32_t switch_count() const;
  /// In the order of their ids.
  std::span<const NodeId> endpoints() const { return endpoints_; }
  bool is_endpoint(NodeId id) const { return node(id).kind == NodeKind::endpoint; }
  bool forwards(NodeId id) const { return forwards_[id] != 0; }

  NodeId head(ArcId arc) const { return heads_[arc]; }
  NodeId tail(ArcId arc) const { return heads_[opposite(arc)]; }
  PlaneId plane(ArcId arc) const { return planes_[link_of(arc)]; }
  /// The arcs that leave a node, in the order of their ids.
  std::span<const ArcId> arcs_from(NodeId id) const {
    return {arcs_.data() + first_arc_[id], arcs_.data() + first_arc_[id + 1]};
  }
  /// The planes that a node has links in, ascending. Each is one interface of an endpoint.
  std::vector<PlaneId> planes_of(NodeId id) const;
  /// The direction of a link that leaves one of its ends.
  ArcId arc_from(NodeId id, LinkId link) const {
    return tail(forward_arc(link)) == id ? forward_arc(link) : backward_arc(link);
  }
  const std::string& head_port(ArcId arc) const;
  const Address& head_address(ArcId arc) const;
  Duration latency(LinkId id) const { return link(id).latency.value_or(physics().link_latency()); }

  std::optional<NodeId> find_node(std::string_view name) const;
  /// By its own name only.
  std::optional<LinkId> find_link(std::string_view name) const;

  /// These resolve what a user typed, and throw InputError with the nearest valid name.
  NodeId node_named(std::string_view name) const;
  NodeId endpoint_named(std::string_view name) const;
  /// That endpoint, or all those of the server of this name.
  std::vector<NodeId> endpoints_named(std::string_view name) const;
  /// Also takes `A--B`, in either order, where exactly one link joins the two.
  LinkId link_named(std::string_view name) const;

 private:
  void index_arcs();

  TopologyData data_;
  std::vector<NodeId> endpoints_;
  std::vector<std::uint8_t> forwards_;
  std::vector<NodeId> heads_;
  std::vector<PlaneId> planes_;
  std::vector<std::uint32_t> first_arc_;
  std::vector<ArcId> arcs_;
  std::vector<NodeId> nodes_by_name_;
  std::vector<LinkId> links_by_name_;
};

}  // namespace fabricscope
