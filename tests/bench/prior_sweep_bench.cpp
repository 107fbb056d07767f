// How much the findings hang on the priors: each is divided and multiplied by 3, one at a time.

#include <benchmark/benchmark.h>

#include <array>
#include <cmath>

#include "analysis/diagnosis/tuning.h"
#include "scenarios/run/simulated_run.h"

namespace fabricscope {
namespace {

using Priors = diagnosing::Tuning::Priors;

constexpr std::uint64_t seed_count = 20;
/// Faint losses at log-uniform rates, bursts, a delay and a lossy switch, on 256 NICs.
constexpr const char* scenario_text = R"({
  "fabric": "spine-leaf:leaves=16,spines=8,nics_per_leaf=16", "rounds": 10, "packets_per_probe": 20,
  "background_loss_rate": 0.0001, "random_faults": [
    {"kind": "link_loss", "count": 4, "loss_rate": [0.002, 0.02], "one_directional": true},
    {"kind": "link_loss", "loss_rate": 0.02, "burst_ms": 50, "from_round": 2},
    {"kind": "link_delay", "extra_delay_ns": [2000, 20000], "from_round": 4},
    {"kind": "switch_loss", "loss_rate": 0.01, "from_round": 3}]})";

struct Prior {
  const char* name;
  void (*scale)(Priors&, double);
};

constexpr auto swept_priors = std::to_array<Prior>({
    {"none", [](Priors&, double) {}},
    {"fault_count", [](Priors& priors, double by) { priors.fault_count *= by; }},
    {"more_per_fault",
     [](Priors& priors, double by) {
       priors.more_per_fault *= by;
       priors.more_per_square *= by;
     }},
    {"arc_share", [](Priors& priors, double by) { priors.arc_share *= by; }},
    {"link_share", [](Priors& priors, double by) { priors.link_share *= by; }},
    {"node_share", [](Priors& priors, double by) { priors.node_share *= by; }},
    {"log_onset",
     [](Priors& priors, double by) { priors.log_onset += static_cast<float>(std::log(by)); }},
    {"log_end",
     [](Priors& priors, double by) { priors.log_end += static_cast<float>(std::log(by)); }},
    {"lowest_level", [](Priors& priors, double by) { priors.lowest_level *= by; }},
    {"usual_level", [](Priors& priors, double by) { priors.usual_level *= by; }},
    {"high_level", [](Priors& priors, double by) { priors.high_level *= by; }},
    {"patchy_level", [](Priors& priors, double by) { priors.patchy_level *= by; }},
});

void sweep(benchmark::State& state) {
  const Prior& prior = swept_priors.at(state.range(0));
  Scenario scenario = read_scenario(JsonValue::parse({"scenario.json", scenario_text}));
  const auto tuning = std::make_shared<diagnosing::Tuning>();
  prior.scale(tuning->priors, state.range(1) == 0 ? 1.0 / 3 : 3);
  scenario.monitor.tuning = tuning;
  const Plan plan = standing_plan(scenario, scenario.fabric);
  double right = 0;
  double blamed = 0;
  double faults = 0;
  while (state.KeepRunning()) {
    for (std::uint64_t seed = 1; seed <= seed_count; ++seed) {
      scenario.set_seed(seed);
      const Score score = simulate(scenario, plan).score;
      right += score.right_blame_count;
      blamed += score.blame_count();
      faults += score.fault_count();
    }
  }
  state.SetLabel(prior.name);
  state.counters["precision"] = right / blamed;
  state.counters["recall"] = right / faults;
  state.counters["f1"] = 2 * right / (blamed + faults);
}

BENCHMARK(sweep)
    ->ArgNames({"prior", "is_raised"})
    ->ArgsProduct({benchmark::CreateDenseRange(0, swept_priors.size() - 1, 1), {0, 1}})
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace fabricscope
