#include "scenarios/calibrate/calibration.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/basics/progress.h"
#include "model/basics/text.h"
#include "scenarios/calibrate/robust_fit.h"
#include "sim/traffic/input/placement.h"
#include "sim/traffic/library/nccl_tuning.h"
#include "sim/traffic/library/scheduler.h"
#include "sim/traffic/simulation.h"

namespace fabricscope {
namespace {

/// Loads grow in proportion to the size, so they are found once, at this one.
constexpr std::uint64_t unit_bytes = 1 << 30;

Operation operation_of(const NcclTest& test, const NcclTest::Row& row) {
  const std::size_t part_count = test.pattern == Pattern::all_to_all ? test.hosts.size() : 1;
  return {test.pattern, std::max<std::uint64_t>(row.size_bytes / part_count, 1)};
}

/// What a row asks of the hosts and of the fabric, whatever the fitted numbers are.
struct Observation {
  Operation operation;
  nccl::Shape shape;
  nccl::Demand demand;
  double busiest_link_ns = 0;
  double measured_ns = 0;

  double log_error(const NcclSettings& settings) const {
    const nccl::HostTime time = nccl::host_time(operation, shape, demand, settings);
    const double held_ns = std::max(busiest_link_ns - time.transfer_ns, 0.0);
    return std::log((time.total_ns + held_ns) / measured_ns);
  }
};

void observe(const NcclTest& test, std::span<const NodeId> ranks, OperationScheduler& scheduler,
             std::vector<Observation>& observations) {
  const ServerMap& servers = scheduler.servers();
  const NcclSettings& settings = scheduler.library().nccl.value();
  const nccl::Shape shape = nccl::shape_of(servers.by_server(ranks), servers);
  std::map<Algorithm, Observation> units;
  for (const NcclTest::Row& row : test.rows) {
    Operation operation = operation_of(test, row);
    nccl::choose(operation, shape, settings);
    const auto [unit, is_new] = units.try_emplace(operation.algorithm);
    if (is_new) {
      const Operation large{operation.pattern, unit_bytes, operation.algorithm};
      const std::vector<Flow> flows =
          nccl::connections_of(large, ranks, servers, scheduler.topology(), settings.has_pxn);
      unit->second = {large, shape, scheduler.demand_of(flows),
                      scheduler.busiest_link_ns(large, flows)};
    }
    Observation& observation = observations.emplace_back(unit->second);
    const double factor = static_cast<double>(operation.size_bytes) / unit_bytes;
    observation.operation = operation;
    observation.demand.nic_bytes *= factor;
    observation.demand.local_bytes *= factor;
    observation.busiest_link_ns *= factor * nccl::inflation_of(operation);
    observation.measured_ns = row.time_ns;
  }
}

NcclSettings with_values(NcclSettings settings, std::span<const double> values) {
  for (std::size_t i = 0; i < values.size(); ++i) settings.*nccl_parameters()[i].value = values[i];
  return settings;
}

/// A cost that another hides has no slope, so the search also starts from slower hosts.
Fit best_fit(std::span<const Observation> observations, const NcclSettings& base) {
  std::vector<FitParameter> parameters;
  for (const NcclParameter& known : nccl_parameters())
    parameters.push_back({base.*known.value, known.spread, known.low, known.high});
  const auto log_errors = [&](std::span<const double> values) {
    const NcclSettings settings = with_values(base, values);
    std::vector<double> errors;
    for (const Observation& observation : observations)
      errors.push_back(observation.log_error(settings));
    return errors;
  };
  Fit best{.loss = INFINITY};
  for (const double slowness : {1, 6, 36}) {
    NcclSettings first = base;
    first.post_ns *= slowness;
    first.peer_ns *= slowness;
    first.network_hop_ns *= std::sqrt(slowness);
    first.nic_efficiency = slowness > 1 ? 0.7 : 0.95;
    std::vector<double> start;
    for (const NcclParameter& known : nccl_parameters()) start.push_back(first.*known.value);
    if (Fit fit = fit_robustly(parameters, start, log_errors); fit.loss < best.loss - 1e-6)
      best = std::move(fit);
  }
  return best;
}

/// Whether halving or doubling a parameter moves some time by 2%.
bool is_seen(const NcclParameter& parameter, const NcclSettings& settings,
             std::span<const Observation> observations) {
  return std::ranges::any_of(std::array{0.5, 2.0}, [&](double factor) {
    NcclSettings other = settings;
    other.*parameter.value *= factor;
    return std::ranges::any_of(observations, [&](const Observation& observation) {
      return std::abs(observation.log_error(other) - observation.log_error(settings)) > 0.02;
    });
  });
}

}  // namespace

MeasuredCluster::MeasuredCluster(Fabric fabric, std::vector<NcclTest> tests, std::uint64_t seed)
    : fabric_(std::move(fabric)), tests_(std::move(tests)), seed_(seed) {
  for (const NcclTest& test : tests_) ranks_.push_back(place(test));
}

std::vector<NodeId> MeasuredCluster::place(const NcclTest& test) {
  const Topology& topology = *fabric_.topology;
  std::vector<NodeId> all = place_ranks(topology, "linear", seed_);
  if (all.size() < test.hosts.size())
    throw InputError(
        fmt::format("{}: its {} ranks do not fit on {}; give the fabric that it ran on",
                    test.file_name, test.hosts.size(), count_of(all.size(), "endpoint")));
  const ServerRanks servers = ServerMap(topology).by_server(all);
  std::vector<std::size_t> taken(servers.size());
  std::vector<NodeId> ranks;
  for (const std::uint32_t host : test.hosts)
    if (host < servers.size() && taken[host] < servers[host].size())
      ranks.push_back(servers[host][taken[host]++]);
  if (ranks.size() == test.hosts.size()) return ranks;

  const std::string warning = fmt::format(
      "{}: its {} of {} do not fit the fabric's {} of {}, so its ranks are simply the first, and "
      "the fit will be poor; see nics_per_server, accelerators_per_nic and scale_up_gbps",
      test.file_name, count_of(std::ranges::max(test.hosts) + 1, "host"),
      count_of(std::ranges::count(test.hosts, 0), "rank"), count_of(servers.size(), "server"),
      servers.front().size());
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  all.resize(test.hosts.size());
  return all;
}

MeasuredCluster::Fitted MeasuredCluster::fit(std::uint32_t qp_count) const {
  const Progress progress("fitting");
  NcclSettings base;
  for (const NcclTest& test : tests_) base.gpu = test.gpu.value_or(base.gpu);
  Fitted best;
  double least_loss = INFINITY;
  // Whether NCCL may use LL128 depends on the path from GPU to NIC, which no log shows.
  for (const bool has_ll128 : {true, false}) {
    base.has_ll128 = has_ll128;
    OperationScheduler scheduler(fabric_, seed_, {"", base, qp_count});
    std::vector<Observation> observations;
    for (std::size_t i = 0; i < tests_.size(); ++i)
      observe(tests_[i], ranks_[i], scheduler, observations);
    const Fit fit = best_fit(observations, base);
    // Leaving the default takes evidence: the loss of about two outliers.
    if (fit.loss + 6 >= least_loss) continue;
    least_loss = fit.loss;
    best = {with_values(base, fit.values)};
    for (const NcclParameter& parameter : nccl_parameters()) {
      double& value = best.settings.*parameter.value;
      value = parse_number(fmt::format("{:.4g}", value)).value_or(value);
      if (is_seen(parameter, best.settings, observations)) continue;
      value = base.*parameter.value;
      best.unseen_keys.emplace_back(parameter.key);
    }
  }
  return best;
}

std::vector<MeasuredCluster::Row> MeasuredCluster::replay(const Library& library) const {
  std::size_t row_count = 0;
  for (const NcclTest& test : tests_) row_count += test.rows.size();
  Progress progress("simulating", "row", row_count);
  OperationScheduler scheduler(fabric_, seed_, library);
  std::vector<Row> rows;
  for (std::size_t i = 0; i < tests_.size(); ++i) {
    const NcclTest& test = tests_[i];
    for (const NcclTest::Row& row : test.rows) {
      TrafficProgram program;
      program.phases.push_back(
          {.exchange = scheduler.exchange(operation_of(test, row), {ranks_[i]})});
      const auto time = simulate_traffic(fabric_, program, {.seed = seed_}).completion;
      if (!time)
        throw InputError(test.file_name +
                         ": the fabric has no routes between some of its ranks; give the fabric "
                         "that it ran on");
      rows.push_back({&test, row.size_bytes, row.time_ns, to_ns(*time),
                      program.phases.front().exchange->operation.value_or(Operation())});
      progress.advance();
    }
  }
  return rows;
}

double median_error(std::span<const MeasuredCluster::Row> rows) {
  std::vector<double> errors;
  for (const MeasuredCluster::Row& row : rows) errors.push_back(std::abs(row.error()));
  std::ranges::sort(errors);
  return (errors[errors.size() / 2] + errors[(errors.size() - 1) / 2]) / 2;
}

}  // namespace fabricscope
