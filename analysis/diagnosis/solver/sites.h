#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/diagnosis/tuning.h"
#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"

namespace fabricscope::diagnosing {

/// Something that can be at fault. The cables of a bundle share the sites of the first of them.
using SiteId = std::uint32_t;

enum class SiteKind {
  arc,
  /// Both directions at once.
  link,
  /// All that a node forwards.
  transit,
  /// What an endpoint with several links receives for itself, and what it sends.
  receiver,
  sender,
};

struct Crossing {
  SiteId site = 0;
  /// How often a packet crosses it on average. A round trip may do so twice.
  float count = 1;
  /// The chance that a packet does so on one way: the higher, where there are two.
  float chance = 1;
  /// A trace of the failing flow ended here.
  bool ends_trace = false;

  bool is_certain() const { return chance > 0.9999F; }
};

/// Numbers the sites of a topology densely.
class Sites {
 public:
  Sites(const Topology& topology, const Tuning::Priors& priors);

  const Topology& topology() const { return topology_; }
  std::uint32_t count() const { return first_node_site_ + 3 * topology_.node_count(); }
  SiteKind kind(SiteId site) const;
  bool is_node(SiteId site) const { return site >= first_node_site_; }
  NodeId node(SiteId site) const { return (site - first_node_site_) / 3; }
  LinkId link(SiteId site) const;
  SiteId of_link(LinkId link) const {
    return topology_.arc_count() + link_of(of_arc(forward_arc(link)));
  }
  /// The link itself, or all the cables of the bundle that it stands for.
  std::vector<LinkId> cables(LinkId link) const;
  /// Writes a site into a basis by its names, and finds it again if this topology has it.
  void name(SiteId site, Basis& basis) const;
  std::optional<SiteId> find(const Basis& basis) const;
  /// The logarithm of the share of all faults that this site is expected to have.
  double log_share(SiteId site) const;

  /// Adds the sites along one way of a probe.
  void add_path(const Path& path, std::vector<Crossing>& crossings) const;
  /// Appends, with repeats, the sites that this share of the packets from `src` to `dst` meet on an
  /// arc.
  void add_share(ArcId arc, float chance, NodeId src, NodeId dst,
                 std::vector<Crossing>& crossings) const;
  /// Marks the sites that can stop a trace after it crossed this many links of the path.
  void mark_trace_end(const Path& path, std::uint32_t link_count,
                      std::vector<Crossing>& crossings) const;

 private:
  SiteId of_arc(ArcId arc) const { return bundles_.empty() ? arc : arcs_[arc]; }
  SiteId of_node(NodeId node, SiteKind kind) const;
  template <typename Visit>
  void for_each_site(ArcId arc, bool is_first, bool is_last, const Visit& visit) const;
  void add_hop(const Path& path, std::size_t hop, std::vector<Crossing>& crossings) const;

  const Topology& topology_;
  SiteId first_node_site_;
  double log_arc_share_;
  double log_link_share_;
  double log_node_share_;
  std::vector<SiteId> arcs_;
  std::vector<std::uint8_t> has_transit_;
  std::map<LinkId, std::vector<LinkId>> bundles_;
};

}  // namespace fabricscope::diagnosing
