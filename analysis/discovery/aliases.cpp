#include "analysis/discovery/aliases.h"

#include <cmath>
#include <tuple>

#include "model/basics/sort_unique.h"

namespace fabricscope::discovery {
namespace {

/// The accepted chance that all the traces behind a claim were cut short by silence.
constexpr double cut_short_risk = 1e-4;
/// A trace that goes on past the claimed end outweighs this many that stop there.
constexpr std::uint32_t refutation_weight = 8;

/// That the node `last`, where some traces end, is the node `target`, where they should end.
struct EndClaim {
  Alias last = none;
  Alias target = none;
  std::uint32_t flow = 0;
  std::uint32_t support = 0;
  std::uint32_t refutation_count = 0;
};

/// The one node that an interface's traces start with, or none.
Alias only_first_hop(const Survey& survey, const NodePartition& nodes, Alias interface) {
  Alias found = none;
  for (const std::uint32_t index : nodes.flows_with(interface)) {
    const Alias hop = nodes.node_of(survey.hops(survey.flows()[index]).front());
    if (hop == none) continue;
    if (found != none && hop != found) return none;
    found = hop;
  }
  return found;
}

/// By interface: whether it has been seen to answer from another address than its own. Its own is
/// then the address of one port, like any other.
std::vector<bool> answers_by_port(const Survey& survey, const AliasResolution& resolution) {
  std::vector<bool> by_port(survey.interface_count());
  if (!survey.destination_answers()) return by_port;
  for (Alias address = survey.interface_count(); address < survey.alias_count(); ++address) {
    const auto flows = resolution.nodes.flows_with(address);
    if (survey.owner(address) != none || flows.size() < resolution.needed_support) continue;
    const Alias dst = survey.flows()[flows.front()].dst;
    const auto ends_there = [&](std::uint32_t index) {
      const TracedFlow& flow = survey.flows()[index];
      return flow.dst == dst && survey.hops(flow).back() == address;
    };
    if (std::ranges::all_of(flows, ends_there)) by_port[dst] = true;
  }
  return by_port;
}

void merge_predecessors(const Survey& survey, const std::vector<bool>& by_port,
                        NodePartition& nodes, Alias address) {
  if (nodes.is_shared(address) || nodes.flows_with(address).empty()) return;
  std::vector<Alias> predecessors;
  if (const Alias owner = survey.owner(address); owner != none && !by_port[owner]) {
    // An endpoint may answer from its own address whichever port a packet came in by.
    predecessors.push_back(only_first_hop(survey, nodes, owner));
    if (predecessors.back() == none) return;
  }
  for (const std::uint32_t index : nodes.flows_with(address)) {
    const TracedFlow& flow = survey.flows()[index];
    const auto hops = survey.hops(flow);
    const auto position = static_cast<std::size_t>(std::ranges::find(hops, address) - hops.begin());
    const Alias before = nodes.node_of(survey.before(flow, position));
    if (before != none) predecessors.push_back(before);
  }
  sort_unique(predecessors);
  if (std::ranges::count_if(predecessors, [&](Alias node) { return nodes.is_named(node); }) > 1)
    return;
  for (const Alias node : predecessors) nodes.try_merge(predecessors.front(), node);
}

/// The best supported first.
std::vector<EndClaim> end_claims(const Survey& survey, const NodePartition& nodes) {
  std::vector<Alias> targets(survey.interface_count());
  for (Alias alias = 0; alias < targets.size(); ++alias)
    targets[alias] = survey.destination_answers() ? alias : only_first_hop(survey, nodes, alias);

  std::unordered_map<std::uint64_t, EndClaim> claims;
  std::vector<bool> is_claimed(survey.alias_count());
  const auto flows = survey.flows();
  for (std::uint32_t index = 0; index < flows.size(); ++index) {
    const Alias last = nodes.node_of(survey.hops(flows[index]).back());
    const Alias target = targets[flows[index].dst];
    if (target == none || target == last || flows[index].is_cut) continue;
    ++claims.try_emplace(pair_key(last, target), EndClaim{last, target, index})
          .first->second.support;
    is_claimed[last] = true;
  }
  for (const TracedFlow& flow : flows) {
    for (const Alias hop : survey.hops(flow).first(flow.hop_count - 1)) {
      if (hop == none || !is_claimed[nodes.node_of(hop)]) continue;
      const auto claim = claims.find(pair_key(nodes.node_of(hop), targets[flow.dst]));
      if (claim != claims.end()) ++claim->second.refutation_count;
    }
  }
  std::vector<EndClaim> standing;
  for (auto& [key, claim] : claims) {
    if (claim.support <= refutation_weight * claim.refutation_count) continue;
    claim.support -= refutation_weight * claim.refutation_count;
    standing.push_back(claim);
  }
  std::ranges::sort(standing, [](const EndClaim& x, const EndClaim& y) {
    return std::tie(y.support, x.flow) < std::tie(x.support, y.flow);
  });
  return standing;
}

/// One flow for each node that has an open claim, which is enough to join them all in time.
std::vector<std::uint32_t> flows_to_confirm(const Survey& survey, const NodePartition& nodes,
                                            std::span<const EndClaim> claims) {
  std::vector<std::uint32_t> flows;
  std::vector<bool> is_served(survey.alias_count());
  for (const EndClaim& claim : claims) {
    if (is_served[claim.last] && is_served[claim.target]) continue;
    if (!nodes.can_merge(claim.last, claim.target)) continue;
    is_served[claim.last] = is_served[claim.target] = true;
    flows.push_back(claim.flow);
  }
  return flows;
}

}  // namespace

AliasResolution resolve_aliases(const Survey& survey, double silent_share) {
  const double needed = std::log(cut_short_risk) / std::log(std::clamp(silent_share, 1e-9, 0.5));
  AliasResolution result{NodePartition(survey),
                         static_cast<std::uint32_t>(std::clamp(std::ceil(needed), 2.0, 8.0))};
  const std::vector<bool> by_port = answers_by_port(survey, result);
  for (Alias address = survey.interface_count(); address < survey.alias_count(); ++address)
    merge_predecessors(survey, by_port, result.nodes, address);

  // Each merge pools the support of further claims.
  std::vector<EndClaim> claims;
  for (bool has_merged = true; has_merged;) {
    has_merged = false;
    claims = end_claims(survey, result.nodes);
    for (const EndClaim& claim : claims)
      if (claim.support >= result.needed_support)
        has_merged |= result.nodes.try_merge(claim.last, claim.target);
  }
  result.unconfirmed_flows = flows_to_confirm(survey, result.nodes, claims);
  return result;
}

}  // namespace fabricscope::discovery
