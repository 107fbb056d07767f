#include "analysis/diagnosis/stakes.h"

#include <gmock/gmock.h>

#include "topologies/load.h"

namespace fabricscope {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The first finding's, on 3 leaves with 2 NICs each.
Stakes stakes_of(const std::string& spines, std::vector<Finding> findings) {
  add_stakes(*load_fabric({"spine-leaf:leaves=3,nics_per_leaf=2,spines=" + spines}).topology,
             findings);
  return findings.at(0).stakes.value();
}

TEST(Stakes, AnUplinkHasItsLeafsHostsAndLeavesTheOtherUplinks) {
  const Stakes stakes = stakes_of("4", {{.links = {"leaf1--spine0"}}});
  EXPECT_THAT(stakes.hosts, ElementsAre("server2", "server3"));
  EXPECT_EQ(std::tuple(stakes.narrowest_node, stakes.capacity_left),
            std::tuple(std::string("leaf1"), 0.75));
  EXPECT_THAT(stakes.cut_off, IsEmpty());
}

TEST(Stakes, LinksThatAreDownCountAsGone) {
  const Finding lossy{.links = {"leaf1--spine0"}};
  Finding down{.kind = FindingKind::down, .links = {"leaf1--spine1"}};
  EXPECT_EQ(stakes_of("4", {lossy, down}).capacity_left, 0.5);
  EXPECT_THAT(stakes_of("2", {lossy, down}).cut_off, ElementsAre("nic2", "nic3"));
  down.open = false;
  EXPECT_THAT(stakes_of("2", {lossy, down}).cut_off, IsEmpty());
}

TEST(Stakes, ANicsCableAndALeafCutOffWhatHangsOnThem) {
  EXPECT_THAT(stakes_of("2", {{.kind = FindingKind::down, .links = {"nic4--leaf2"}}}).cut_off,
              ElementsAre("nic4"));
  EXPECT_THAT(stakes_of("2", {{.kind = FindingKind::switch_fault, .node = "leaf0"}}).cut_off,
              ElementsAre("nic0", "nic1"));
  const Stakes spine = stakes_of("2", {{.kind = FindingKind::switch_fault, .node = "spine0"}});
  EXPECT_EQ(std::tuple(spine.hosts.size(), spine.capacity_left, spine.cut_off.size()),
            std::tuple(6, 0.5, 0));
}

}  // namespace
}  // namespace fabricscope
