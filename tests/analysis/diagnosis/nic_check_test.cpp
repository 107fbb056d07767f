#include "analysis/diagnosis/nic_check.h"

#include <gmock/gmock.h>

#include "analysis/discovery/discover.h"
#include "tests/support/changing_fabric.h"

namespace fabricscope {
namespace {

using testing::ElementsAre;

class NicCheckTest : public testing::Test {
 protected:
  std::vector<std::string> verdicts(const Topology* wiring,
                                    std::span<const Finding> findings = {}) {
    std::vector<std::string> words;
    for (const NicCheck& check : check_nics(fabric, {"h3"}, wiring, findings, 1))
      words.push_back(check.verdict);
    return words;
  }

  ChangingFabric fabric{5, 4, 11, 1};
  Topology topology = discover(fabric).topology;
};

TEST_F(NicCheckTest, FailsADeadALossyAndAnUnprobedNicWithOrWithoutTheWiring) {
  for (const Topology* wiring : std::initializer_list<const Topology*>{&topology, nullptr}) {
    fabric.hosts[3].has_agent = fabric.nic_cables[6].is_up = true;
    fabric.nic_cables[7].loss_rate = 0;
    EXPECT_THAT(verdicts(wiring), ElementsAre("healthy", "healthy"));
    fabric.nic_cables[6].is_up = false;
    fabric.nic_cables[7].loss_rate = 0.025;
    EXPECT_THAT(verdicts(wiring), ElementsAre("dead", "lossy"));
    fabric.hosts[3].has_agent = false;
    EXPECT_THAT(verdicts(wiring), ElementsAre("unprobed", "unprobed"));
  }
}

TEST_F(NicCheckTest, BadNeighboursAndUplinksFailNoHealthyHost) {
  for (ChangingFabric::Cable& uplink : fabric.uplinks) uplink.loss_rate = 0.5;
  // Each NIC shares its leaf with three others, and two of those are bad.
  for (const std::size_t nic : {1, 11, 12, 17}) fabric.nic_cables[nic].is_up = nic > 11;
  for (const std::size_t nic : {12, 17}) fabric.nic_cables[nic].loss_rate = 0.2;
  EXPECT_THAT(verdicts(&topology), ElementsAre("healthy", "healthy"));
}

TEST_F(NicCheckTest, AFlapThatTheMonitorHasOpenFailsANicThatIsUpNow) {
  Finding flap{.kind = FindingKind::flap, .links = {"cable"}, .cables = {{.a = {"h3/nic1"}}}};
  EXPECT_THAT(verdicts(&topology, {&flap, 1}), ElementsAre("healthy", "faulty"));
  flap.open = false;
  EXPECT_THAT(verdicts(&topology, {&flap, 1}), ElementsAre("healthy", "healthy"));
}

}  // namespace
}  // namespace fabricscope
