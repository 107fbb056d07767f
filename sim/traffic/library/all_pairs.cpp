#include "sim/traffic/library/all_pairs.h"

#include <algorithm>
#include <map>

#include "model/basics/progress.h"

namespace fabricscope {

AllPairs::AllPairs(OperationScheduler& scheduler, std::uint64_t size_bytes, bool is_relayed)
    : scheduler_(scheduler), operation_{Pattern::all_to_all, size_bytes} {
  const ServerMap& map = scheduler.servers();
  const std::span<const NodeId> ranks = scheduler.topology().endpoints();
  const ServerRanks servers = map.by_server(ranks);
  std::map<std::uint32_t, std::uint64_t> rail_sizes;
  for (const NodeId rank : ranks)
    if (is_relayed && map[rank].rail != ServerMap::no_rail) ++rail_sizes[map[rank].rail];
  senders_.resize(rail_sizes.size() + 1);

  for (const auto& server : servers) {
    const auto on_rail = [&](NodeId rank) { return map[rank].rail; };
    std::map<std::pair<NodeId, NodeId>, std::uint64_t> relayed_counts;
    for (std::uint32_t rail = 0; rail < senders_.size(); ++rail) {
      const auto relay =
          rail < rail_sizes.size() ? std::ranges::find(server, rail, on_rail) : server.end();
      const std::size_t own_count = std::ranges::count(server, rail, on_rail);
      for (const NodeId rank : server) {
        if (relay != server.end() && on_rail(rank) != rail)
          relayed_counts[{*relay, rank}] = rail_sizes[rail] - own_count;
        else if (relay != server.end() && rank == *relay)
          senders_[rail].push_back({rank, 0, size_bytes * (server.size() - own_count + 1)});
        else
          senders_[rail].push_back({rank, 0, size_bytes});
      }
    }
    for (const NodeId dst : server)
      for (const NodeId src : server)
        if (src != dst)
          local_flows_.push_back({src, dst, size_bytes * (1 + relayed_counts[{dst, src}])});
  }

  if (const auto& settings = scheduler.library().nccl) {
    // What reaches the first server shows all that a host has to do.
    std::vector<Flow> sample;
    for (const NodeId dst : servers.front()) flows_to(dst, sample);
    sample.insert(sample.end(), local_flows_.begin(), local_flows_.end());
    host_time_ = nccl::host_time(operation_, nccl::shape_of(servers, map),
                                 scheduler.demand_of(sample), *settings);
  }
}

void AllPairs::flows_to(NodeId dst, std::vector<Flow>& flows) const {
  const ServerMap& map = scheduler_.servers();
  for (const Flow& flow : senders_[std::min<std::size_t>(map[dst].rail, senders_.size() - 1)])
    if (map[flow.src].server != map[dst].server) flows.push_back({flow.src, dst, flow.size_bytes});
}

std::optional<double> AllPairs::time_ns(StepEstimator& estimator) const {
  // Latencies are taken from the flows to this many endpoints, the first and the last among them.
  constexpr std::size_t timed_count = 32;
  const std::span<const NodeId> ranks = scheduler_.topology().endpoints();
  const std::size_t stride = std::max<std::size_t>(ranks.size() / timed_count, 1);
  Progress progress("routing", "endpoint", ranks.size());
  estimator.add(local_flows_);
  std::vector<Flow> flows;
  for (const bool is_timed : {true, false}) {
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (is_timed != (i % stride == 0 || i + 1 == ranks.size())) continue;
      flows.clear();
      flows_to(ranks[i], flows);
      scheduler_.spread_over_qps(flows, scheduler_.connection_count(operation_));
      is_timed ? estimator.add(flows) : estimator.add_load(flows);
      progress.advance();
    }
  }
  const StepEstimator::Estimate estimate = estimator.take();
  if (estimate.unroutable_count > 0) return std::nullopt;
  if (!host_time_) return estimate.time_ns();
  return host_time_->total_ns + std::max(estimate.busiest.time_ns - host_time_->transfer_ns, 0.0);
}

}  // namespace fabricscope
