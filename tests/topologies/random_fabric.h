#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/basics/random.h"
#include "model/graph/topology.h"

namespace fabricscope {

/// Draws valid specs of small fabrics.
class RandomSpecs {
 public:
  explicit RandomSpecs(std::uint64_t seed) : random_(seed) {}

  std::string clos() {
    const std::uint64_t rails = between(1, 2);
    const std::string servers =
        ",planes=" + number(1, 2) + ",nics_per_server=2" + one_of({"", ",scale_up_gbps=1800"});
    if (random_.chance(0.5))
      return "spine-leaf:leaves=" + std::to_string(rails * between(1, 3)) +
             ",rails=" + std::to_string(rails) + ",nics_per_leaf=" + one_of({"2", "4"}) + servers +
             (random_.chance(0.2) ? ",spines=0"
                                  : ",spines=" + number(1, 3) + ",parallel_links=" + number(1, 2));
    if (random_.chance(0.3)) return "fat-tree:k=" + one_of({"2", "4", "4,taper=2"}) + servers;
    return "fat-tree:endpoints=" + std::to_string(rails * between(9 / rails, 30 / rails)) +
           ",rails=" + std::to_string(rails) + ",radix=" + number(4, 8) + one_of({"", ",taper=2"}) +
           servers;
  }

  /// Fabrics whose switches are larger than the radix, or share a physical one. They lack the key
  /// `switches`.
  std::string misfit() {
    const std::string radix = ",radix=" + number(4, 9);
    const std::string uplinks =
        one_of({"0", number(1, 5) + ",parallel_links=" + number(1, 3), "2,uplink_gbps=800"});
    return one_of(
        {"spine-leaf:leaves=" + number(1, 6) + ",nics_per_leaf=" + number(2, 7) +
             ",spines=" + uplinks + radix,
         "spine-leaf:leaves=2,rails=2,scale_up_gbps=900,planes=2,nics_per_leaf=" + number(3, 11) +
             ",spines=" + uplinks + radix,
         "fat-tree:k=6,radix=" + number(4, 5),
         "hammingmesh:board=" + number(1, 3) + "x" + number(1, 2) + ",grid=" + number(1, 4) + "x" +
             number(1, 2) + ",planes=" + number(1, 2) + one_of({"", radix})});
  }

  std::string grid() {
    const std::uint64_t fewest = random_.chance(0.3) ? 2 : 1;
    const std::string servers = fewest == 2 ? ",nics_per_server=2,scale_up_gbps=1800" : "";
    if (random_.chance(0.5))
      return "hammingmesh:board=" + number(fewest, 3) + "x" + number(1, 2) +
             ",grid=" + number(1, 4) + "x" + number(1, 2) + ",planes=" + number(1, 2) +
             one_of({"", ",radix=4", ",radix=6"}) + servers;
    std::string dims = number(fewest, 5);
    for (std::uint64_t more = between(0, 2); more > 0; --more) dims += "x" + number(1, 3);
    return "torus:dims=" + dims + one_of({"", ",wrap=false"}) + one_of({"", ",routing=spray"}) +
           servers;
  }

  /// With switches, many of them above the radix.
  std::string switched_sg2262() {
    const std::string clusters = ":clusters=" + number(1, 3) + ",";
    const std::string direct =
        one_of({"l1=ring,chips_per_cluster=" + number(3, 9) + one_of({"", ",l2_links=3"}),
                "l1=mesh,l1_dims=" + number(3, 4) + "x" + number(1, 2),
                "l1=torus,l1_dims=3x" + number(1, 3), "l1=cube,chips_per_cluster=" + number(3, 8),
                "chips_per_cluster=" + number(3, 8), "chips_per_cluster=3,l1_links=6"});
    const std::string switched =
        "chips_per_cluster=" + number(3, 6) + ",l1_links=" + one_of({number(1, 7), "3,l2_links=2"});
    const std::string relays = ",l2_chips=" + number(1, 3);
    return one_of({"sg2262-clos:chips=" + number(2, 9) + one_of({"", ",mapping=dmap"}),
                   "sg2262-all2all-clos" + clusters + direct + one_of({"", relays}),
                   "sg2262-clos-clos" + clusters + switched + one_of({"", relays}),
                   "sg2262-lowcost-all2all-clos" + clusters + direct + relays,
                   "sg2262-lowcost-clos-clos" + clusters + switched + relays}) +
           ",radix=" + one_of({"8", "12"});
  }

  std::string sg2262() {
    const std::string cube =
        "sg2262-cube:chips=" + number(2, 8) + one_of({"", ",links_per_dim=1x3x2"});
    return (random_.chance(0.15) ? cube : switched_sg2262() + one_of({"", ",switches=physical"})) +
           one_of({"", ",itlv=flow", ",itlv=8", ",itlv=12", ",aggregation=off"});
  }

  std::string any() { return one_of({clos(), grid(), sg2262(), misfit() + ",switches=physical"}); }

  /// Up to three links, and sometimes all the links of one node.
  std::vector<LinkId> failures(const Topology& topology) {
    std::vector<LinkId> failed;
    for (std::uint64_t left = between(1, 3); left > 0 && topology.link_count() > 0; --left)
      failed.push_back(static_cast<LinkId>(random_.below(topology.link_count())));
    if (random_.chance(0.3))
      for (const ArcId arc :
           topology.arcs_from(static_cast<NodeId>(random_.below(topology.node_count()))))
        failed.push_back(link_of(arc));
    return failed;
  }

 private:
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + random_.below(high - low + 1);
  }
  std::string number(std::uint64_t low, std::uint64_t high) {
    return std::to_string(between(low, high));
  }
  std::string one_of(const std::vector<std::string>& texts) {
    return texts[random_.below(texts.size())];
  }

  Random random_;
};

/// The oracle for distances: a plain search from one node in one plane. -1 where there is no way.
inline std::vector<int> plain_distances(const Topology& topology, NodeId from, PlaneId plane,
                                        const std::vector<LinkId>& failed = {}) {
  std::vector<bool> is_failed(topology.link_count());
  for (const LinkId link : failed) is_failed[link] = true;
  std::vector<int> hops(topology.node_count(), -1);
  hops[from] = 0;
  for (std::deque<NodeId> queue{from}; !queue.empty(); queue.pop_front()) {
    for (const ArcId arc : topology.arcs_from(queue.front())) {
      const NodeId head = topology.head(arc);
      if (topology.plane(arc) != plane || is_failed[link_of(arc)] || hops[head] >= 0) continue;
      hops[head] = hops[queue.front()] + 1;
      if (topology.forwards(head)) queue.push_back(head);
    }
  }
  return hops;
}

}  // namespace fabricscope
