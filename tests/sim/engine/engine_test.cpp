#include "sim/engine/engine.h"

#include <gmock/gmock.h>

#include <csignal>

#include "model/basics/error.h"

namespace fabricscope {
namespace {

using namespace std::chrono_literals;

TEST(Engine, TimersFireByTimeThenInTheOrderSet) {
  Engine engine;
  std::vector<int> fired;
  engine.at(2us, [&] { fired.push_back(99); });
  for (int i = 0; i < 5; ++i) engine.at(1us, [&, i] { fired.push_back(i); });
  engine.at(1us, [&] { engine.at(0us, [&] { fired.push_back(5); }); });
  engine.run();
  EXPECT_THAT(fired, testing::ElementsAre(0, 1, 2, 3, 4, 5, 99));
  EXPECT_EQ(engine.now(), 2us);
}

// No longer: SimGrid's floating clock is shared with the tests that follow in this process.
TEST(Engine, StopsOnThePicosecondEvenAfterAMinute) {
  Engine engine;
  int fired_count = 0;
  engine.at(60s + Duration(1), [&] { ++fired_count; });
  engine.at(60s + Duration(2), [&] { ++fired_count; });
  engine.advance_to(60s + Duration(1));
  EXPECT_EQ(fired_count, 1);
  engine.advance_to(1s);
  EXPECT_EQ(engine.now(), 60s + Duration(1));
}

TEST(Engine, ASecondEngineStartsAtZeroAndErrorsReachTheCaller) {
  Engine first;
  first.advance_to(1s);
  Engine second;
  second.after(3ns, [] { throw RunError("stop"); });
  EXPECT_THROW(second.run(), RunError);
  EXPECT_EQ(second.now(), 3ns);
  EXPECT_EQ(std::signal(SIGINT, SIG_DFL), SIG_DFL);
}

}  // namespace
}  // namespace fabricscope
