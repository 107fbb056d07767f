// Times an all-reduce of 64 MB, with any links or switches down that are named.

#include <fabricscope/simulation.h>

#include <iostream>

namespace fs = fabricscope::v1;

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: time_traffic FABRIC [FAILED...]\n";
    return 2;
  }
  try {
    fs::TrafficOptions options;
    options.failed.assign(argv + 2, argv + argc);
    const fs::Timing timing =
        fs::time_pattern(fs::Fabric(argv[1]), "all-reduce", 64'000'000, options);
    for (const std::string& warning : timing.warnings) std::cerr << warning << '\n';
    if (!timing.completion_ns) {
      std::cout << "it never finishes\n";
      return 3;
    }
    std::cout << *timing.completion_ns / 1e3 << " us, held up by " << timing.bottleneck << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
