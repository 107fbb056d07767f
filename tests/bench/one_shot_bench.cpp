// Accuracy of `diagnose` and of the baseline solvers on one round of random one-way paths.

#include <benchmark/benchmark.h>

#include <array>
#include <functional>
#include <numeric>
#include <set>

#include "analysis/diagnosis/replay.h"
#include "analysis/planning/binder.h"
#include "model/basics/random.h"
#include "sim/backend/sim_backend.h"
#include "sim/world/world.h"
#include "tests/bench/baseline_solvers.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

constexpr int fault_count = 8;
constexpr int paths_per_nic = 8;
constexpr std::uint32_t packets_per_path = 50;
constexpr std::uint32_t follow_up_stage_count = 4;
constexpr std::uint64_t first_tuning_seed = 1'000'000;
constexpr std::uint64_t tuning_seed_count = 20;
constexpr std::uint64_t reported_seed_count = 100;

struct Trial {
  Plan plan;
  std::vector<Measurement> measurements;
  std::set<LinkId> faulty;
};

std::vector<Fault> draw_faults(const Topology& topology, bool is_log_uniform, Random& random) {
  std::vector<Fault> faults;
  while (faults.size() < fault_count) {
    const auto arc = static_cast<ArcId>(random.below(topology.arc_count()));
    if (std::ranges::count(faults, link_of(arc), &Fault::link) > 0) continue;
    const double rate =
        is_log_uniform ? random.log_uniform(0.002, 0.02) : random.uniform(0.002, 0.02);
    faults.push_back({.kind = &fault_kind("link_loss"),
                      .link = link_of(arc),
                      .direction_from = topology.tail(arc),
                      .values = {{"loss_rate", rate}}});
  }
  return faults;
}

/// Over the first spine. It only tells the binder which pair to trace.
Path any_path(const Topology& topology, NodeId src, NodeId dst) {
  const ArcId up = topology.arcs_from(src).front();
  const ArcId down = opposite(topology.arcs_from(dst).front());
  if (topology.head(up) == topology.tail(down)) return {up, down};
  const auto uplink = [&](NodeId leaf) {
    return *std::ranges::find_if(topology.arcs_from(leaf), [&](ArcId arc) {
      return !topology.is_endpoint(topology.head(arc));
    });
  };
  return {up, uplink(topology.head(up)), opposite(uplink(topology.tail(down))), down};
}

void add_rows(std::span<const ProbeResult> results, std::span<const ProbeId> ids, Trial& trial) {
  for (std::size_t at = 0; at < results.size(); ++at)
    trial.measurements.push_back(
        {.probe = ids[at], .result = {.sent = results[at].sent, .received = results[at].received}});
}

baselines::Problem problem_of(const Trial& trial, bool is_per_direction) {
  const Topology& topology = *trial.plan.topology;
  baselines::Problem problem{is_per_direction ? topology.arc_count() : topology.link_count()};
  for (const Measurement& row : trial.measurements) {
    Path unknowns = trial.plan.probes[row.probe].path;
    if (!is_per_direction) std::ranges::transform(unknowns, unknowns.begin(), link_of);
    problem.paths.push_back({unknowns, static_cast<double>(row.result.sent),
                             static_cast<double>(row.result.sent - row.result.received)});
  }
  return problem;
}

/// Spends a fifth of the packets, in stages, on the paths across the directions with most votes.
void follow_votes(ProbeBackend& backend, std::span<const Probe> probes, Trial& trial) {
  for (std::uint32_t stage = 0; stage < follow_up_stage_count; ++stage) {
    const std::vector<double> votes = baselines::voting(problem_of(trial, true), true);
    std::vector<Probe> again;
    std::vector<ProbeId> ids;
    for (const PlannedProbe& probe : trial.plan.probes) {
      if (std::ranges::none_of(probe.path, [&](ArcId arc) { return votes[arc] > 0; })) continue;
      again.push_back(probes[probe.id]);
      ids.push_back(probe.id);
    }
    for (Probe& probe : again)
      probe.packet_count = static_cast<std::uint32_t>(probes.size() * packets_per_path / 5 /
                                                      follow_up_stage_count / again.size());
    add_rows(backend.run(again, {.timeout = std::chrono::milliseconds(100)}), ids, trial);
  }
}

/// Sends to random peers from random source ports, and learns the paths by tracing.
Trial run_trial(std::uint64_t seed, bool is_log_uniform, bool has_follow_ups = false) {
  static const Fabric fabric = load_fabric({"spine-leaf:leaves=128,spines=32,nics_per_leaf=32"});
  SimBackend backend(fabric, {.seed = seed, .background_loss_rate = 1e-4});
  const Topology& topology = *backend.fabric().topology;
  const auto nics = topology.endpoints();
  Random random(mix(seed, 1));
  Trial trial{{backend.fabric().topology}};
  for (std::size_t at = 0; at < nics.size() * paths_per_nic; ++at) {
    const std::size_t src = at / paths_per_nic;
    const NodeId dst = nics[(src + 1 + random.below(nics.size() - 1)) % nics.size()];
    trial.plan.probes.push_back(
        {.id = static_cast<ProbeId>(at),
         .src = nics[src],
         .dst = dst,
         .path = any_path(topology, nics[src], dst),
         .sport = static_cast<SourcePort>(first_source_port + random.below(source_port_count))});
  }
  Binder binder(backend.fabric(), backend);
  const std::vector<TracedProbe> traced = binder.retrace(trial.plan.probes);
  std::vector<Probe> probes;
  for (PlannedProbe& probe : trial.plan.probes) {
    probe.path = traced[probe.id].path.value_or(probe.path);
    probes.push_back(
        binder.probe_for(probe, has_follow_ups ? packets_per_path * 4 / 5 : packets_per_path));
  }
  const std::vector<Fault> faults = draw_faults(topology, is_log_uniform, random);
  for (const Fault& fault : faults) trial.faulty.insert(fault.link.value_or(0));
  backend.world().inject(faults);
  std::vector<ProbeId> ids(probes.size());
  std::iota(ids.begin(), ids.end(), 0);
  add_rows(backend.run(probes, {.timeout = std::chrono::milliseconds(100)}), ids, trial);
  if (has_follow_ups) follow_votes(backend, probes, trial);
  return trial;
}

struct Tally {
  double right = 0;
  double blamed = 0;
  double faults = 0;

  void add(const std::set<LinkId>& links, const Trial& trial) {
    for (const LinkId link : links) right += trial.faulty.contains(link) ? 1 : 0;
    blamed += static_cast<double>(links.size());
    faults += fault_count;
  }
  double f1() const { return 2 * right / (blamed + faults); }
  void report(benchmark::State& state) const {
    state.counters["precision"] = right / blamed;
    state.counters["recall"] = right / faults;
    state.counters["f1"] = f1();
  }
};

/// Also sums the confidence of the findings in three bands, and counts those that were right.
void diagnose_alone(benchmark::State& state) {
  const std::array<std::string, 3> bands = {"0.5", "0.8", "0.99"};
  const auto first_seed = static_cast<std::uint64_t>(state.range(1));
  Tally tally;
  while (state.KeepRunning()) {
    for (std::uint64_t seed = first_seed; seed < first_seed + reported_seed_count; ++seed) {
      const Trial trial = run_trial(seed, state.range(0) != 0);
      std::set<LinkId> blamed;
      for (const Finding& finding : diagnose(trial.plan, trial.measurements).findings) {
        const std::string& band =
            bands[int{finding.confidence >= 0.8} + (finding.confidence >= 0.99)];
        bool is_right = false;
        for (const std::string& name : finding.links) {
          const LinkId link = trial.plan.topology->link_named(name);
          blamed.insert(link);
          is_right = is_right || trial.faulty.contains(link);
        }
        tally.blamed += finding.links.empty() ? 1 : 0;
        state.counters["from_" + band + "_count"] += 1;
        state.counters["from_" + band + "_claimed"] += finding.confidence;
        state.counters["from_" + band + "_right"] += is_right ? 1 : 0;
      }
      tally.add(blamed, trial);
    }
  }
  tally.report(state);
}

/// One setting of a baseline. Its unknowns are links, or link directions.
struct Variant {
  bool is_per_direction = false;
  std::function<std::vector<double>(const baselines::Problem&)> score;
};

std::vector<double> link_scores(const Variant& variant, const Trial& trial) {
  const Topology& topology = *trial.plan.topology;
  std::vector<double> scores = variant.score(problem_of(trial, variant.is_per_direction));
  if (variant.is_per_direction)
    for (LinkId link = 0; link < topology.link_count(); ++link)
      scores[link] = std::max(scores[forward_arc(link)], scores[backward_arc(link)]);
  scores.resize(topology.link_count());
  return scores;
}

std::set<LinkId> above(const std::vector<double>& scores, double threshold) {
  std::set<LinkId> links;
  for (LinkId link = 0; link < scores.size(); ++link)
    if (scores[link] > threshold) links.insert(link);
  return links;
}

/// Picks the variant and the threshold with the best F1 on the tuning seeds, and reports on others.
void tune_and_report(benchmark::State& state, const std::vector<Variant>& variants,
                     const std::vector<double>& thresholds, bool has_follow_ups = false) {
  while (state.KeepRunning()) {
    std::vector<Tally> tallies(variants.size() * thresholds.size());
    for (std::uint64_t seed = 0; seed < tuning_seed_count; ++seed) {
      const Trial trial = run_trial(first_tuning_seed + seed, state.range(0) != 0, has_follow_ups);
      auto tally = tallies.begin();
      for (const Variant& variant : variants) {
        const std::vector<double> scores = link_scores(variant, trial);
        for (const double threshold : thresholds) tally++->add(above(scores, threshold), trial);
      }
    }
    const auto best = static_cast<std::size_t>(std::ranges::max_element(tallies, {}, &Tally::f1) -
                                               tallies.begin());
    const Variant& variant = variants[best / thresholds.size()];
    const double threshold = thresholds[best % thresholds.size()];
    Tally tally;
    for (std::uint64_t seed = 1; seed <= reported_seed_count; ++seed) {
      const Trial trial = run_trial(seed, state.range(0) != 0, has_follow_ups);
      tally.add(above(link_scores(variant, trial), threshold), trial);
    }
    tally.report(state);
    state.counters["per_direction"] = variant.is_per_direction ? 1 : 0;
    state.counters["threshold"] = threshold;
  }
}

std::vector<double> steps_between(double low, double high) {
  std::vector<double> steps;
  for (int step = 0; step <= 60; ++step) steps.push_back(low * std::pow(high / low, step / 60.0));
  return steps;
}

void static_threshold(benchmark::State& state) {
  std::vector<Variant> variants;
  for (const bool is_per_direction : {false, true})
    for (const double lost : {1, 2})
      variants.push_back({is_per_direction, [lost](const baselines::Problem& problem) {
                            return baselines::static_threshold(problem, lost);
                          }});
  tune_and_report(state, variants, steps_between(0.03, 0.9));
}

void least_squares_3_sigma(benchmark::State& state) {
  tune_and_report(state, {{false, baselines::least_squares}, {true, baselines::least_squares}},
                  {3});
}

void least_squares_tuned(benchmark::State& state) {
  tune_and_report(state, {{false, baselines::least_squares}, {true, baselines::least_squares}},
                  steps_between(3, 30));
}

void voting(benchmark::State& state) {
  std::vector<Variant> variants;
  for (const bool is_per_direction : {false, true})
    for (const bool is_per_packet : {false, true})
      variants.push_back({is_per_direction, [is_per_packet](const baselines::Problem& problem) {
                            return baselines::voting(problem, is_per_packet);
                          }});
  tune_and_report(state, variants, steps_between(0.0005, 0.02));
}

/// The votes pick the suspects. A variant then blames them by their votes, or by their loss rates.
void voting_with_follow_ups(benchmark::State& state) {
  tune_and_report(
      state,
      {{true, [](const baselines::Problem& problem) { return baselines::voting(problem, true); }},
       {true, baselines::rates_of_voted}},
      steps_between(0.0005, 0.05), true);
}

void once_per_distribution(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("log_uniform")->Arg(0)->Arg(1)->Iterations(1)->Unit(benchmark::kSecond);
}

BENCHMARK(diagnose_alone)
    ->ArgNames({"log_uniform", "first_seed"})
    ->ArgsProduct({{0, 1}, {1, first_tuning_seed}})
    ->Iterations(1)
    ->Unit(benchmark::kSecond);
BENCHMARK(static_threshold)->Apply(once_per_distribution);
BENCHMARK(least_squares_3_sigma)->Apply(once_per_distribution);
BENCHMARK(least_squares_tuned)->Apply(once_per_distribution);
BENCHMARK(voting)->Apply(once_per_distribution);
BENCHMARK(voting_with_follow_ups)->Apply(once_per_distribution);

}  // namespace
}  // namespace fabricscope
