// Prints the minimal probe plan of a fabric. Given a plan and its measurements, prints the
// findings.

#include <fabricscope/fabricscope.h>

#include <iostream>

namespace fs = fabricscope::v1;

int main(int argc, char** argv) {
  try {
    if (argc == 3) {
      for (const fs::Finding& finding : fs::diagnose(argv[1], argv[2]))
        std::cout << finding.description;
      return 0;
    }
    const fs::Fabric fabric(argc == 2 ? argv[1] : "fat-tree:k=4");
    const fs::Plan plan(fabric);
    for (const fs::Probe& probe : plan.probes())
      std::cout << probe.src << " -> " << probe.dst << " over " << probe.path.size() << " links\n";
    std::cout << plan.identifiable_count() << " of " << fabric.link_names().size()
              << " links identifiable\n";
  } catch (const fs::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
