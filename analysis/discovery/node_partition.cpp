#include "analysis/discovery/node_partition.h"

namespace fabricscope::discovery {

NodePartition::NodePartition(const Survey& survey)
    : survey_(&survey),
      sets_(survey.alias_count()),
      next_(survey.alias_count()),
      flow_counts_(survey.alias_count()),
      shared_(survey.alias_count()),
      stamps_(survey.flows().size()) {
  std::iota(next_.begin(), next_.end(), 0U);
  index_flows();
  mark_shared_addresses();
  named_ = shared_;
  std::fill_n(named_.begin(), survey.interface_count(), true);
  for (Alias alias = 0; alias < survey.alias_count(); ++alias)
    if (survey.owner(alias) != none) try_merge(survey.owner(alias), alias);
}

void NodePartition::index_flows() {
  const auto flows = survey_->flows();
  const auto for_each_alias = [&](const auto& visit) {
    for (std::uint32_t index = 0; index < flows.size(); ++index) {
      visit(flows[index].src, index);
      for (const Alias hop : survey_->hops(flows[index]))
        if (hop != none) visit(hop, index);
    }
  };
  for_each_alias([&](Alias alias, std::uint32_t) { ++flow_counts_[alias]; });
  first_flow_.assign(flow_counts_.size() + 1, 0);
  std::partial_sum(flow_counts_.begin(), flow_counts_.end(), first_flow_.begin() + 1);
  flows_.resize(first_flow_.back());
  std::vector<std::size_t> free = first_flow_;
  for_each_alias([&](Alias alias, std::uint32_t index) { flows_[free[alias]++] = index; });
}

// One direction of a cable leads either away from an endpoint or towards it. An address that lies
// on a path from an endpoint and on a path to it therefore stands for more than one cable.
void NodePartition::mark_shared_addresses() {
  std::vector<Alias> sent_through(survey_->interface_count(), none);
  for (Alias address = survey_->interface_count(); address < survey_->alias_count(); ++address) {
    for (const std::uint32_t index : flows_with(address))
      sent_through[survey_->flows()[index].src] = address;
    shared_[address] = std::ranges::any_of(flows_with(address), [&](std::uint32_t index) {
      return sent_through[survey_->flows()[index].dst] == address;
    });
  }
}

template <typename Holds>
bool NodePartition::any_flow(Alias node, const Holds& holds) const {
  Alias alias = node;
  do {
    if (std::ranges::any_of(flows_with(alias), holds)) return true;
    alias = next_[alias];
  } while (alias != node);
  return false;
}

void NodePartition::stamp_flows(Alias node) const {
  any_flow(node, [&](std::uint32_t index) {
    stamps_[index] = stamp_;
    return false;
  });
}

bool NodePartition::can_merge(Alias first, Alias second) const {
  first = node_of(first);
  second = node_of(second);
  if (first == second || (survey_->is_interface(first) && survey_->is_interface(second)))
    return false;
  if (flow_counts_[first] > flow_counts_[second]) std::swap(first, second);
  // Reading a trace costs as much as stamping this many.
  constexpr std::size_t stamps_per_trace = 32;
  if (stamped_ != second && flow_counts_[second] <= stamps_per_trace * flow_counts_[first]) {
    ++stamp_;
    stamp_flows(stamped_ = second);
  }
  return !any_flow(first, [&](std::uint32_t index) {
    if (stamped_ == second) return stamps_[index] == stamp_;
    const TracedFlow& flow = survey_->flows()[index];
    return flow.src == second || std::ranges::any_of(survey_->hops(flow), [&](Alias hop) {
             return node_of(hop) == second;
           });
  });
}

bool NodePartition::try_merge(Alias first, Alias second) {
  if (!can_merge(first, second)) return false;
  const Alias kept = std::min(node_of(first), node_of(second));
  const Alias other = std::max(node_of(first), node_of(second));
  if (stamped_ == kept || stamped_ == other) {
    stamp_flows(stamped_ == kept ? other : kept);
    stamped_ = kept;
  }
  sets_.join(kept, other);
  std::swap(next_[kept], next_[other]);
  flow_counts_[kept] += flow_counts_[other];
  named_[kept] = named_[kept] || named_[other];
  return true;
}

}  // namespace fabricscope::discovery
