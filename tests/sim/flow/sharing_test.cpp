#include "sim/flow/sharing/sharing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "model/basics/random.h"
#include "sim/world/world_options.h"

namespace fabricscope {
namespace {

struct StreamCase {
  std::vector<Share> shares;
  double size_bytes;
  double start_ns;
};

struct SharingCase {
  std::vector<double> capacities;
  std::vector<StreamCase> streams;
  /// Resource 0 gets this capacity at this time.
  double change_ns = 0;
  double changed_capacity = 0;
};

SharingCase random_sharing_case(std::uint64_t seed, bool is_weighted) {
  Random random(seed);
  SharingCase test{.change_ns = 3000, .changed_capacity = random.uniform(5, 200)};
  for (auto count = 2 + random.below(40); count > 0; --count)
    test.capacities.push_back(25.0 * static_cast<double>(1 + random.below(2)));
  std::vector<ResourceId> ids(test.capacities.size());
  std::iota(ids.begin(), ids.end(), 0);
  for (int i = 0; i < 60; ++i) {
    StreamCase stream{
        {}, random.log_uniform(1e4, 1e6), 500.0 * static_cast<double>(random.below(40))};
    random.shuffle(ids);
    for (auto hop = 1 + random.below(std::min<std::size_t>(4, ids.size())); hop > 0; --hop)
      stream.shares.push_back(
          {ids[hop - 1], is_weighted ? 1.0F / static_cast<float>(1 + random.below(7)) : 1.0F});
    test.streams.push_back(stream);
  }
  return test;
}

/// Raises all rates together, and freezes the streams of each resource that fills.
std::map<std::size_t, double> textbook_rates(const SharingCase& test, std::vector<double> room,
                                             std::vector<std::size_t> rising) {
  std::map<std::size_t, double> rates;
  while (!rising.empty()) {
    std::vector<double> weights(room.size());
    for (const std::size_t i : rising)
      for (const auto [id, weight] : test.streams[i].shares) weights[id] += weight;
    double step = INFINITY;
    for (std::size_t id = 0; id < room.size(); ++id)
      if (weights[id] > 0) step = std::min(step, room[id] / weights[id]);
    for (std::size_t id = 0; id < room.size(); ++id) room[id] -= step * weights[id];
    for (const std::size_t i : rising) rates[i] += step;
    std::erase_if(rising, [&](std::size_t i) {
      return std::ranges::any_of(test.streams[i].shares,
                                 [&](const Share& share) { return room[share.resource] < 1e-9; });
    });
  }
  return rates;
}

std::vector<double> textbook_ends_ns(const SharingCase& test) {
  std::vector<double> ends(test.streams.size(), -1);
  std::vector<double> sent(test.streams.size());
  for (double now = 0; std::ranges::count(ends, -1) > 0;) {
    std::vector<double> capacities = test.capacities;
    if (now >= test.change_ns) capacities[0] = test.changed_capacity;
    double next = now < test.change_ns ? test.change_ns : INFINITY;
    std::vector<std::size_t> active;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (test.streams[i].start_ns > now) next = std::min(next, test.streams[i].start_ns);
      if (test.streams[i].start_ns <= now && ends[i] < 0) active.push_back(i);
    }
    const auto rates = textbook_rates(test, capacities, active);
    for (const auto& [i, rate] : rates)
      next = std::min(next, now + (test.streams[i].size_bytes - sent[i]) / rate);
    for (const auto& [i, rate] : rates)
      if ((sent[i] += rate * (next - now)) > test.streams[i].size_bytes - 1e-4) ends[i] = next;
    now = next;
  }
  return ends;
}

std::vector<double> shared_ends_ns(const SharingCase& test, const NetworkOptions& options,
                                   bool is_weighted) {
  Engine engine;
  std::vector<double> ends(test.streams.size(), -1);
  std::map<StreamId, std::size_t> cases;
  const auto on_drained = [&](StreamId id) { ends[cases.at(id)] = to_ns(engine.now()); };
  const auto sharing = options.kind == SharingKind::fast
                           ? make_fast_sharing(engine, options.tolerance, on_drained)
                           : make_stock_sharing(engine, is_weighted, on_drained);
  for (const double capacity : test.capacities) sharing->add_resource(capacity);
  engine.at(from_ns(test.change_ns), [&] { sharing->set_capacity(0, test.changed_capacity); });
  for (std::size_t i = 0; i < ends.size(); ++i)
    engine.at(from_ns(test.streams[i].start_ns), [&, i] {
      cases[sharing->add(test.streams[i].shares, test.streams[i].size_bytes)] = i;
    });
  engine.run();
  return ends;
}

TEST(Sharing, BothModelsMatchTextbookFillingOnRandomCases) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const bool is_weighted = seed % 2 == 1;
    const SharingCase test = random_sharing_case(seed, is_weighted);
    const auto expected = textbook_ends_ns(test);
    const auto exact = shared_ends_ns(test, {.tolerance = 0}, is_weighted);
    const auto stock = shared_ends_ns(test, {.kind = SharingKind::simgrid}, is_weighted);
    const auto fast = shared_ends_ns(test, {}, is_weighted);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double duration = expected[i] - test.streams[i].start_ns;
      ASSERT_NEAR(exact[i], expected[i], 2e-5 * duration) << seed;
      ASSERT_NEAR(stock[i], expected[i], 2e-5 * duration) << seed;
      ASSERT_NEAR(fast[i], expected[i], 0.02 * duration) << seed;
    }
  }
}

TEST(Sharing, ARemovedStreamFreesItsShareAndAnEndlessOneNeverEnds) {
  using namespace std::chrono_literals;
  for (const bool is_stock : {false, true}) {
    Engine engine;
    Duration end{};
    const auto on_drained = [&](StreamId) { end = engine.now(); };
    const auto sharing = is_stock ? make_stock_sharing(engine, false, on_drained)
                                  : make_fast_sharing(engine, 0.01, on_drained);
    const std::vector<Share> link{{sharing->add_resource(30), 1}};
    const StreamId finite = sharing->add(link, 40'000);
    const StreamId removed = sharing->add(link, 1e6);
    sharing->add(link, INFINITY);
    EXPECT_NEAR(sharing->rate(finite), 10, 1e-9);
    engine.advance_to(1us);
    EXPECT_NEAR(sharing->remaining_bytes(finite), 30'000, 1e-3);
    sharing->remove(removed);
    engine.run();
    EXPECT_EQ(end, 3us);
  }
}

}  // namespace
}  // namespace fabricscope
