#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analysis/report/history_data.h"
#include "model/probing/diagnosis.h"

namespace fabricscope::report {

/// Counts again, probe by probe, the measurements that findings rest on, and sets each probe's
/// earlier ones beside them.
class FindingTally {
 public:
  FindingTally(PlanReach& reach, const ChosenProbes& chosen);

  /// The member `tally`, unless no probe bears on the finding.
  void write(JsonWriter& json, const Finding& finding);

 private:
  /// Both ends count.
  struct Rounds {
    std::int64_t first = 0;
    std::int64_t last = 0;
  };
  /// For loss these count crossings of packets, and for an outage flows.
  struct Counts {
    double trials = 0;
    double failures = 0;
    std::uint32_t unrouted_count = 0;
  };
  struct Row {
    /// Among the chosen probes.
    std::size_t index = 0;
    double crossing_count = 0;
    Counts counts;
    /// Shares lost, or times in nanoseconds.
    std::optional<double> before;
    std::optional<double> during;
    /// It has no past, so `before` is that of the probes of its length.
    bool is_against_peers = false;
  };

  std::span<const Measurement* const> rows_in(std::size_t index, Rounds rounds) const;
  Counts count(std::size_t index, Symptom symptom, diagnosing::SiteId site, Rounds rounds);
  std::optional<double> time_ns(std::size_t index, Symptom symptom, Rounds rounds) const;
  std::optional<double> peers_time_ns(const PlannedProbe& probe, Symptom symptom, Rounds rounds);
  std::vector<std::size_t> probes_at(diagnosing::SiteId site) const;
  std::vector<Row> rows_of(const Basis& basis, diagnosing::SiteId site, Rounds earlier);

  PlanReach& reach_;
  const ChosenProbes& chosen_;
  std::vector<std::vector<std::size_t>> probes_by_link_;
  /// By symptom, first and last round, and the count of links there and back.
  std::map<std::tuple<Symptom, std::int64_t, std::int64_t, std::size_t>, std::optional<double>>
      peer_times_ns_;
};

}  // namespace fabricscope::report
