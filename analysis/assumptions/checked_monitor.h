#pragma once

#include <functional>
#include <map>

#include "analysis/assumptions/path_audit.h"
#include "analysis/assumptions/wary_backend.h"
#include "analysis/diagnosis/recent_probes.h"
#include "model/basics/progress.h"

namespace fabricscope {

/// A Monitor that, where traces may mislead, checks what it assumes of them: before the first round
/// that they repeat and are whole, and before it reports a finding that probes follow them. Where
/// that fails it goes on with hashed probes, and its diagnosis says so.
class CheckedMonitor {
 public:
  /// Gives the plan its source ports through this backend. It is called again after a failed check.
  using Bind = std::function<Plan(ProbeBackend&)>;

  CheckedMonitor(Fabric fabric, ProbeBackend& backend, MonitorOptions options, Bind bind);

  /// As Monitor's.
  void resume(StoredRounds stored, std::span<const Finding> findings = {});
  bool finished() const { return monitor_->finished(); }
  /// A failed check voids the rounds so far, and the count of rounds starts again.
  RoundReport run_round();
  Diagnosis diagnosis() const;
  const Monitor& monitor() const { return monitor_.value(); }
  /// Whether the hops of some endpoints' traces may come from different paths.
  bool has_sprayed_traces() const;

 private:
  struct Standing {
    Audit audit = Audit::open;
    std::uint32_t attempt_count = 0;
  };

  void check_traces();
  void start();
  /// Returns whether the assumption still stands.
  bool audit_findings(const RoundReport& report);
  void start_over(RoundReport& report);
  void qualify(Finding& finding) const;

  Fabric fabric_;
  WaryBackend backend_;
  MonitorOptions options_;
  Bind bind_;
  bool is_auditing_;
  std::optional<Monitor> monitor_;
  std::optional<Progress> progress_;
  std::vector<Note> notes_;

  RecentProbes probes_;
  /// By id: the open findings, and those that no audit could confirm.
  std::map<std::uint32_t, Standing> standings_;
  std::set<std::uint32_t> withdrawn_ids_;
};

}  // namespace fabricscope
