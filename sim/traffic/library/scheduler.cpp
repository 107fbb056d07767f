#include "sim/traffic/library/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/basics/error.h"
#include "model/graph/link_roles.h"
#include "sim/traffic/library/nccl_tuning.h"
#include "sim/traffic/patterns/collectives.h"
#include "sim/traffic/patterns/step_estimator.h"

namespace fabricscope {
namespace {

/// `direct` joins all pairs, and is tried while that takes no more flows than 1,024 ranks do.
constexpr std::uint64_t most_direct_flows = 1 << 20;
/// Worse than any schedule whose flows all have routes.
constexpr double unroutable_ns = 1e30;
/// NCCL's traffic is cut into equal slices, so that one can stand for the others. Each ends in a
/// network latency, and these may add this share to the time.
constexpr double slicing_error = 0.001;
constexpr double most_slices = 64;
constexpr double least_slice_bytes = 4 << 20;
constexpr std::size_t latency_sample_size = 32;

constexpr std::string_view single_peer_warning =
    "NCCL is taken to send to a single peer as fast as to many; it gives a peer few channels, and "
    "measured sendrecv took up to three times as long";
constexpr std::string_view switch_reduction_warning =
    "NCCL's reduction in NVSwitches (NVLS) is left out; where it is on, a large all-reduce on one "
    "or two servers can take a quarter less time";

/// NVSwitches reduce from Hopper on, and gain nothing among four ranks.
bool may_reduce_in_switches(const Operation& operation, const nccl::Shape& shape, GpuKind gpu) {
  return operation.pattern == Pattern::all_reduce && gpu >= GpuKind::hopper &&
         shape.server_count <= 2 && shape.rank_count > 4 * shape.server_count;
}

bool has_one_peer_each(std::span<const Flow> flows) {
  std::set<NodeId> senders;
  return !flows.empty() && std::ranges::all_of(flows, [&](const Flow& flow) {
    return senders.insert(flow.src).second;
  });
}

std::vector<Flow> joined(std::vector<std::vector<Flow>> parts) {
  std::vector<Flow> flows = std::move(parts.front());
  for (const auto& part : std::span(parts).subspan(1)) {
    check_step_size(flows.size() + part.size());
    flows.insert(flows.end(), part.begin(), part.end());
  }
  return flows;
}

constexpr std::string_view direct_servers_warning =
    "no algorithm here uses both the scale-up network and all ports of a torus or a mesh, so "
    "collectives across servers take longer than a library made for this fabric would";

bool has_forwarding_endpoints(const Topology& topology) {
  return std::ranges::any_of(topology.endpoints(),
                             [&](NodeId endpoint) { return topology.forwards(endpoint); });
}

}  // namespace

bool hashes_flows(const Fabric& fabric) { return !fabric.topology->data().routing.spray; }

OperationScheduler::OperationScheduler(Fabric fabric, std::uint64_t hash_seed, Library library)
    : fabric_(std::move(fabric)),
      hash_seed_(hash_seed),
      library_(std::move(library)),
      servers_(topology()) {
  if (library_.qp_count > 1 && !hashes_flows(fabric_))
    warnings_.emplace("the count of QPs has no effect: this fabric sprays every connection");
  if (library_.nccl && has_forwarding_endpoints(topology()))
    warnings_.emplace(
        "NCCL is made for servers on a switched network; here its rings and trees follow the rank "
        "order and leave most ports idle, which a library made for this fabric would not");
}

OperationScheduler::~OperationScheduler() = default;

StepEstimator& OperationScheduler::estimator() {
  if (!estimator_) estimator_ = std::make_unique<StepEstimator>(fabric_, hash_seed_);
  return *estimator_;
}

std::shared_ptr<const Exchange> OperationScheduler::exchange(Operation operation, RankGroups groups,
                                                             std::uint64_t like_count) {
  Schedule schedule;
  if (library_.nccl) {
    const nccl::Shape shape =
        nccl::shape_of(servers_.by_server(groups[widest_of(groups)]), servers_);
    nccl::choose(operation, shape, *library_.nccl);
    if (!is_collective(operation.pattern) && operation.pattern != Pattern::all_to_all)
      warnings_.emplace(single_peer_warning);
    if (may_reduce_in_switches(operation, shape, library_.nccl->gpu))
      warnings_.emplace(switch_reduction_warning);
    schedule = in_channels(operation, groups);
  } else if (is_collective(operation.pattern) && operation.algorithm == Algorithm::automatic) {
    if (has_forwarding_endpoints(topology()) &&
        std::ranges::any_of(topology().data().links, is_scale_up))
      warnings_.emplace(direct_servers_warning);
    schedule = fastest_collective(operation, groups, like_count);
  } else {
    schedule = in_steps(operation, groups);
  }
  return std::make_shared<Exchange>(Exchange{std::move(groups), std::move(schedule), operation});
}

std::shared_ptr<const Exchange> OperationScheduler::exchange(std::span<const Flow> matrix,
                                                             RankGroups groups) {
  check_step_size(matrix.size() * groups.size());
  GroupFlows connections;
  for (const auto& ranks : groups) {
    std::vector<Flow>& flows = connections.emplace_back();
    for (const Flow& flow : matrix)
      flows.push_back({ranks[flow.src], ranks[flow.dst], flow.size_bytes});
    if (library_.nccl && library_.nccl->has_pxn) flows = servers_.along_rails(flows, ranks);
  }
  const Operation operation{Pattern::all_to_all};
  Schedule schedule;
  if (library_.nccl) {
    if (has_one_peer_each(matrix)) warnings_.emplace(single_peer_warning);
    schedule = sliced(operation, std::move(connections), groups);
  } else {
    schedule.add(joined(std::move(connections)));
    schedule = fastest_relaying(std::move(schedule), groups);
    for (auto& step : schedule.steps) spread_over_qps(step, connection_count(operation));
  }
  return std::make_shared<Exchange>(Exchange{std::move(groups), std::move(schedule)});
}

Schedule OperationScheduler::in_channels(const Operation& operation, const RankGroups& groups) {
  if (nccl::is_tree(operation) && operation.pattern != Pattern::all_reduce)
    throw InputError("the rail-tree algorithm serves all-reduce alone; use rail-ring");
  const bool has_pxn = !library_.nccl || library_.nccl->has_pxn;
  GroupFlows connections;
  std::uint64_t flow_count = 0;
  for (const auto& ranks : groups) {
    connections.push_back(nccl::connections_of(operation, ranks, servers_, topology(), has_pxn));
    check_step_size(flow_count += connections.back().size());
  }
  return sliced(operation, std::move(connections), groups);
}

Schedule OperationScheduler::in_steps(const Operation& operation, const RankGroups& groups) {
  if (operation.algorithm >= Algorithm::rail_ring) return in_channels(operation, groups);
  std::vector<Schedule> parts;
  std::uint64_t flow_count = 0;
  for (const auto& ranks : groups) {
    parts.push_back(schedule_of(operation, ranks, topology()));
    if (!parts.back().steps.empty()) check_step_size(flow_count += parts.back().steps[0].size());
  }
  Schedule schedule = in_lockstep(std::move(parts));
  if (operation.pattern == Pattern::all_to_all)
    schedule = fastest_relaying(std::move(schedule), groups);
  for (auto& step : schedule.steps) spread_over_qps(step, connection_count(operation));
  return schedule;
}

Schedule OperationScheduler::fastest_collective(Operation& operation, const RankGroups& groups,
                                                std::uint64_t like_count) {
  const std::uint64_t size = groups.front().size();
  const bool affords_direct = like_count * groups.size() * size * (size - 1) <= most_direct_flows;
  const std::size_t server_count = servers_.by_server(groups.front()).size();
  const bool has_two_levels = server_count > 1 && server_count < size;
  Schedule best;
  double best_ns = INFINITY;
  double untried_ns = INFINITY;
  Operation trial = operation;
  using enum Algorithm;
  // The likely winners go first, so that the others are given up early.
  for (const Algorithm algorithm :
       {per_dimension, hierarchical, ring, halving_doubling, direct, tree, rail_ring, rail_tree}) {
    if (algorithm >= rail_ring && !has_two_levels) continue;
    trial.algorithm = algorithm;
    if (algorithm == direct) {
      const double least_ns = least_direct_ns(trial, groups.front());
      if (!affords_direct) untried_ns = least_ns;
      if (!affords_direct || least_ns > best_ns) continue;
    }
    Schedule steps;
    try {
      steps = in_steps(trial, groups);
    } catch (const InputError&) {
      continue;
    }
    const double time_ns = estimate_ns(steps, best_ns);
    if (time_ns >= best_ns * (1 - 1e-9)) continue;
    best_ns = time_ns;
    best = std::move(steps);
    operation.algorithm = algorithm;
  }
  if (operation.algorithm == automatic)
    throw InputError("every algorithm needs too many flows at once; use fewer ranks or QPs");
  if (untried_ns < 0.95 * best_ns)
    warnings_.insert(fmt::format(
        "auto did not try the algorithm direct among {} ranks, which might be faster but needs "
        "over {} flows in all",
        size, most_direct_flows));
  return best;
}

double OperationScheduler::least_direct_ns(const Operation& operation,
                                           std::span<const NodeId> ranks) {
  const std::uint64_t size_bytes = collectives::whole_bytes(
      static_cast<double>(operation.size_bytes) / static_cast<double>(ranks.size()));
  std::vector<Flow> flows;
  for (const NodeId src : ranks.subspan(1)) flows.push_back({src, ranks.front(), size_bytes});
  spread_over_qps(flows, connection_count(operation));
  estimator().add(flows);
  return (operation.pattern == Pattern::all_reduce ? 2 : 1) * estimator().take().time_ns();
}

Schedule OperationScheduler::fastest_relaying(Schedule plain, const RankGroups& groups) {
  if (plain.steps.empty() || !servers_.has_rails()) return plain;
  // The flows of a step lie group after group.
  std::span<const Flow> rest = plain.steps.front();
  GroupFlows connections;
  for (std::vector<NodeId> ranks : groups) {
    std::ranges::sort(ranks);
    const auto is_own = [&](const Flow& flow) {
      return std::ranges::binary_search(ranks, flow.src);
    };
    const std::size_t count = std::ranges::partition_point(rest, is_own) - rest.begin();
    connections.push_back(servers_.along_rails(rest.first(count), ranks));
    rest = rest.subspan(count);
  }
  Schedule relayed;
  relayed.add(joined(std::move(connections)));
  const double relayed_ns = estimate_ns(relayed, INFINITY);
  if (relayed_ns < 0.99 * estimate_ns(plain, INFINITY)) return relayed;
  return plain;
}

Schedule OperationScheduler::sliced(const Operation& operation, GroupFlows connections,
                                    const RankGroups& groups) {
  const std::size_t widest = widest_of(groups);
  const nccl::Demand demand = demand_of(connections[widest]);
  const nccl::Shape shape = nccl::shape_of(servers_.by_server(groups[widest]), servers_);
  const nccl::HostTime time = library_.nccl
                                  ? nccl::host_time(operation, shape, demand, *library_.nccl)
                                  : nccl::wire_time(operation, shape, demand);
  const double spare_ns = time.total_ns - time.transfer_ns;
  const double tail_ns = demand.longest_latency_ns;
  const double count = std::clamp(
      std::floor(std::min((spare_ns + slicing_error * time.total_ns) / (tail_ns + 1),
                          std::max(demand.nic_bytes, demand.local_bytes) / least_slice_bytes)),
      1.0, most_slices);

  std::vector<Flow> flows = joined(std::move(connections));
  const double factor = nccl::inflation_of(operation) / count;
  for (Flow& flow : flows)
    flow.size_bytes = collectives::whole_bytes(static_cast<double>(flow.size_bytes) * factor);
  spread_over_qps(flows, connection_count(operation));
  Schedule schedule;
  schedule.add(std::move(flows), static_cast<std::uint64_t>(count));
  const double wait_ns = std::max(spare_ns / count - tail_ns, 0.0);
  schedule.cost = {from_ns(wait_ns), from_ns(time.total_ns / count - wait_ns)};
  return schedule;
}

nccl::Demand OperationScheduler::demand_of(std::span<const Flow> connections) {
  nccl::Demand demand = nccl::demand_of(connections, servers_);
  double remote_count = 0;
  std::size_t local_count = 0;
  // A stride that shares no factor with the count visits every connection, in a scattered order.
  constexpr std::size_t stride = 1'000'000'007;
  for (std::size_t i = 0; i < connections.size() && remote_count < latency_sample_size; ++i) {
    const Flow& flow = connections[i * stride % connections.size()];
    const bool is_local = servers_.is_local(flow);
    if (is_local && local_count++ > 0) continue;
    const double latency_ns = estimator().latency_ns(flow);
    demand.longest_latency_ns = std::max(demand.longest_latency_ns, latency_ns);
    if (is_local)
      demand.local_latency_ns = latency_ns;
    else
      demand.network_latency_ns += (latency_ns - demand.network_latency_ns) / ++remote_count;
  }
  return demand;
}

double OperationScheduler::busiest_link_ns(const Operation& operation,
                                           std::vector<Flow> connections) {
  spread_over_qps(connections, connection_count(operation));
  estimator().add(connections);
  return estimator().take().busiest.time_ns;
}

/// NCCL runs each ring twice, with connections of its own.
std::uint32_t OperationScheduler::connection_count(const Operation& operation) const {
  const bool is_doubled =
      operation.algorithm == (library_.nccl ? Algorithm::ring : Algorithm::rail_ring);
  if (!hashes_flows(fabric_)) return 1;
  return library_.qp_count * (is_doubled ? 2 : 1);
}

void OperationScheduler::spread_over_qps(std::vector<Flow>& flows, std::uint32_t count) const {
  if (count == 1) return;
  const auto local_count = static_cast<std::uint64_t>(
      std::ranges::count_if(flows, [&](const Flow& flow) { return servers_.is_local(flow); }));
  check_step_size(local_count + (flows.size() - local_count) * count);
  std::vector<Flow> spread;
  for (const Flow& flow : flows) {
    const std::uint64_t own_count =
        servers_.is_local(flow) ? 1 : std::clamp<std::uint64_t>(flow.size_bytes, 1, count);
    for (std::uint64_t i = 0; i < own_count; ++i)
      spread.push_back({flow.src, flow.dst, (flow.size_bytes + i) / own_count, 0,
                        static_cast<SourcePort>(first_source_port +
                                                (flow.sport - first_source_port) * count + i)});
  }
  flows = std::move(spread);
}

std::size_t OperationScheduler::widest_of(const RankGroups& groups) const {
  const auto width = [&](const auto& ranks) { return servers_.by_server(ranks).size(); };
  return std::ranges::max_element(groups, {}, width) - groups.begin();
}

double OperationScheduler::estimate_ns(const Schedule& schedule, double limit_ns) {
  std::vector<double> use_counts(schedule.steps.size());
  for (const Schedule::Run& run : schedule.runs)
    use_counts[run.step] += static_cast<double>(run.repeat_count);
  std::vector<std::pair<double, std::size_t>> heaviest_first;
  for (std::size_t step = 0; step < use_counts.size(); ++step)
    heaviest_first.emplace_back(
        use_counts[step] * static_cast<double>(schedule.steps[step].front().size_bytes), step);
  std::ranges::sort(heaviest_first, std::greater<>());

  double time_ns = 0;
  for (const auto& [weight, step] : heaviest_first) {
    estimator().add(schedule.steps[step]);
    const StepEstimator::Estimate estimate = estimator().take();
    if (estimate.unroutable_count > 0) return unroutable_ns;
    time_ns += use_counts[step] * (to_ns(schedule.cost.wait) +
                                   std::max(to_ns(schedule.cost.least), estimate.time_ns()));
    if (time_ns > limit_ns) break;
  }
  return time_ns;
}

}  // namespace fabricscope
