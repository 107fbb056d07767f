#include "analysis/diagnosis/stakes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/basics/disjoint_sets.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// Of a larger group, only this many members are tried.
constexpr std::size_t tried_member_limit = 8;

/// A link, or a node with all its links.
struct Drain {
  std::vector<LinkId> links;
  std::optional<NodeId> node;
};

class StakeFinder {
 public:
  StakeFinder(const Topology& topology, std::span<const Finding> findings)
      : topology_(topology), depths_(topology.node_count(), UINT32_MAX) {
    std::vector<NodeId> queue(topology.endpoints().begin(), topology.endpoints().end());
    for (const NodeId node : queue) depths_[node] = 0;
    for (std::size_t next = 0; next < queue.size(); ++next)
      for (const ArcId arc : topology.arcs_from(queue[next]))
        if (const NodeId head = topology.head(arc); depths_[head] == UINT32_MAX) {
          depths_[head] = depths_[queue[next]] + 1;
          queue.push_back(head);
        }
    for (const Finding& finding : findings)
      if (finding.open && finding.kind == FindingKind::down && finding.links.size() == 1)
        if (const auto link = topology.find_link(finding.links[0])) down_.insert(*link);
  }

  Stakes of(const Finding& finding) const {
    Stakes stakes;
    std::set<std::string> hosts;
    std::size_t tried_count = 0;
    for (const Drain& drain : drains_of(finding)) {
      const std::vector<NodeId> lower = lower_ends(drain);
      add_hosts(lower, hosts);
      if (tried_count++ >= tried_member_limit) continue;
      for (const NodeId node : lower)
        if (const double share = capacity_left(node, drain);
            stakes.narrowest_node.empty() || share < stakes.capacity_left) {
          stakes.narrowest_node = topology_.node(node).name;
          stakes.capacity_left = share;
        }
      if (std::vector<std::string> cut = cut_off_by(drain); cut.size() > stakes.cut_off.size())
        stakes.cut_off = std::move(cut);
    }
    stakes.hosts.assign(hosts.begin(), hosts.end());
    return stakes;
  }

 private:
  std::vector<Drain> drains_of(const Finding& finding) const {
    std::vector<Drain> drains;
    for (const std::string& name : finding.links)
      if (const auto link = topology_.find_link(name)) drains.push_back({{*link}});
    if (const auto node = topology_.find_node(finding.node)) {
      Drain& drain = drains.emplace_back(Drain{.node = node});
      for (const ArcId arc : topology_.arcs_from(*node)) drain.links.push_back(link_of(arc));
    }
    return drains;
  }

  std::vector<NodeId> lower_ends(const Drain& drain) const {
    if (drain.node && topology_.is_endpoint(*drain.node)) return {*drain.node};
    std::vector<NodeId> ends;
    for (const LinkId link : drain.links)
      for (const ArcId arc : {forward_arc(link), backward_arc(link)})
        if (topology_.tail(arc) != drain.node && leads_up(arc)) ends.push_back(topology_.tail(arc));
    return ends;
  }

  /// Or sideways, as between the endpoints of a torus.
  bool leads_up(ArcId arc) const {
    return depths_[topology_.tail(arc)] <= depths_[topology_.head(arc)];
  }

  void add_hosts(std::vector<NodeId> queue, std::set<std::string>& hosts) const {
    std::set<NodeId> seen(queue.begin(), queue.end());
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const Node& node = topology_.node(queue[next]);
      if (node.kind == NodeKind::endpoint)
        hosts.insert(node.server.empty() ? node.name : node.server);
      for (const ArcId arc : topology_.arcs_from(queue[next]))
        if (!leads_up(arc) && seen.insert(topology_.head(arc)).second)
          queue.push_back(topology_.head(arc));
    }
  }

  double capacity_left(NodeId node, const Drain& drain) const {
    double all_gbps = 0;
    double left_gbps = 0;
    for (const ArcId arc : topology_.arcs_from(node)) {
      if (!leads_up(arc)) continue;
      const LinkId link = link_of(arc);
      all_gbps += topology_.link(link).rate_gbps;
      if (!down_.contains(link) && std::ranges::count(drain.links, link) == 0)
        left_gbps += topology_.link(link).rate_gbps;
    }
    return all_gbps > 0 ? std::round(left_gbps / all_gbps * 1e4) / 1e4 : 0;
  }

  /// For each link that is not gone, the part of the fabric that it belongs to.
  DisjointSets parts_without(const std::vector<bool>& is_gone) const {
    DisjointSets parts(topology_.link_count());
    for (NodeId node = 0; node < topology_.node_count(); ++node) {
      if (!topology_.forwards(node)) continue;
      std::map<PlaneId, LinkId> firsts;
      for (const ArcId arc : topology_.arcs_from(node))
        if (!is_gone[link_of(arc)])
          parts.join(firsts.try_emplace(topology_.plane(arc), link_of(arc)).first->second,
                     link_of(arc));
    }
    return parts;
  }

  /// Of each part that falls apart, the piece with the most endpoints goes on as the fabric.
  std::vector<std::string> cut_off_by(const Drain& drain) const {
    std::vector<bool> was_gone(topology_.link_count());
    for (const LinkId link : down_) was_gone[link] = true;
    std::vector<bool> is_gone = was_gone;
    for (const LinkId link : drain.links) {
      was_gone[link] = false;
      is_gone[link] = true;
    }
    const DisjointSets before = parts_without(was_gone);
    const DisjointSets after = parts_without(is_gone);
    std::vector<std::uint32_t> sizes(topology_.link_count());
    std::map<LinkId, LinkId> main_pieces;
    for (const NodeId node : topology_.endpoints())
      for (const ArcId arc : topology_.arcs_from(node)) {
        if (is_gone[link_of(arc)]) continue;
        const LinkId piece = after.find(link_of(arc));
        LinkId& main = main_pieces.try_emplace(before.find(link_of(arc)), piece).first->second;
        if (++sizes[piece] > sizes[main]) main = piece;
      }
    const auto was_linked = [&](ArcId arc) { return !was_gone[link_of(arc)]; };
    const auto is_linked = [&](ArcId arc) {
      return !is_gone[link_of(arc)] &&
             main_pieces.at(before.find(link_of(arc))) == after.find(link_of(arc));
    };
    std::vector<std::string> names;
    for (const NodeId node : topology_.endpoints())
      if (const auto arcs = topology_.arcs_from(node);
          std::ranges::any_of(arcs, was_linked) && std::ranges::none_of(arcs, is_linked))
        names.push_back(topology_.node(node).name);
    return names;
  }

  const Topology& topology_;
  /// The links to the nearest endpoint.
  std::vector<std::uint32_t> depths_;
  std::set<LinkId> down_;
};

bool has_stakes(const Finding& finding) {
  return finding.open && finding.kind != FindingKind::agent_down &&
         finding.kind != FindingKind::slow_host;
}

}  // namespace

void add_stakes(const Topology& topology, std::span<Finding> findings) {
  if (std::ranges::none_of(findings, has_stakes)) return;
  const StakeFinder finder(topology, findings);
  for (Finding& finding : findings)
    if (has_stakes(finding)) finding.stakes = finder.of(finding);
}

std::vector<std::string> describe(const Stakes& stakes, bool is_down) {
  std::vector<std::string> sentences;
  if (!stakes.hosts.empty())
    sentences.push_back(fmt::format("{} behind it: {}", count_of(stakes.hosts.size(), "host"),
                                    some_of(stakes.hosts)));
  if (!stakes.cut_off.empty())
    sentences.push_back(
        fmt::format("{} {}: {}", is_down ? "it cuts off" : "draining it would cut off",
                    count_of(stakes.cut_off.size(), "endpoint"), some_of(stakes.cut_off)));
  else if (!stakes.narrowest_node.empty())
    sentences.push_back(
        fmt::format("without it {} keeps {} of its capacity, and nothing is cut off",
                    stakes.narrowest_node, format_percent(stakes.capacity_left)));
  if (stakes.slowdown)
    sentences.push_back(
        fmt::format("the workload takes {:.2f} times as long (simulated)", *stakes.slowdown));
  return sentences;
}

}  // namespace fabricscope
