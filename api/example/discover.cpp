// Discovers a simulated fabric from traces alone, and prints its cables.

#include <fabricscope/probing.h>

#include <iostream>

namespace fs = fabricscope::v1;

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: discover FABRIC\n";
    return 2;
  }
  try {
    const fs::Discovery found = fs::discover(fs::Fabric(argv[1]));
    for (const fs::Link& link : found.fabric.links())
      std::cout << link.a << " to " << link.b << '\n';
    std::cout << found.spec << (found.is_complete ? "\n" : ", perhaps in part\n");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
