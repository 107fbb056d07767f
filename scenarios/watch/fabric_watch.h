#pragma once

#include <deque>
#include <memory>

#include "analysis/assumptions/checked_monitor.h"
#include "analysis/history/history.h"
#include "analysis/rewiring/scout.h"
#include "scenarios/run/scenario.h"
#include "scenarios/watch/recent_rounds.h"
#include "scenarios/watch/reported_incidents.h"
#include "scenarios/watch/round_pace.h"

namespace fabricscope {

struct WatchedRound {
  /// Its findings have their stakes.
  RoundReport report;
  /// Those that the round is the first to be measured after.
  std::vector<WiringChange> changes;
  Instant end{};
};

/// Monitors a fabric whose wiring may change. Where traces or the backend's endpoints no longer
/// fit, an endless run discovers that part anew, completes its plan, and goes on with the same
/// incidents. A run that ends by itself does so only before its first round, and one with a saved
/// plan or a single link never: these note what does not fit.
class FabricWatch {
 public:
  /// A history must be of this fabric, or new. The watch resumes from it, and keeps it. A fabric in
  /// the scenario is the cabling plan. Throws as `standing_plan` and `bound_plan` do.
  FabricWatch(Fabric fabric, ProbeBackend& backend, Scenario scenario, History* history);

  /// To call when the backend lists other endpoints than before, or lists them in another order.
  void reconnect() { monitoring_.view->refresh(); }
  /// These links are forgotten whenever they are found to be down.
  void retire(std::vector<std::string> links) { retired_ = std::move(links); }
  /// As ReportedIncidents::set_amendment.
  void on_finding(std::function<void(Finding&)> amend) {
    reported_.set_amendment(std::move(amend));
  }

  bool finished() const { return monitoring_.monitor->finished(); }
  WatchedRound run_round();
  /// Apart from `run_round`, so that findings can go out before: a crash between the two may repeat
  /// one, but loses none.
  void store(const WatchedRound& round);

  const Fabric& fabric() const { return fabric_; }
  /// As of the last whole round, less the findings on what has left the fabric.
  const Diagnosis& diagnosis() const { return diagnosis_; }
  /// The open ones, by id. The diagnosis also lists suspects.
  std::vector<Finding> incidents() const { return reported_.open(); }
  const RecentRounds& recent_rounds() const { return recent_; }
  std::uint64_t overrun_count() const { return pace_.overrun_count(); }

 private:
  struct Monitoring {
    std::unique_ptr<EndpointView> view;
    std::unique_ptr<CheckedMonitor> monitor;
  };

  void count(const RoundRecord& record);
  bool may_rewire() const;
  std::size_t patrol_count();
  std::set<NodeId> suspects_of(const RoundReport& report) const;
  std::shared_ptr<const Topology> survey(const std::set<NodeId>& suspects,
                                         std::size_t further_count);
  bool adopt(const std::shared_ptr<const Topology>& topology);
  Plan plan_for(const Fabric& fabric) const;
  void start(const Fabric& fabric);
  bool try_start(const std::function<Fabric()>& make, std::string_view occasion);
  void add_notes(const WatchedRound& round, Diagnosis& diagnosis);

  Fabric fabric_;
  ProbeBackend& backend_;
  Scenario scenario_;
  History* history_;
  rewiring::Scout scout_;
  Monitoring monitoring_;
  RecentRounds recent_;
  ReportedIncidents reported_;
  RoundPace pace_;
  Diagnosis diagnosis_;
  std::vector<std::string> retired_;
  /// The first round of the running plan, and whether a host that it had to do without is back.
  std::uint32_t planned_round_ = 0;
  bool is_plan_short_ = false;

  /// Those that no round has reported yet, and the latest that one has.
  std::vector<WiringChange> pending_changes_;
  std::deque<WiringChange> changes_;
  double patrol_credit_ = 0;
  std::uint64_t packet_count_ = 0;
  std::uint32_t round_count_ = 0;
};

}  // namespace fabricscope
