#include <gmock/gmock.h>

#include "analysis/assumptions/checked_monitor.h"
#include "analysis/diagnosis/replay.h"
#include "analysis/planning/binder.h"
#include "model/probing/addressing.h"
#include "scenarios/discover/discover_fabric.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

/// A spine-leaf whose switches can break what traces assume. It needs no simulator.
class UnrulyFabric : public ProbeBackend {
 public:
  static constexpr std::uint32_t nics_per_leaf = 3;
  static constexpr std::uint32_t spine_count = 3;

  Capabilities capabilities() const override { return abilities; }
  std::vector<EndpointInfo> endpoints() override {
    std::vector<EndpointInfo> all;
    for (const NodeId node : topology().endpoints())
      all.push_back({topology().node(node).name,
                     topology().node(node).name,
                     "",
                     {{0,
                       topology().head_address(opposite(topology().arcs_from(node)[0])),
                       {},
                       !unsteered.contains(node)}}});
    return all;
  }

  std::vector<Trace> trace(std::span<const TraceRequest> requests) override {
    std::vector<Trace> traces;
    for (const auto& [src, dst, sport] : requests) {
      Trace& trace = traces.emplace_back();
      const std::size_t count = path(src.endpoint, dst.endpoint, sport, 0).size() - 1;
      for (std::size_t hop = 0; hop < (is_deaf ? 1 : count); ++hop)
        trace.hops.emplace_back(
            topology().head_address(path(src.endpoint, dst.endpoint, sport, 0)[hop]));
    }
    return traces;
  }

  std::vector<ProbeResult> run(std::span<const Probe> probes,
                               const BatchTiming& /*timing*/) override {
    std::vector<ProbeResult> results;
    for (const Probe& probe : probes) {
      ProbeResult& result =
          results.emplace_back(ProbeResult{.sent = probe.packet_count, .delivered = 0});
      const std::uint32_t src = probe.src.endpoint;
      const std::uint32_t dst = probe.dst.endpoint;
      result.hop_count = path(src, dst, 0, 0).size() - 1;
      for (std::uint32_t count = 0; count < probe.packet_count; ++count) {
        if (!arrives(src, dst, probe.sport)) continue;
        result.delivered = result.delivered.value_or(0) + 1;
        result.received +=
            probe.one_way || arrives(dst, src, abilities.can_steer_replies ? probe.reply_sport : 7);
      }
    }
    return results;
  }

  std::vector<CounterSample> read_counters() override { return {}; }
  Instant now() const override { return now_; }
  void wait_until(Instant moment) override { now_ = std::max(now_, moment); }

  const Topology& topology() const { return *fabric.topology; }

  Fabric fabric = with_addresses(load_fabric({"spine-leaf:leaves=4,spines=3,nics_per_leaf=3"}));
  Capabilities abilities{.traces_may_mislead = true};
  std::set<std::uint32_t> spraying_leaves;
  std::set<NodeId> unsteered;
  /// Probes hash with this, and traces with 0.
  std::uint64_t salt = 0;
  bool ignores_ports = false;
  bool is_deaf = false;
  std::string lossy_link;

 private:
  bool arrives(std::uint32_t src, std::uint32_t dst, SourcePort sport) {
    return std::ranges::none_of(
        path(src, dst, ignores_ports ? 0 : sport, unsteered.contains(src) ? 5 : salt),
        [&](ArcId arc) {
          return topology().link(link_of(arc)).name == lossy_link && random_.chance(0.05);
        });
  }

  Path path(std::uint32_t src, std::uint32_t dst, SourcePort sport, std::uint64_t own_salt) {
    const auto named = [](const char* kind, std::uint64_t number) {
      return kind + std::to_string(number);
    };
    const std::uint64_t hash = spraying_leaves.contains(src / nics_per_leaf)
                                   ? random_.next()
                                   : mix(mix(src, dst), mix(sport, own_salt));
    std::vector nodes{named("nic", src), named("leaf", src / nics_per_leaf)};
    if (src / nics_per_leaf != dst / nics_per_leaf)
      nodes.insert(nodes.end(),
                   {named("spine", hash % spine_count), named("leaf", dst / nics_per_leaf)});
    nodes.push_back(named("nic", dst));
    Path arcs;
    for (std::size_t at = 1; at < nodes.size(); ++at)
      for (const ArcId arc : topology().arcs_from(topology().find_node(nodes[at - 1]).value_or(0)))
        if (topology().node(topology().head(arc)).name == nodes[at]) arcs.push_back(arc);
    return arcs;
  }

  Random random_{1};
  Instant now_{};
};

/// Checks that the records replay to the same findings.
Diagnosis watch(UnrulyFabric& backend, std::uint64_t seed) {
  CheckedMonitor monitor(
      backend.fabric, backend, {.rounds = 12, .seed = seed}, [&](ProbeBackend& checked) {
        const Plan plan = make_plan(backend.fabric, {.seed = seed}).plan;
        return Plan{plan.topology, Binder(backend.fabric, checked).bind_plan(plan).probes};
      });
  Plan plan{backend.fabric.topology};
  std::vector<Measurement> rows;
  while (!monitor.finished()) {
    const RoundReport report = monitor.run_round();
    std::ranges::copy(report.record.probes, std::back_inserter(plan.probes));
    std::ranges::copy(report.record.measurements, std::back_inserter(rows));
    for (const Finding& finding : report.opened)
      EXPECT_TRUE(std::ranges::count(finding.links, backend.lossy_link) > 0 ||
                  (backend.ignores_ports && finding.confidence <= 0.9))
          << "seed " << seed;
  }
  Diagnosis diagnosis = monitor.diagnosis();
  const Diagnosis replayed = diagnose(plan, rows);
  EXPECT_EQ(replayed.findings.size(), diagnosis.findings.size());
  return diagnosis;
}

auto has_note(const std::string& kind) {
  return testing::Contains(testing::Field(&Note::kind, kind));
}

auto names_only(const std::vector<std::string>& links) {
  return testing::ElementsAre(testing::Field(&Finding::links, testing::IsSubsetOf(links)));
}

const std::vector<std::string> uplinks_of_leaf1{"leaf1--spine0", "leaf1--spine1", "leaf1--spine2"};

TEST(Assumptions, WhereTheyHoldTheCableIsNamedWithFullConfidence) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    UnrulyFabric backend;
    backend.lossy_link = "leaf1--spine2";
    const Diagnosis diagnosis = watch(backend, seed);
    ASSERT_THAT(diagnosis.findings, names_only({backend.lossy_link}));
    EXPECT_GT(diagnosis.findings[0].confidence, 0.99);
    EXPECT_THAT(diagnosis.notes, testing::Not(has_note("strayed")));
  }
}

TEST(Assumptions, SwitchesThatHashMoreThanTracesShowGetTheGroupNamed) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    UnrulyFabric backend;
    backend.salt = seed;
    backend.lossy_link = "leaf1--spine2";
    const Diagnosis diagnosis = watch(backend, seed);
    ASSERT_THAT(diagnosis.findings, names_only(uplinks_of_leaf1)) << "seed " << seed;
    EXPECT_LE(diagnosis.findings[0].confidence, 0.9);
    EXPECT_THAT(diagnosis.notes, has_note("strayed"));
  }
}

TEST(Assumptions, NicsThatIgnoreTheSourcePortGetNoHealthyCableBlamedForSure) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    UnrulyFabric backend;
    backend.ignores_ports = true;
    backend.salt = seed;
    backend.lossy_link = "leaf1--spine2";
    for (const Finding& finding : watch(backend, seed).findings)
      EXPECT_TRUE(finding.confidence <= 0.9 || finding.links == std::vector{backend.lossy_link})
          << "seed " << seed << ": " << finding.location;
  }
}

TEST(Assumptions, ASprayingLeafCostsOnlyItsOwnUplinksTheirNames) {
  for (const auto& [lossy, named] :
       {std::pair{"leaf1--spine2", uplinks_of_leaf1}, {"leaf3--spine0", {"leaf3--spine0"}}}) {
    UnrulyFabric backend;
    backend.spraying_leaves = {1};
    backend.lossy_link = lossy;
    const Diagnosis diagnosis = watch(backend, 1);
    EXPECT_THAT(diagnosis.findings, names_only(named));
    EXPECT_THAT(diagnosis.notes, has_note("sprayed"));
  }
}

TEST(Assumptions, OneNicThatCannotSteerLeavesItsLeafsUplinksToTheOthers) {
  for (const NodeId nic : {3, 4, 5}) {
    UnrulyFabric backend;
    backend.unsteered = {nic};
    backend.lossy_link = "leaf1--spine2";
    EXPECT_THAT(watch(backend, 1).findings, names_only({backend.lossy_link}));
  }
}

TEST(Assumptions, RepliesThatCannotBeSteeredAreNeverReliedOn) {
  for (const char* lossy : {"leaf1--spine2", "nic4--leaf1"}) {
    UnrulyFabric backend;
    backend.abilities.can_steer_replies = false;
    backend.lossy_link = lossy;
    EXPECT_THAT(watch(backend, 1).findings, names_only({lossy}));
  }
}

TEST(Assumptions, DiscoveryIsNeverCompleteOnABrokenOne) {
  const auto found = [](const std::function<void(UnrulyFabric&)>& spoil) {
    UnrulyFabric backend;
    spoil(backend);
    const DiscoveredFabric result = survey_fabric(backend, {}, {});
    return std::tuple(result.fabric.topology->switch_count(), result.fabric.topology->link_count(),
                      result.complete ? "complete" : result.warnings.at(0));
  };
  using testing::_;
  using testing::FieldsAre;
  using testing::HasSubstr;
  EXPECT_THAT(found([](UnrulyFabric&) {}), FieldsAre(7, 24, "complete"));
  EXPECT_THAT(found([](UnrulyFabric& it) { it.spraying_leaves = {1}; }),
              FieldsAre(7, 24, HasSubstr("3 endpoints (nic3, nic4, nic5) take different paths")));
  EXPECT_THAT(found([](UnrulyFabric& it) {
                it.spraying_leaves = {0, 1, 2, 3};
              }),
              FieldsAre(5, 24, HasSubstr("may show as one")));
  EXPECT_THAT(found([](UnrulyFabric& it) { it.is_deaf = true; }),
              FieldsAre(_, 12, HasSubstr("rp_filter")));
}

}  // namespace
}  // namespace fabricscope
