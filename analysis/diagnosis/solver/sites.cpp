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

Sites::Sites(const Topology& topology, const Tuning::Priors& priors)
    : topology_(topology),
      first_node_site_(3 * topology.link_count()),
      log_arc_share_(std::log(priors.arc_share / std::max(topology.link_count(), 1U))),
      log_link_share_(std::log(priors.link_share / std::max(topology.link_count(), 1U))),
      log_node_share_(std::log(priors.node_share / std::max(topology.link_count(), 1U))),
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

void Sites::name(SiteId site, Basis& basis) const {
  if (is_node(site)) {
    basis.node = topology_.node(node(site)).name;
    basis.node_part = (site - first_node_site_) % node_part_names.size();
    return;
  }
  basis.link = topology_.link(link(site)).name;
  if (kind(site) == SiteKind::arc) basis.node = topology_.node(topology_.tail(site)).name;
}

std::optional<SiteId> Sites::find(const Basis& basis) const {
  const std::optional<NodeId> node = topology_.find_node(basis.node);
  if (const std::optional<LinkId> link = topology_.find_link(basis.link))
    return node ? arcs_[topology_.link(*link).a == node ? forward_arc(*link) : backward_arc(*link)]
                : of_link(*link);
  if (!node || !basis.link.empty()) return std::nullopt;
  return of_node(*node, SiteKind::transit) + static_cast<SiteId>(basis.node_part);
}

double Sites::log_share(SiteId site) const {
  if (is_node(site)) return log_node_share_;
  return site < topology_.arc_count() ? log_arc_share_ : log_link_share_;
}

SiteId Sites::of_node(NodeId node, SiteKind kind) const {
  return first_node_site_ + 3 * node + static_cast<SiteId>(kind) -
         static_cast<SiteId>(SiteKind::transit);
}

template <typename Visit>
void Sites::for_each_site(ArcId arc, bool is_first, bool is_last, const Visit& visit) const {
  const NodeId head = topology_.head(arc);
  visit(of_arc(arc));
  visit(of_link(link_of(arc)));
  if (has_transit_[head] != 0 && !is_last) visit(of_node(head, SiteKind::transit));
  if (is_first && topology_.arcs_from(topology_.tail(arc)).size() > 1)
    visit(of_node(topology_.tail(arc), SiteKind::sender));
  if (is_last && topology_.arcs_from(head).size() > 1) visit(of_node(head, SiteKind::receiver));
}

void Sites::add_hop(const Path& path, std::size_t hop, std::vector<Crossing>& crossings) const {
  for_each_site(path[hop], hop == 0, hop + 1 == path.size(),
                [&](SiteId site) { add_crossing(site, crossings); });
}

void Sites::add_share(ArcId arc, float chance, NodeId src, NodeId dst,
                      std::vector<Crossing>& crossings) const {
  for_each_site(arc, topology_.tail(arc) == src, topology_.head(arc) == dst, [&](SiteId site) {
    crossings.push_back({site, chance, chance});
  });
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
