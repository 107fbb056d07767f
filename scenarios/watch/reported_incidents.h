#pragma once

#include <deque>
#include <functional>
#include <map>

#include "analysis/diagnosis/monitor.h"

namespace fabricscope {

/// Incidents as they were last reported, which may have been under another monitor or process.
class ReportedIncidents {
 public:
  explicit ReportedIncidents(std::vector<Finding> stored = {});

  /// `amend` may add to each open finding. A first slowdown counts as a revision.
  void set_amendment(std::function<void(Finding&)> amend) { amend_ = std::move(amend); }
  /// Replaces the report's findings with how these differ from what was reported. Those from
  /// `first_suspect_id` on are no incidents. Drops the findings on what has left the topology.
  void update(const Topology& topology, std::uint32_t first_suspect_id,
              std::vector<Finding>& findings, RoundReport& report);

  /// Both by id.
  std::vector<Finding> open() const;
  std::vector<Finding> all() const;

 private:
  void take_open(Finding& finding, const Finding* before, RoundReport& report);

  std::function<void(Finding&)> amend_;
  std::map<std::uint32_t, Finding> open_;
  std::deque<Finding> cleared_;
};

}  // namespace fabricscope
