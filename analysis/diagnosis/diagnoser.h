#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "analysis/diagnosis/causes/pause_roots.h"
#include "analysis/diagnosis/causes/port_watch.h"
#include "analysis/diagnosis/causes/queue_verdicts.h"
#include "analysis/diagnosis/causes/reconcile.h"
#include "analysis/diagnosis/detector/delay_detector.h"
#include "analysis/diagnosis/detector/incidents.h"
#include "analysis/diagnosis/detector/loss_detector.h"
#include "analysis/diagnosis/detector/outage_detector.h"
#include "analysis/diagnosis/detector/outage_edges.h"
#include "analysis/diagnosis/detector/rate_detector.h"

namespace fabricscope::diagnosing {

/// Reaches findings from measurements and counters, round by round, and from nothing else. How a
/// round's follow-ups are split into calls makes no difference, so a record replays exactly.
class Diagnoser {
 public:
  /// The fabric's routes are asked only about probes that are not pinned.
  explicit Diagnoser(Fabric fabric, const Tuning& tuning = {});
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

  const Sites& sites() const { return context_.sites; }
  const Tuning& tuning() const { return context_.tuning; }
  Footprints& footprints() { return context_.footprints; }
  /// The link whose rate is most in doubt, if more trains would help.
  std::optional<RateDoubt> doubtful_rate() const;
  /// For loss, outage or delay.
  Detector& detector(Symptom symptom);
  Incidents& incidents() { return incidents_; }

 private:
  void take_stock(std::span<const Observation> observations);
  std::vector<Verdict> verdicts_on(Symptom symptom, std::span<const Cause> causes);
  std::vector<Verdict> loss_verdicts(std::span<const Verdict> counted);
  std::vector<Verdict> delay_verdicts();
  std::optional<Tick> last_passed(const Verdict& outage) const;
  std::vector<Verdict> reach_verdicts();

  Context context_;
  LossDetector loss_;
  OutageDetector outage_;
  DelayDetector delay_;
  RateDetector rate_;
  OutageEdges edges_;
  CounterHistory counters_;
  PortWatch ports_;
  PauseRoots roots_;
  LossSieve losses_;
  QueueSieve queues_;
  Incidents incidents_;

  Tick round_count_ = 0;
  RoundStamp stamp_;
  /// From the last round's start to this one's, or a second where the rows have no times.
  double round_seconds_ = 1;
  std::uint64_t packet_count_ = 0;
  /// This round's silent agents, with the probes that they failed.
  std::map<NodeId, std::vector<ProbeId>> silent_;
  std::set<NodeId> stalled_;
  /// The arcs that this round's witnesses did not get across.
  std::vector<ArcId> trace_ends_;
  std::vector<Verdict> verdicts_;
  /// Those whose delay this round was put down to pauses from elsewhere.
  std::vector<LinkId> held_links_;
};

/// The packets that a train costs: its requests, and a reply to each.
inline std::uint64_t packet_cost(const PlannedProbe& probe, std::uint64_t sent) {
  return probe.reply_path.empty() ? sent : 2 * sent;
}

}  // namespace fabricscope::diagnosing
