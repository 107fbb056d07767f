#include "tests/sim/world/stand.h"

namespace fabricscope::world_test {
namespace {

using namespace std::chrono_literals;

/// For each tenth of a second, at its middle: whether the routes avoid the link.
std::string avoidance(const std::string& keys, int tenth_count) {
  Stand stand({});
  stand.inject(R"({"link": "leaf0--spine1", )" + keys + "}");
  std::string marks;
  for (int tenth = 0; tenth < tenth_count; ++tenth) {
    stand.run_to(tenth * 100ms + 50ms);
    const Fabric& routed = stand.world.state().routed();
    marks += routable_paths(routed, stand.nic(0), stand.nic(4), 2).size() == 1 ? 'x' : '.';
  }
  return marks;
}

TEST(RouteConvergence, FollowsEachChangeThatLasts) {
  EXPECT_EQ(avoidance(R"("kind": "link_flap")", 30), ".....xxxxxxxxxx..........xxxxx");
  EXPECT_EQ(avoidance(R"("kind": "link_down", "start_ns": 1e8, "end_ns": 7e8)", 15),
            "......xxxxxx...");
}

TEST(RouteConvergence, NeverGoesAroundAShorterOutage) {
  EXPECT_EQ(avoidance(R"("kind": "link_flap", "down_ms": 400, "up_ms": 100)", 20),
            std::string(20, '.'));
}

TEST(RouteConvergence, TakesALinkBackOnlyOnceItHasStayedUp) {
  EXPECT_EQ(avoidance(R"("kind": "link_flap", "down_ms": 600, "up_ms": 400, "end_ns": 16e8)", 24),
            ".....xxxxxxxxxxxxxxxx...");
}

TEST(RouteConvergence, KnowsOfALinkThatIsDownFromTheStart) {
  EXPECT_EQ(avoidance(R"("kind": "link_down", "end_ns": 1e8)", 8), "xxxxxx..");
}

}  // namespace
}  // namespace fabricscope::world_test
