// Prints each link's one-way delay and loss, from a plan and its measurements.

#include <fabricscope/fabricscope.h>

#include <iostream>

namespace fs = fabricscope::v1;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: link_results PLAN MEASUREMENTS\n";
    return 2;
  }
  try {
    const fs::Diagnosis diagnosis(argv[1], argv[2]);
    for (const fs::LinkResult& link : diagnosis.links()) {
      std::cout << link.link;
      if (link.delay_ns) std::cout << " delay_ns=" << *link.delay_ns;
      if (link.loss_rate) std::cout << " loss_rate=" << *link.loss_rate;
      std::cout << (link.is_unwatched ? " unwatched\n" : "\n");
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
