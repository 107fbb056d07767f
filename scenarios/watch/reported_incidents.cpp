#include "scenarios/watch/reported_incidents.h"

#include <algorithm>

#include "model/probing/blame.h"

namespace fabricscope {
namespace {

bool is_in(const Topology& topology, const Finding& finding) {
  const auto has_link = [&](const std::string& name) {
    return topology.find_link(name).has_value();
  };
  return std::ranges::all_of(finding.links, has_link) &&
         (finding.node.empty() || topology.find_node(finding.node));
}

std::optional<double> slowdown_of(const Finding& finding) {
  return finding.stakes ? finding.stakes->slowdown : std::nullopt;
}

}  // namespace

ReportedIncidents::ReportedIncidents(std::vector<Finding> stored) {
  for (Finding& finding : stored) {
    Finding& kept = finding.open ? open_[finding.id] : cleared_.emplace_back();
    kept = std::move(finding);
    if (cleared_.size() > endless_incident_count) cleared_.pop_front();
  }
}

void ReportedIncidents::take_open(Finding& finding, const Finding* before, RoundReport& report) {
  if (amend_) amend_(finding);
  if (before == nullptr) {
    report.opened.push_back(finding);
    std::erase_if(cleared_, [&](const Finding& old) { return old.id == finding.id; });
  } else if (!have_same_blame(*before, finding) ||
             (slowdown_of(finding) && !slowdown_of(*before))) {
    report.revised.push_back(finding);
  } else if (finding.stakes && !finding.stakes->slowdown) {
    // It stands until the next one is simulated.
    finding.stakes->slowdown = slowdown_of(*before);
  }
  open_[finding.id] = finding;
}

void ReportedIncidents::update(const Topology& topology, std::uint32_t first_suspect_id,
                               std::vector<Finding>& findings, RoundReport& report) {
  report.opened = report.revised = report.cleared = {};
  std::map<std::uint32_t, Finding> earlier = std::exchange(open_, {});
  for (Finding& finding : findings) {
    if (finding.id >= first_suspect_id) continue;
    if (finding.open) {
      const auto before = earlier.extract(finding.id);
      take_open(finding, before ? &before.mapped() : nullptr, report);
    } else if (earlier.contains(finding.id)) {
      earlier[finding.id] = finding;
    }
  }
  for (auto& [id, finding] : earlier) {
    finding.open = false;
    finding.stakes.reset();
    if (!is_in(topology, finding))
      finding.evidence.emplace_back("it is no longer a part of the wiring");
    report.cleared.push_back(cleared_.emplace_back(std::move(finding)));
    if (cleared_.size() > endless_incident_count) cleared_.pop_front();
  }
  std::erase_if(findings, [&](const Finding& finding) { return !is_in(topology, finding); });
}

std::vector<Finding> ReportedIncidents::open() const {
  std::vector<Finding> findings;
  findings.reserve(open_.size());
  for (const auto& [id, finding] : open_) findings.push_back(finding);
  return findings;
}

std::vector<Finding> ReportedIncidents::all() const {
  std::vector<Finding> findings = open();
  findings.insert(findings.end(), cleared_.begin(), cleared_.end());
  std::ranges::sort(findings, {}, &Finding::id);
  return findings;
}

}  // namespace fabricscope
