#include <algorithm>
#include <set>

#include "analysis/diagnosis/replay.h"
#include "analysis/diagnosis/wording.h"
#include "api/src/access.h"
#include "model/io/diagnosis_file.h"
#include "model/io/recording.h"
#include "topologies/routing/plan_routes.h"

namespace fabricscope::v1 {

struct Diagnosis::State {
  fabricscope::Diagnosis diagnosis;
};

Diagnosis::Diagnosis(const std::string& plan_file, const std::string& measurements_file,
                     const std::optional<std::string>& counters_file)
    : state_(with_public_errors([&] {
        const Recording recording = read_recording(plan_file, measurements_file, counters_file);
        return std::make_shared<State>(
            State{fabricscope::diagnose(recording.plan, recording.measurements, recording.counters,
                                        routes_of(recording.plan))});
      })) {}

Diagnosis::Diagnosis(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Diagnosis Access::outside(fabricscope::Diagnosis diagnosis) {
  return Diagnosis(std::make_shared<Diagnosis::State>(Diagnosis::State{std::move(diagnosis)}));
}

std::vector<Finding> Access::outside(std::span<const fabricscope::Finding> findings) {
  return converted(findings, [](const fabricscope::Finding& finding) {
    return Finding{std::string(name_of(finding.kind)),
                   finding.links,
                   finding.node,
                   finding.confidence,
                   finding.first_round,
                   describe(finding)};
  });
}

std::vector<Finding> Diagnosis::findings() const {
  return Access::outside(state_->diagnosis.findings);
}

std::vector<Finding> Diagnosis::open_findings() const {
  std::vector<fabricscope::Finding> open;
  std::ranges::copy_if(state_->diagnosis.findings, std::back_inserter(open),
                       &fabricscope::Finding::open);
  return Access::outside(open);
}

std::vector<LinkResult> Diagnosis::links() const {
  const std::vector<std::string>& names = state_->diagnosis.unwatched;
  const std::set<std::string_view> unwatched(names.begin(), names.end());
  return converted(state_->diagnosis.links, [&](const LinkEstimate& link) {
    return LinkResult{link.name,      link.delay_ns,        link.delay_error_ns,
                      link.loss_rate, link.loss_rate_error, unwatched.contains(link.name)};
  });
}

std::vector<ProbeResult> Diagnosis::probes() const {
  return converted(state_->diagnosis.paths, [](const PathSummary& path) {
    return ProbeResult{path.probe,     path.src,        path.dst,
                       path.pass_rate, path.rtt_p50_ns, path.rtt_p99_ns};
  });
}

std::vector<std::string> Diagnosis::notes() const {
  return converted(state_->diagnosis.notes, [](const Note& note) { return note.text; });
}

std::string Diagnosis::json() const { return diagnosis_json(state_->diagnosis); }

std::vector<Finding> diagnose(const std::string& plan_file, const std::string& measurements_file,
                              const std::optional<std::string>& counters_file) {
  return Diagnosis(plan_file, measurements_file, counters_file).findings();
}

}  // namespace fabricscope::v1
