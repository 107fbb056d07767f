#include "analysis/diagnosis/solver/likelihood.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "analysis/diagnosis/detector/detector.h"
#include "analysis/planning/planner.h"
#include "topologies/load.h"

namespace fabricscope::diagnosing {
namespace {

constexpr double healthy_hazard = 1e-4;

/// Of exactly this pattern of losses, each packet on its own.
double log_chance(double sent, double lost, double hazard) {
  return lost * std::log(1 - std::exp(-hazard)) - (sent - lost) * hazard;
}

FaultModel one_level(double hazard) {
  return {.levels = {{.steady = hazard}}, .background = healthy_hazard};
}

void add_train(Evidence& evidence, const std::vector<Crossing>& crossings, std::uint32_t sent,
               std::uint32_t lost) {
  if (lost == 0) return evidence.add_clean(crossings, sent, 1);
  evidence.add(crossings, {.trials = sent, .failures = lost, .link_count = 1});
}

TEST(Likelihood, IsTheRatioOfTwoBinomials) {
  for (const float count : {1.0F, 2.0F, 0.25F}) {
    Evidence evidence(1, 4);
    evidence.begin_round(0);
    add_train(evidence, {{0, count}}, 100, 5);
    add_train(evidence, {{0, count}}, 40, 0);
    const FaultModel model = one_level(0.03);
    const double hazard = healthy_hazard + count * 0.03;
    EXPECT_NEAR(Likelihood(evidence, model, 1).fit(0).log_factor,
                log_chance(140, 5, hazard) - log_chance(140, 5, healthy_hazard), 1e-3);
  }
}

TEST(Likelihood, JudgesASecondFaultGivenTheFirstAndForgetsIt) {
  Evidence evidence(2, 4);
  evidence.begin_round(0);
  add_train(evidence, {{0}, {1}}, 100, 9);
  const FaultModel model = one_level(0.04);
  Likelihood likelihood(evidence, model, 2);
  const Fit first = likelihood.fit(0);
  likelihood.assume(first);
  EXPECT_NEAR(likelihood.fit(1).log_factor,
              log_chance(100, 9, healthy_hazard + 0.08) - log_chance(100, 9, healthy_hazard + 0.04),
              1e-3);
  likelihood.retract(first);
  EXPECT_NEAR(likelihood.fit(1).log_factor, first.log_factor, 1e-4);
}

TEST(Likelihood, FindsTheRoundsAndTheRateOfAFault) {
  Evidence evidence(1, 16);
  for (Tick tick = 0; tick < 12; ++tick) {
    evidence.begin_round(tick);
    add_train(evidence, {{0}}, 1000, tick >= 3 && tick <= 6 ? 50 : 0);
  }
  const FaultModel model = one_level(0.04);
  Likelihood likelihood(evidence, model, 1);
  Fit fit = likelihood.fit(0);
  likelihood.refine(fit);
  EXPECT_EQ(std::pair(fit.first, fit.last), std::pair(3U, 6U));
  EXPECT_NEAR(fit.level.steady + healthy_hazard, -std::log(0.95), 1e-4);
}

TEST(Likelihood, DoesNotFavourAShareThatHappensToFitALevel) {
  FaultModel model{.background = 1e-7};
  for (int step = 0; step < 8; ++step) model.levels.push_back({.steady = std::ldexp(1e-3, step)});
  Evidence evidence(2, 4);
  evidence.begin_round(0);
  // 400 losses are a rate of 1.6% at the first site, which is a level, and 2.3% at the second.
  add_train(evidence, {{0, 0.25F}, {1, 0.177F}}, 100'000, 400);
  Likelihood likelihood(evidence, model, 2);
  EXPECT_NEAR(likelihood.fit(0).log_factor, likelihood.fit(1).log_factor, 0.2);
}

TEST(Likelihood, ForgetsRoundsThatLeaveTheWindow) {
  Evidence evidence(1, 4);
  for (Tick tick = 0; tick < 5; ++tick) {
    evidence.begin_round(tick);
    add_train(evidence, {{0}}, 100, tick == 0 ? 50 : 0);
    EXPECT_EQ(evidence.hits().size(), tick < 4 ? 1 : 0);
  }
  EXPECT_EQ(evidence.exposure(0, evidence.oldest(), evidence.now()).trials, 400);
}

TEST(Explain, SharesAFaultEvenlyAmongLinksOnTheSameProbes) {
  const Fabric fabric = load_fabric({"spine-leaf:leaves=4,spines=4,nics_per_leaf=3,routing=spray"});
  Context context(fabric, {});
  const LinkId bad = fabric.topology->link_named("leaf1--spine2");
  Evidence evidence(context.sites.count(), 4);
  evidence.begin_round(0);
  for (const PlannedProbe& probe : make_plan(fabric, {.redundancy = 3}).plan.probes) {
    std::uint32_t lost = 0;
    for (const LinkTerm& term : context.footprints.links(probe)) {
      if (term.link != bad) continue;
      // A quarter of the requests and of the replies.
      EXPECT_EQ(term.count, 0.5);
      lost = 50;
    }
    add_train(evidence, context.footprints.crossings(probe), 1000, lost);
  }
  const FaultModel model{.levels = {{.steady = 0.1}}, .background = healthy_hazard};
  const Explanation explanation = explain(context.sites, evidence, model, context.tuning.search);
  ASSERT_EQ(explanation.causes.size(), 1);
  std::map<std::string, double> chances;
  for (const Suspect& rival : explanation.causes[0].rivals)
    chances[fabric.topology->link(context.sites.link(rival.site)).name] += rival.probability;
  ASSERT_EQ(chances.size(), 4);
  for (const auto& [name, chance] : chances) {
    EXPECT_TRUE(name.starts_with("leaf1--spine"));
    EXPECT_NEAR(chance, 0.25, 1e-3);
  }
}

}  // namespace
}  // namespace fabricscope::diagnosing
