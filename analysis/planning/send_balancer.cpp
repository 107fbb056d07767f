#include "analysis/planning/send_balancer.h"

#include <algorithm>

namespace fabricscope::planning {

SendBalancer::SendBalancer(std::uint32_t node_count, std::uint32_t cap)
    : cap_(cap),
      probes_at_(node_count),
      loads_(node_count),
      is_searched_(node_count),
      reached_by_(node_count) {}

bool SendBalancer::add(NodeId src, NodeId dst) {
  const auto has_room = [this](NodeId node) { return loads_[node] < cap_ || relieve(node, cap_); };
  if (!has_room(src)) {
    if (!has_room(dst)) return false;
    std::swap(src, dst);
  }
  for (const NodeId end : {src, dst})
    probes_at_[end].push_back(static_cast<std::uint32_t>(probes_.size()));
  probes_.push_back({src, dst});
  ++loads_[src];
  return true;
}

void SendBalancer::balance(std::uint32_t fair_load) {
  std::vector<NodeId> overloaded;
  for (NodeId node = 0; node < loads_.size(); ++node) overloaded.push_back(node);
  for (std::uint32_t limit = std::min(fair_load, cap_); !overloaded.empty() && limit <= cap_;
       ++limit) {
    std::fill(is_searched_.begin(), is_searched_.end(), 0);
    std::erase_if(overloaded, [&](NodeId node) {
      while (loads_[node] > limit)
        if (!relieve(node, limit)) return false;
      return true;
    });
  }
}

bool SendBalancer::relieve(NodeId node, std::uint32_t limit) {
  if (is_searched_[node] != 0) return false;
  is_searched_[node] = 1;
  std::vector<NodeId> reached{node};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const std::uint32_t probe : probes_at_[reached[next]]) {
      NodeId other = probes_[probe].answerer;
      if (is_searched_[other] != 0) continue;
      reached_by_[other] = probe;
      if (loads_[other] >= limit) {
        is_searched_[other] = 1;
        reached.push_back(other);
        continue;
      }
      ++loads_[other];
      --loads_[node];
      while (other != node) {
        Ends& ends = probes_[reached_by_[other]];
        std::swap(ends.sender, ends.answerer);
        other = ends.answerer;
      }
      for (const NodeId searched : reached) is_searched_[searched] = 0;
      return true;
    }
  }
  return false;
}

}  // namespace fabricscope::planning
