// Uses every member of the API of release 1.0, beside inputs/ and stored/.

#include <fabricscope/fabricscope.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

namespace fs = fabricscope::v1;

namespace {

void expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "wrong: " << what << '\n';
  std::exit(1);
}

void use_fabric_and_plan() {
  const fs::Fabric fabric("stored/fabrics/spine-leaf.json");
  expect(fabric.endpoint_names().size() == 9 && fabric.link_names().size() == 15, "names");
  expect(fabric.paths("nic0", "nic1", 5) == std::vector<fs::Path>{{"nic0--leaf0", "nic1--leaf0"}},
         "paths");
  expect(fabric.paths("nic0", "nic8", 1).size() == 1, "the limit on paths");
  expect(fs::Fabric("inputs/ranktable.json", "inputs/server.json").endpoint_names().size() == 6,
         "a rank table");

  const fs::Plan plan(fabric);
  const std::vector<fs::Probe> probes = plan.probes();
  expect(plan.identifiable_count() == 15 && probes.size() == 15, "the plan's size");
  expect(probes.front().id != probes.back().id, "ids");
  for (const fs::Probe& probe : probes)
    expect(probe.path.front().find(probe.src + "--") == 0 &&
               probe.reply_path.front().find(probe.dst + "--") == 0,
           "a probe's ends and paths");
  expect(fs::Plan(fabric, 2).probes().size() > probes.size(), "redundancy");
  expect(plan.json().find("fabricscope.plan") != std::string::npos, "the plan's text");
}

void use_diagnose() {
  const std::vector<fs::Finding> findings = fs::diagnose(
      "stored/run/plan.json", "stored/run/measurements.csv", "stored/run/counters.csv");
  const auto of_kind = [&](const std::string& kind) {
    const auto found = std::find_if(findings.begin(), findings.end(),
                                    [&](const fs::Finding& one) { return one.kind == kind; });
    expect(found != findings.end(), "a finding's kind");
    return *found;
  };
  const fs::Finding loss = of_kind("loss");
  expect(loss.links == fs::Path{"leaf0--spine1"} && loss.first_round == 2, "where and when");
  expect(loss.confidence > 0.9 && loss.confidence <= 1, "confidence");
  expect(loss.description.find("leaf0--spine1") != std::string::npos, "the description");
  expect(of_kind("endpoint").node == "nic8", "the node");
}

}  // namespace

int main() {
  use_fabric_and_plan();
  use_diagnose();
  try {
    const fs::Fabric refused("torus:dims=0");
  } catch (const fs::Error& error) {
    const std::runtime_error& base = error;
    expect(std::string(base.what()).find("dims") != std::string::npos, "the error's message");
    std::cout << "all as promised\n";
  }
}
