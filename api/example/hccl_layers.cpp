// Prints a rank's instance on each of HCCL's layers, and its paths to another rank.

#include <fabricscope/hccl.h>

#include <iostream>

namespace fs = fabricscope::v1;

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: hccl_layers RANK_TABLE TOPO_FILE RANK RANK\n";
    return 2;
  }
  try {
    const fs::RankGraph graph(fs::Fabric(argv[1], argv[2]));
    for (const std::uint32_t layer : graph.layers()) {
      const std::optional<fs::NetInstance> instance = graph.instance_of(argv[3], layer);
      if (!instance) continue;
      std::cout << "layer " << layer << ": " << instance->id << " of " << instance->ranks.size()
                << " ranks\n";
      for (const fs::RankPath& path : graph.paths(layer, argv[3], argv[4]))
        std::cout << "  " << path.source.address << " to " << path.target.address << ' '
                  << (path.fabric.empty() ? "direct" : path.fabric) << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
