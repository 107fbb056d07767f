#include "analysis/discovery/lldp/chassis_match.h"

#include <algorithm>
#include <set>

#include "analysis/discovery/host_names.h"

namespace fabricscope::discovery {
namespace {

/// Why a box is thought to be a switch, the weakest first. A management switch may well hang on
/// the same hosts as a leaf, but on none of their endpoints.
enum class ChassisEvidence { neighbours, endpoint_port, address };

class ChassisMatcher {
 public:
  ChassisMatcher(const LldpGraph& lldp, const Topology& topology)
      : lldp_(lldp),
        topology_(topology),
        match_{std::vector(topology.node_count(), none),
               std::vector<std::vector<NodeId>>(lldp.boxes().size())},
        nodes_(lldp.boxes().size(), none) {
    for (const NodeId id : topology.endpoints()) match_.boxes[id] = lldp.host_of(id);
    for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
      if (!topology.is_endpoint(topology.head(arc)) && !topology.head_address(arc).empty())
        by_address_[topology.head_address(arc)] = topology.head(arc);
  }

  ChassisMatch match(std::span<const std::string> likely_names) && {
    while (identify_more()) continue;
    likely_names_ = likely_names;
    while (!likely_names.empty() && identify_more()) continue;
    return std::move(match_);
  }

 private:
  bool is_open(NodeId id) const { return match_.boxes[id] == none; }

  /// The nodes that the far end of a cable may be, as far as that box is identified.
  std::vector<NodeId> far_nodes(std::uint32_t far, const LldpCable& cable) const {
    if (cable.far.endpoint != none) return {cable.far.endpoint};
    return nodes_[far] != none ? std::vector{nodes_[far]} : lldp_.boxes()[far].endpoints;
  }

  ChassisEvidence find_candidates(std::uint32_t box) {
    std::vector<NodeId>& candidates = match_.candidates[box];
    candidates.clear();
    for (const Address& address : lldp_.boxes()[box].chassis.addresses) {
      const auto owner = by_address_.find(address);
      if (owner == by_address_.end() || !is_open(owner->second)) continue;
      candidates = {owner->second};
      return ChassisEvidence::address;
    }
    auto evidence = ChassisEvidence::neighbours;
    std::map<NodeId, std::size_t> votes;
    std::size_t voter_count = 0;
    std::size_t most = 0;
    for (const auto& [far, cables] : lldp_.cables_from(box)) {
      for (const LldpCable& cable : cables) {
        std::set<NodeId> switches;
        for (const NodeId node : far_nodes(far, cable))
          for (const ArcId arc : topology_.arcs_from(node)) switches.insert(topology_.head(arc));
        voter_count += !switches.empty();
        for (const NodeId id : switches)
          if (is_open(id)) most = std::max(most, ++votes[id]);
        if (cable.far.endpoint != none) evidence = ChassisEvidence::endpoint_port;
      }
    }
    // A few cables may be up and yet carry no route.
    for (const auto& [id, count] : votes)
      if (count == most && 4 * count >= 3 * voter_count) candidates.push_back(id);
    if (likely_names_.empty()) return evidence;
    const std::string name = bare_name(lldp_.boxes()[box].chassis.name);
    const auto likely = std::ranges::find(candidates, name,
                                          [&](NodeId id) { return bare_name(likely_names_[id]); });
    if (likely != candidates.end() && !name.empty()) candidates = {*likely};
    return evidence;
  }

  bool identify_more() {
    std::map<NodeId, std::map<ChassisEvidence, std::vector<std::uint32_t>>> claims;
    for (std::uint32_t box = 0; box < nodes_.size(); ++box) {
      if (nodes_[box] != none || !lldp_.boxes()[box].endpoints.empty()) continue;
      const ChassisEvidence evidence = find_candidates(box);
      if (match_.candidates[box].size() == 1)
        claims[match_.candidates[box].front()][evidence].push_back(box);
    }
    bool has_identified = false;
    for (const auto& [id, by_evidence] : claims) {
      const std::vector<std::uint32_t>& strongest = by_evidence.rbegin()->second;
      if (strongest.size() != 1) continue;
      match_.boxes[id] = strongest.front();
      nodes_[strongest.front()] = id;
      has_identified = true;
    }
    return has_identified;
  }

  const LldpGraph& lldp_;
  const Topology& topology_;
  ChassisMatch match_;
  /// By box: the switch that it is, or none.
  std::vector<NodeId> nodes_;
  std::map<Address, NodeId> by_address_;
  /// Empty until all else has been tried.
  std::span<const std::string> likely_names_;
};

}  // namespace

ChassisMatch match_chassis(const LldpGraph& lldp, const Topology& topology,
                           std::span<const std::string> likely_names) {
  return ChassisMatcher(lldp, topology).match(likely_names);
}

}  // namespace fabricscope::discovery
