#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analysis/diagnosis/detector/delay_detector.h"
#include "analysis/diagnosis/detector/incidents.h"
#include "analysis/diagnosis/detector/loss_detector.h"
#include "analysis/diagnosis/detector/outage_detector.h"
#include "analysis/diagnosis/detector/outage_edges.h"

namespace fabricscope::diagnosing {

/// Reaches findings from measurements and counters, round by round, and from nothing else. How a
/// round's follow-ups are split into calls makes no difference, so a record replays exactly.
class Diagnoser {
 public:
  explicit Diagnoser(std::shared_ptr<const Topology> topology);
  Diagnoser(const Diagnoser&) = delete;
  Diagnoser& operator=(const Diagnoser&) = delete;

  void begin_round(RoundStamp stamp, std::span<const Observation> standing);
  void add_follow_ups(std::span<const Observation> observations);
  IncidentChanges end_round(std::span<const CounterRecord> counters);
  /// All three steps for a recorded round, which has measurements, all of probes in the plan.
  void replay_round(const Plan& plan, std::span<const Measurement> measurements,
                    std::span<const CounterRecord> counters);

  /// Between rounds.
  Diagnosis diagnosis();

  const Sites& sites() const { return sites_; }
  /// For any symptom but silence.
  Detector& detector(Symptom symptom);
  Incidents& incidents() { return incidents_; }

 private:
  void take_stock(std::span<const Observation> observations);
  std::vector<Verdict> reach_verdicts();

  std::shared_ptr<const Topology> topology_;
  Sites sites_;
  LossDetector loss_;
  OutageDetector outage_;
  DelayDetector delay_;
  OutageEdges edges_;
  CounterHistory counters_;
  Incidents incidents_;

  Tick round_count_ = 0;
  RoundStamp stamp_;
  std::uint64_t packet_count_ = 0;
  /// This round's silent agents, with the probes that they failed.
  std::map<NodeId, std::vector<ProbeId>> silent_;
  std::vector<Verdict> verdicts_;
};

/// The packets that a train costs: its requests, and a reply to each.
inline std::uint64_t packet_cost(const PlannedProbe& probe, std::uint64_t sent) {
  return probe.reply_path.empty() ? sent : 2 * sent;
}

}  // namespace fabricscope::diagnosing
