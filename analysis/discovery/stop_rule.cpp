#include "analysis/discovery/stop_rule.h"

#include <cmath>

#include "model/basics/disjoint_sets.h"

namespace fabricscope::discovery {
namespace {

/// Caps the estimate of how many flows it takes to hit one arc.
constexpr double max_flows_per_hit = 4096;
/// A direction that this many expected hits do not show is taken to be unused.
constexpr double reverse_hit_count = 10;

/// The arcs among which a node chooses by hash: those seen to lead to the same destination.
struct HopChoice {
  std::uint32_t arc_count = 0;
  std::uint32_t flow_count = 0;
  const SeenArc* earliest = nullptr;
};

class DemandFinder {
 public:
  DemandFinder(const Survey& survey, const HopGraph& graph, std::span<const Alias> groups)
      : survey_(survey), graph_(graph), sets_(graph.arcs().size()), choices_(graph.arcs().size()) {
    join_alternatives(groups);
    for (std::uint32_t index = 0; index < graph.arcs().size(); ++index) {
      const SeenArc& arc = graph.arcs()[index];
      HopChoice& choice = choices_[sets_.find(index)];
      ++choice.arc_count;
      choice.flow_count += arc.flow_count;
      if (!choice.earliest || arc.position < choice.earliest->position) choice.earliest = &arc;
    }
  }

  void add_unproven_choices(double risk, std::vector<FlowDemand>& demands) const {
    const auto at_switches = std::ranges::count_if(choices_, [&](const HopChoice& choice) {
      return choice.earliest && !survey_.is_interface(choice.earliest->tail);
    });
    // A cable between switches stays hidden only if both of its directions do.
    const double switch_risk =
        std::sqrt(risk / 2 / std::max(1.0, static_cast<double>(at_switches)));
    for (const HopChoice& choice : choices_) {
      if (!choice.earliest) continue;
      const SeenArc& arc = *choice.earliest;
      const double needed = flows_to_rule_out(choice.arc_count, survey_.is_interface(arc.tail)
                                                                    ? first_hop_risk(survey_, risk)
                                                                    : switch_risk);
      if (choice.flow_count >= needed) continue;
      const TracedFlow& flow = survey_.flows()[arc.flow];
      const double cost = flows_per_hit(flow, arc.position);
      demands.push_back({flow.src, flow.dst, arc.position == 0, arc.head == flow.dst,
                         2 * (needed - choice.flow_count) * cost, 8 * needed * cost, true});
    }
  }

  void add_unseen_directions(const NodePartition& nodes, std::vector<FlowDemand>& demands) const {
    for (const SeenArc& arc : graph_.arcs()) {
      if (survey_.is_interface(arc.tail) && !survey_.destination_answers()) continue;
      if (graph_.from(arc.head).empty()) continue;
      const auto back = graph_.between(arc.head, arc.tail);
      if (back.size() >= graph_.between(arc.tail, arc.head).size()) continue;
      if (!back.empty() && nodes.is_shared(back.front().address)) continue;
      const TracedFlow& flow = survey_.flows()[arc.flow];
      const double cost = flows_per_hit(flow, arc.position + 1);
      demands.push_back({flow.dst, flow.src, arc.head == flow.dst, arc.position == 0, 2 * cost,
                         reverse_hit_count * cost});
    }
  }

 private:
  void join_alternatives(std::span<const Alias> groups) {
    const auto flows = survey_.flows();
    std::vector<std::vector<std::uint32_t>> flows_to(survey_.interface_count());
    for (std::uint32_t index = 0; index < flows.size(); ++index)
      flows_to[groups[flows[index].dst]].push_back(index);
    std::vector<std::pair<Alias, std::uint32_t>> last_exit(survey_.alias_count(), {none, none});
    for (Alias group = 0; group < flows_to.size(); ++group) {
      for (const std::uint32_t index : flows_to[group]) {
        for (std::size_t position = 0; position < flows[index].hop_count; ++position) {
          const std::uint32_t arc = graph_.arc_at(flows[index], position);
          if (arc == none || graph_.arcs()[arc].head == flows[index].dst) continue;
          auto& [exit_group, exit] = last_exit[graph_.arcs()[arc].tail];
          if (exit_group == group) sets_.join(exit, arc);
          exit_group = group;
          exit = arc;
        }
      }
    }
    const auto arcs = graph_.arcs();
    for (std::uint32_t arc = 1; arc < arcs.size(); ++arc)
      if (arcs[arc].tail == arcs[arc - 1].tail && arcs[arc].head == arcs[arc - 1].head)
        sets_.join(arc - 1, arc);
  }

  /// How many flows between the same ends it takes for one to repeat a flow's first hops.
  double flows_per_hit(const TracedFlow& flow, std::size_t hop_count) const {
    double count = 1;
    for (std::size_t position = 0; position < hop_count; ++position)
      if (const std::uint32_t arc = graph_.arc_at(flow, position); arc != none)
        count *= choices_[sets_.find(arc)].arc_count;
    return std::min(count, max_flows_per_hit);
  }

  const Survey& survey_;
  const HopGraph& graph_;
  DisjointSets sets_;
  /// By the first arc of each set.
  std::vector<HopChoice> choices_;
};

}  // namespace

std::uint32_t flows_to_rule_out(std::uint32_t seen_count, double risk) {
  const double count = seen_count + 1.0;
  return static_cast<std::uint32_t>(std::ceil(std::log(risk / count) / std::log1p(-1 / count)));
}

std::vector<FlowDemand> open_demands(const Survey& survey, const NodePartition& nodes,
                                     const HopGraph& graph, std::span<const Alias> groups,
                                     double risk) {
  const DemandFinder finder(survey, graph, groups);
  std::vector<FlowDemand> demands;
  finder.add_unproven_choices(risk, demands);
  finder.add_unseen_directions(nodes, demands);
  return demands;
}

}  // namespace fabricscope::discovery
