#include "analysis/diagnosis/solver/sites.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <tuple>

namespace fabricscope::diagnosing {
namespace {

void add_crossing(SiteId site, std::vector<Crossing>& crossings) {
  for (Crossing& crossing : crossings) {
    if (crossing.site != site) continue;
    crossing.count = 2;
    return;
  }
  crossings.push_back({.site = site});
}

}  // namespace

Sites::Sites(const Topology& topology)
    : topology_(topology),
      first_node_site_(3 * topology.link_count()),
      log_link_count_(std::log(std::max(topology.link_count(), 1U))),
      arcs_(topology.arc_count()),
      has_transit_(topology.node_count()) {
  std::map<std::tuple<std::string_view, NodeId, NodeId>, LinkId> first_cables;
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    LinkId first = id;
    if (!link.bundle.empty()) {
      const auto [low, high] = std::minmax(link.a, link.b);
      first = first_cables.try_emplace({link.bundle, low, high}, id).first->second;
      bundles_[first].push_back(id);
    }
    arcs_[forward_arc(id)] = topology.arc_from(link.a, first);
    arcs_[backward_arc(id)] = topology.arc_from(link.b, first);
  }
  // A switch with two links is on exactly their probes, and they are the likelier culprits.
  for (NodeId node = 0; node < topology.node_count(); ++node)
    has_transit_[node] = topology.forwards(node) &&
                         topology.arcs_from(node).size() > (topology.is_endpoint(node) ? 1U : 2U);
}

SiteKind Sites::kind(SiteId site) const {
  if (site < topology_.arc_count()) return SiteKind::arc;
  if (!is_node(site)) return SiteKind::link;
  return static_cast<SiteKind>(static_cast<SiteId>(SiteKind::transit) +
                               (site - first_node_site_) % 3);
}

LinkId Sites::link(SiteId site) const {
  return site < topology_.arc_count() ? link_of(site) : site - topology_.arc_count();
}

std::vector<LinkId> Sites::cables(LinkId link) const {
  const auto bundle = bundles_.find(link);
  return bundle == bundles_.end() ? std::vector{link} : bundle->second;
}

double Sites::log_share(SiteId site) const {
  static const double log_arc = std::log(0.28);
  static const double log_link = std::log(0.36);
  static const double log_node = std::log(0.04);
  if (is_node(site)) return log_node - log_link_count_;
  return (site < topology_.arc_count() ? log_arc : log_link) - log_link_count_;
}

SiteId Sites::of_node(NodeId node, SiteKind kind) const {
  return first_node_site_ + 3 * node + static_cast<SiteId>(kind) -
         static_cast<SiteId>(SiteKind::transit);
}

void Sites::add_hop(const Path& path, std::size_t hop, std::vector<Crossing>& crossings) const {
  const ArcId arc = path[hop];
  const NodeId head = topology_.head(arc);
  add_crossing(arcs_[arc], crossings);
  add_crossing(of_link(link_of(arc)), crossings);
  if (has_transit_[head] != 0 && hop + 1 < path.size())
    add_crossing(of_node(head, SiteKind::transit), crossings);
  if (hop == 0 && topology_.arcs_from(topology_.tail(arc)).size() > 1)
    add_crossing(of_node(topology_.tail(arc), SiteKind::sender), crossings);
  if (hop + 1 == path.size() && topology_.arcs_from(head).size() > 1)
    add_crossing(of_node(head, SiteKind::receiver), crossings);
}

void Sites::add_path(const Path& path, std::vector<Crossing>& crossings) const {
  for (std::size_t hop = 0; hop < path.size(); ++hop) add_hop(path, hop, crossings);
}

void Sites::mark_trace_end(const Path& path, std::uint32_t link_count,
                           std::vector<Crossing>& crossings) const {
  // A withdrawn route stops a trace at its source, however far away the fault is.
  if (link_count == 0 || link_count >= path.size()) return;
  std::vector<Crossing> ends = {
      {.site = of_node(topology_.tail(path[link_count]), SiteKind::transit)}};
  add_hop(path, link_count, ends);
  for (Crossing& crossing : crossings)
    crossing.ends_trace = std::ranges::find(ends, crossing.site, &Crossing::site) != ends.end();
}

}  // namespace fabricscope::diagnosing
