#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// Where a packet stands, as far as its way on depends on it. Each node is the place of its own id.
/// Ids above those are nodes as entered over certain arcs, such as a switch that holds a frame
/// which the sender has addressed to its relay.
using Place = std::uint32_t;

/// The share of its capacity that routing takes each impaired link direction to have left.
using ArcShares = std::map<ArcId, double>;

/// One direction of a link inside a node, which is no part of the graph and which routes cannot
/// avoid.
struct InnerLink {
  /// `NODE:PART`.
  std::string name;
  double rate_gbps = 0;
  /// The arcs of whose traffic it carries a share. There is at least one.
  std::vector<std::pair<ArcId, float>> loads;
};

/// Says which paths are routable, with no hash in it. Forwarding depends on the place and the
/// destination alone: the routable paths are the walks that follow next_arcs, and these never loop.
/// Implementations cache, so one object serves one thread.
class PathSpace {
 public:
  virtual ~PathSpace() = default;

  /// Replaces `arcs` with the ways on from place `at` to endpoint `dst` within a plane: none if
  /// `at` is `dst` or has no route, and otherwise only ways that reach `dst`. There is one entry
  /// per forwarding slot, so an arc repeats where it takes a larger share.
  virtual void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const = 0;

  /// The routes once the fabric has converged with exactly these links failed. Routes that cannot
  /// adapt, such as static tables, still lead over failed links, and traffic is lost there.
  virtual std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const = 0;

  /// The slots that sprayed packets are dealt to, where routing weighs the ways on. Null where they
  /// are those of next_arcs.
  virtual std::shared_ptr<const PathSpace> weighted(const ArcShares& /*shares*/) const {
    return nullptr;
  }

  /// True where a packet's source port names the links of endpoints that it takes, as
  /// model/routing/link_choice.h describes, in place of a hash.
  virtual bool sender_picks_links() const { return false; }

  /// True where no failure changes the ways on from an endpoint, or into one.
  virtual bool has_fixed_tables() const { return false; }

  /// False where nodes forward at layer 2, and answer no traceroute.
  virtual bool can_be_traced() const { return true; }

  virtual std::vector<InnerLink> inner_links() const { return {}; }

  /// What the times of traffic on these routes leave out, in words for the user.
  virtual std::vector<std::string> caveats() const { return {}; }

  /// True where endpoints that hang from one switch by one link each share all routes up to it.
  virtual bool routes_by_last_switch() const { return false; }

  /// The rule, in words for the user, that makes `arc` one of these next_arcs.
  virtual std::string reason_for(ArcId /*arc*/, Place /*at*/, NodeId /*dst*/,
                                 PlaneId /*plane*/) const {
    return "on a shortest path";
  }

  Place place_after(const Topology& topology, ArcId arc) const {
    return places_after_.empty() ? topology.head(arc) : places_after_[arc];
  }
  std::uint32_t place_count(const Topology& topology) const {
    return topology.node_count() + extra_place_count_;
  }

 protected:
  /// `places_after` has one entry for each arc. Without this call, an arc leads to its head.
  void set_places(std::vector<Place> places_after, std::uint32_t extra_count) {
    places_after_ = std::move(places_after);
    extra_place_count_ = extra_count;
  }

 private:
  std::vector<Place> places_after_;
  std::uint32_t extra_place_count_ = 0;
};

/// A graph with its routes. Cheap to copy.
struct Fabric {
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const PathSpace> paths;

  Place place_after(ArcId arc) const { return paths->place_after(*topology, arc); }
  std::uint32_t place_count() const { return paths->place_count(*topology); }
  /// With the slots that sprayed packets are dealt to.
  Fabric dealt(const ArcShares& shares = {}) const {
    const auto slots = paths->weighted(shares);
    return {topology, slots ? slots : paths};
  }
};

/// The distinct routable paths between two endpoints over all planes, at most `limit` of them.
std::vector<Path> routable_paths(const Fabric& fabric, NodeId src, NodeId dst, std::size_t limit);

/// Whether a path is one of the routable paths between its ends.
bool is_routable(const Fabric& fabric, const Path& path);

}  // namespace fabricscope
