#include "analysis/coverage/coverage.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "model/io/coverage_file.h"
#include "tests/analysis/planning/brute_force.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

/// The request-and-reply pairings that a round trip between two endpoints may take.
std::vector<PlannedProbe> pairings(const Fabric& fabric, NodeId src, NodeId dst) {
  std::vector<PlannedProbe> probes;
  for (const Path& path : routable_paths(fabric, src, dst, SIZE_MAX))
    for (const Path& reply : routable_paths(fabric, dst, src, SIZE_MAX))
      if (fabric.topology->plane(path.front()) == fabric.topology->plane(reply.front()))
        probes.push_back({.src = src, .dst = dst, .path = path, .reply_path = reply});
  return probes;
}

std::vector<PlannedProbe> some_probes(const Fabric& fabric, Random& random) {
  const auto endpoints = fabric.topology->endpoints();
  std::vector<PlannedProbe> probes;
  for (std::uint64_t left = random.below(30); left > 0; --left) {
    const auto choices = pairings(fabric, endpoints[random.below(endpoints.size())],
                                  endpoints[random.below(endpoints.size())]);
    if (choices.empty()) continue;
    probes.push_back(choices[random.below(choices.size())]);
    if (random.chance(0.1)) probes.back().reply_path.clear();
  }
  return probes;
}

/// Links by the set of probes that they lie on.
std::map<std::set<std::size_t>, std::vector<LinkId>> links_by_probes(
    const Topology& topology, const std::vector<PlannedProbe>& probes) {
  std::vector<std::set<std::size_t>> probes_on(topology.link_count());
  for (std::size_t index = 0; index < probes.size(); ++index)
    for (const Path* path : {&probes[index].path, &probes[index].reply_path})
      for (const ArcId arc : *path) probes_on[link_of(arc)].insert(index);
  std::map<std::set<std::size_t>, std::vector<LinkId>> classes;
  for (LinkId link = 0; link < topology.link_count(); ++link)
    classes[probes_on[link]].push_back(link);
  return classes;
}

TEST(Coverage, MatchesBruteForceForRandomProbes) {
  for (std::uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Fabric fabric = brute_force::random_fabric(random);
    if (seed % 2 == 1) fabric = brute_force::with_arbitrary_routes(fabric, random);
    const Topology& topology = *fabric.topology;
    const std::vector<PlannedProbe> probes = some_probes(fabric, random);
    const Coverage coverage = measure_coverage(fabric, probes);

    const brute_force::Span span = brute_force::span_of(topology, probes);
    EXPECT_EQ(coverage.rank, span.rank());
    EXPECT_EQ(coverage.max_rank, brute_force::span_of_all_probes(fabric).rank());
    EXPECT_EQ(coverage.uncovered_directions.size(), topology.arc_count() - span.arcs().size());
    std::uint32_t identifiable_count = 0;
    for (LinkId link = 0; link < topology.link_count(); ++link)
      identifiable_count += span.determines(link) ? 1 : 0;
    EXPECT_EQ(coverage.identifiable_count, identifiable_count);

    auto classes = links_by_probes(topology, probes);
    EXPECT_EQ(coverage.uncovered, classes[{}]);
    classes.erase(std::set<std::size_t>());
    std::vector<std::vector<LinkId>> groups;
    for (const auto& [on, links] : classes)
      if (links.size() > 1) groups.push_back(links);
    std::sort(groups.begin(), groups.end());
    EXPECT_EQ(coverage.ambiguous_groups, groups);
    EXPECT_EQ(coverage.localizable_count, classes.size() - groups.size());
  }
}

TEST(Coverage, CallsOnlyWhatAllOfAHashedPingsPathsShareCovered) {
  for (std::uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Fabric fabric = brute_force::random_fabric(random);
    if (seed % 2 == 1) fabric = brute_force::with_arbitrary_routes(fabric, random);
    const std::vector<PlannedProbe> all = pairings(fabric, 0, 1);
    std::map<ArcId, std::size_t> counts;
    for (const PlannedProbe& probe : all)
      for (const ArcId arc : std::set(brute_force::span_of(*fabric.topology, {&probe, 1}).arcs()))
        ++counts[arc];
    const std::vector<PlannedProbe> ping{{.src = 0, .dst = 1}};
    const Coverage coverage = measure_coverage(fabric, ping, {.max_rank = 0});
    EXPECT_EQ(coverage.rank, all.empty() ? 0 : 1);
    for (LinkId link = 0; link < fabric.topology->link_count(); ++link) {
      const bool is_possible = counts[forward_arc(link)] + counts[backward_arc(link)] > 0;
      EXPECT_EQ(std::count(coverage.uncovered.begin(), coverage.uncovered.end(), link),
                !is_possible);
    }
    const std::set<ArcId> unproved(coverage.uncovered_directions.begin(),
                                   coverage.uncovered_directions.end());
    for (const auto& [arc, count] : counts)
      EXPECT_TRUE(unproved.contains(arc) || (count > 0 && count == all.size()));
  }
}

TEST(Coverage, GroupsOnlyLinksThatShareAllTheirPings) {
  const Fabric fabric = load_fabric({"spine-leaf:leaves=4,spines=2,nics_per_leaf=1"});
  const auto nics = fabric.topology->endpoints();
  const std::vector<PlannedProbe> pings{{.src = nics[0], .dst = nics[1]},
                                        {.src = nics[1], .dst = nics[2]}};
  // A leaf's NIC link and its two uplinks, for each of the three leaves that ping.
  const Coverage coverage = measure_coverage(fabric, pings);
  ASSERT_EQ(coverage.ambiguous_groups.size(), 3);
  for (const std::vector<LinkId>& group : coverage.ambiguous_groups) EXPECT_EQ(group.size(), 3);
}

TEST(Coverage, SurvivesItsFile) {
  const Fabric fabric = load_fabric({"spine-leaf:leaves=2,spines=3,nics_per_leaf=3"});
  std::vector<PlannedProbe> probes = make_plan(fabric).plan.probes;
  probes.pop_back();
  const auto text_of = [&](const Coverage& coverage) {
    JsonWriter json;
    write_coverage(json, *fabric.topology, coverage);
    return json.take();
  };
  const std::string text = text_of(measure_coverage(fabric, probes));
  EXPECT_EQ(text_of(read_coverage(JsonValue::parse({"coverage", text}), *fabric.topology)), text);
}

}  // namespace
}  // namespace fabricscope
