#include "analysis/discovery/discover.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "analysis/discovery/stop_rule.h"
#include "model/basics/error.h"
#include "model/basics/random.h"
#include "model/probing/addressing.h"
#include "model/routing/router.h"
#include "topologies/generators/generate.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

/// Routers with the habits of real ones that the simulator does not have.
class QuirkyRouters : public ProbeBackend {
 public:
  explicit QuirkyRouters(Topology topology)
      : fabric_(with_addresses(make_fabric(std::move(topology)))), router_(fabric_, 5) {}
  explicit QuirkyRouters(std::string_view spec) : QuirkyRouters(generate(spec)) {}

  /// What the node at the head of an arc answers a flow from.
  std::function<std::optional<Address>(ArcId, const FlowKey&)> answer =
      [this](ArcId arc, const FlowKey&) { return truth().head_address(arc); };
  std::set<NodeId> dead_agents;
  bool sprays = false;

  const Topology& truth() const { return *fabric_.topology; }
  Address loopback(ArcId arc) const { return "lo-" + truth().node(truth().head(arc)).name; }
  bool is_from_host(ArcId arc) const { return truth().is_endpoint(truth().tail(arc)); }

  Capabilities capabilities() const override { return {}; }
  std::vector<EndpointInfo> endpoints() override {
    std::vector<EndpointInfo> list;
    for (const NodeId id : truth().endpoints())
      list.push_back(
          {.name = truth().node(id).name,
           .interfaces = {{0, truth().head_address(opposite(truth().arcs_from(id)[0]))}}});
    return list;
  }
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override {
    std::vector<Trace> traces;
    for (const TraceRequest& request : requests) {
      FlowKey key{request.src.endpoint, request.dst.endpoint, 0, request.sport};
      if (sprays) key.sport = ++packet_count_;
      Path path = router_.route(key);
      // With no route, the first switch still answers.
      if (path.empty()) path = {truth().arcs_from(key.src)[0], 0};
      path.pop_back();
      Trace& trace = traces.emplace_back();
      for (const ArcId arc : path) trace.hops.push_back(answer(arc, key));
      while (!trace.hops.empty() && !trace.hops.back()) trace.hops.pop_back();
    }
    now_ += std::chrono::milliseconds(200);
    return traces;
  }
  std::vector<ProbeResult> run(std::span<const Probe> probes,
                               const BatchTiming& /*timing*/) override {
    std::vector<ProbeResult> results;
    for (const Probe& probe : probes) {
      const bool arrives = !router_.route({probe.src.endpoint, probe.dst.endpoint}).empty();
      results.push_back({.sent = 1, .received = arrives ? 1U : 0U});
      if (dead_agents.contains(probe.src.endpoint) || dead_agents.contains(probe.dst.endpoint))
        results.back().status = ProbeStatus::source_down;
    }
    return results;
  }
  std::vector<CounterSample> read_counters() override { return {}; }
  Instant now() const override { return now_; }
  void wait_until(Instant moment) override { now_ = std::max(now_, moment); }

 private:
  Fabric fabric_;
  Router router_;
  Instant now_{};
  SourcePort packet_count_ = 0;
};

using NamedLinks = std::multiset<std::set<std::string>>;

NamedLinks true_links(const Topology& truth) {
  NamedLinks links;
  for (const Link& link : truth.data().links)
    links.insert({truth.node(link.a).name, truth.node(link.b).name});
  return links;
}

/// The found links, with each switch called by the true owner of the address in its name.
NamedLinks found_links(const Topology& found, const QuirkyRouters& routers) {
  std::map<std::string, std::string> owners;
  const Topology& truth = routers.truth();
  for (ArcId arc = 0; arc < truth.arc_count(); ++arc) {
    const std::string& name = truth.node(truth.head(arc)).name;
    owners[name] = owners["switch-" + truth.head_address(arc)] = name;
    owners["switch-" + routers.loopback(arc)] = name;
  }
  NamedLinks links;
  for (const Link& link : found.data().links)
    links.insert({owners.at(found.node(link.a).name), owners.at(found.node(link.b).name)});
  return links;
}

void expect_exact_discovery(QuirkyRouters& routers) {
  const Discovery result = discover(routers);
  EXPECT_EQ(found_links(result.topology, routers), true_links(routers.truth()));
  EXPECT_EQ(result.topology.switch_count(), routers.truth().switch_count());
  EXPECT_THAT(result.warnings, IsEmpty());
}

constexpr const char* quirk_spec = "spine-leaf:leaves=5,spines=3,nics_per_leaf=4";

TEST(Discover, MergesNumberedHostPortsWithTheLoopbackOfUnnumberedUplinks) {
  for (const char* spec : {quirk_spec, "fat-tree:k=4"}) {
    QuirkyRouters routers(spec);
    routers.answer = [&](ArcId arc, const FlowKey&) {
      return routers.is_from_host(arc) ? routers.truth().head_address(arc) : routers.loopback(arc);
    };
    expect_exact_discovery(routers);
  }
}

TEST(Discover, MergesAGatewayThatALeafsHostsShareWithItsUplinks) {
  QuirkyRouters routers(quirk_spec);
  routers.answer = [&](ArcId arc, const FlowKey&) {
    return routers.is_from_host(arc) ? routers.loopback(arc) : routers.truth().head_address(arc);
  };
  expect_exact_discovery(routers);
}

TEST(Discover, KeepsRailsApartAlthoughTracesAcrossThemEndAtTheFirstSwitch) {
  QuirkyRouters routers("spine-leaf:leaves=4,spines=0,nics_per_leaf=6");
  expect_exact_discovery(routers);
}

TEST(Discover, FindsBothLeavesOfDualHomedHosts) {
  TopologyData data = generate("spine-leaf:leaves=6,spines=2,nics_per_leaf=2").data();
  for (NodeId nic = 0; nic < 12; ++nic)
    data.links.push_back({.a = nic, .b = data.links[nic].b ^ 1U});
  QuirkyRouters routers((Topology(data)));
  EXPECT_EQ(found_links(discover(routers).topology, routers), true_links(routers.truth()));
}

TEST(Discover, PacesItselfUnderLinuxsLimitOfOneAnswerASecondToEachHost) {
  QuirkyRouters routers(quirk_spec);
  std::map<std::pair<NodeId, NodeId>, Instant> next_answer;
  routers.answer = [&](ArcId arc, const FlowKey& key) -> std::optional<Address> {
    const Instant burst_start = routers.now() - std::chrono::seconds(5);
    Instant& due =
        next_answer.try_emplace({routers.truth().head(arc), key.src}, burst_start).first->second;
    if (due > routers.now()) return std::nullopt;
    due = std::max(due, burst_start) + std::chrono::seconds(1);
    return routers.truth().head_address(arc);
  };
  expect_exact_discovery(routers);
  EXPECT_LT(routers.now(), Instant(std::chrono::minutes(2)));
}

TEST(Discover, InventsNoLinkWhereSomePortsNeverAnswer) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    QuirkyRouters routers(seed % 2 == 0 ? quirk_spec : "fat-tree:k=4");
    routers.answer = [&](ArcId arc, const FlowKey&) -> std::optional<Address> {
      if (Random(mix(seed, arc)).chance(0.05)) return std::nullopt;
      return routers.truth().head_address(arc);
    };
    const Discovery result = discover(routers, {.seed = seed});
    EXPECT_THAT(found_links(result.topology, routers),
                testing::IsSubsetOf(true_links(routers.truth())));
    EXPECT_LE(result.topology.switch_count(), routers.truth().switch_count()) << seed;
  }
}

TEST(Discover, NamesTheEndpointOfADeadAgentAndFindsTheRest) {
  QuirkyRouters routers(quirk_spec);
  routers.dead_agents = {7};
  const Discovery result = discover(routers);
  EXPECT_EQ(result.topology.link_count(), routers.truth().link_count() - 1);
  EXPECT_FALSE(result.complete);
  EXPECT_THAT(result.warnings, testing::ElementsAre(HasSubstr("1 endpoint (nic7)")));
}

TEST(Discover, WarnsOfRoutersThatAnswerFromTheOutboundPort) {
  QuirkyRouters routers(quirk_spec);
  routers.answer = [&](ArcId arc, const FlowKey& key) {
    const Topology& truth = routers.truth();
    if (routers.is_from_host(arc) || truth.node(truth.head(arc)).layer == 2)
      return truth.head_address(arc);
    const auto uplinks = truth.arcs_from(truth.head(arc)).last(3);
    return truth.head_address(opposite(uplinks[mix(key.src) % 3]));
  };
  EXPECT_THAT(discover(routers).warnings, Contains(HasSubstr("inbound port")));
}

TEST(Discover, WarnsOfPathsThatChangeBetweenAttempts) {
  QuirkyRouters routers(quirk_spec);
  routers.sprays = true;
  Random random(1);
  routers.answer = [&](ArcId arc, const FlowKey&) -> std::optional<Address> {
    if (random.chance(0.05)) return std::nullopt;
    return routers.truth().head_address(arc);
  };
  EXPECT_THAT(discover(routers).warnings, Contains(HasSubstr("another path")));
}

TEST(Discover, FailsWhereNoAgentIsUp) {
  QuirkyRouters routers("spine-leaf:leaves=1,spines=0,nics_per_leaf=2");
  routers.dead_agents = {0, 1};
  EXPECT_THROW(discover(routers), RunError);
}

TEST(StopRule, BoundsTheChanceOfAnUnseenNextHop) {
  constexpr double risk = 0.01;
  for (const std::uint32_t seen_count : {1U, 2U, 7U, 31U}) {
    // The exact chance that some of the next hops stays unseen, by inclusion and exclusion.
    const double flow_count = discovery::flows_to_rule_out(seen_count, risk);
    const double hop_count = seen_count + 1;
    double chance = 0;
    double signed_ways = -1;
    for (std::uint32_t unseen = 1; unseen <= seen_count; ++unseen) {
      signed_ways *= -(hop_count - unseen + 1) / unseen;
      chance += signed_ways * std::pow(1 - unseen / hop_count, flow_count);
    }
    EXPECT_LE(chance, risk);
    EXPECT_GT(chance, risk / 2);
  }
}

}  // namespace
}  // namespace fabricscope
