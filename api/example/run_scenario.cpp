// Simulates a scenario, and prints its findings and how right they are.

#include <fabricscope/simulation.h>

#include <iostream>

namespace fs = fabricscope::v1;

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: run_scenario SCENARIO [KEY=VALUE...]\n";
    return 2;
  }
  try {
    const fs::ScenarioResult result = fs::run_scenario(argv[1], {argv + 2, argv + argc});
    for (const fs::Finding& finding : result.diagnosis.findings()) std::cout << finding.description;
    for (const fs::JobResult& job : result.jobs)
      if (job.slowdown) std::cout << job.name << " takes " << *job.slowdown << " times as long\n";
    std::cout << "precision " << result.precision << ", recall " << result.recall << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
