#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/probing/diagnosis.h"
#include "model/probing/plan.h"
#include "model/probing/probe_backend.h"
#include "model/probing/round_record.h"
#include "model/routing/path_space.h"

namespace fabricscope {

namespace diagnosing {
struct Tuning;
}

/// Monitor::resume needs no more than this many of the latest rounds to restore the evidence.
inline constexpr std::uint32_t resume_round_count = 64;

/// An endless run remembers this many cleared incidents, and any other 10,000.
inline constexpr std::uint32_t endless_incident_count = 500;

struct MonitorOptions {
  /// Absent: 20, or fewer where the budget is too small for that.
  std::optional<std::uint32_t> rounds;
  /// Never finishes. Excludes `rounds` and `packet_budget`.
  bool forever = false;
  /// Absent: 100, or under a budget whatever gives all links about the same number of packets.
  std::optional<std::uint32_t> packets_per_probe;
  /// Caps all requests and replies of the run, follow-ups included.
  std::optional<std::uint64_t> packet_budget;
  bool follow_ups = true;
  /// Round r starts r intervals after the first, or at once if that is past.
  Duration round_interval = std::chrono::seconds(1);
  Duration timeout = std::chrono::milliseconds(100);
  /// Every link is traced again within this many rounds, to notice routes that moved. 0: never.
  std::uint32_t retrace_rounds = 1;
  /// Probes this link alone, with the neighbours that are needed to tell it from them.
  std::optional<LinkId> focus;
  std::uint64_t seed = 1;
  /// For studies of the diagnosis itself. Null: the constants that it ships with.
  std::shared_ptr<const diagnosing::Tuning> tuning;
};

/// The number of rounds that a run of this plan takes. Throws InputError where the budget cannot
/// pay for the rounds and packets asked for.
std::uint32_t planned_round_count(const Plan& plan, const MonitorOptions& options);

struct RoundReport {
  RoundRecord record;
  std::vector<Finding> opened;
  /// Open findings whose kind or place changed.
  std::vector<Finding> revised;
  std::vector<Finding> cleared;
  Instant start{};
};

/// Probes a fabric round by round: the standing plan, fresh traces, counters, then follow-up probes
/// on what looks suspect. Replaying its records gives the same findings. Its memory is bounded: the
/// caller keeps the records, and only the latest cleared incidents stay.
class Monitor {
 public:
  /// `plan` has its source ports bound. The backend must outlive the monitor.
  Monitor(Fabric fabric, const Plan& plan, ProbeBackend& backend, const MonitorOptions& options);
  ~Monitor();
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  /// Before the first round: replays stored rounds, and goes on after them with later round numbers
  /// and higher probe ids. `findings` are the incidents as last reported, which keep their ids and
  /// their start.
  void resume(const StoredRounds& stored, std::span<const Finding> findings = {});

  bool finished() const;
  /// Waits for the round's start, and runs it.
  RoundReport run_round();
  /// As of the last round. Beside the incidents it lists suspects that are likelier than not.
  Diagnosis diagnosis() const;
  /// Findings with lower ids are incidents, and the others suspects.
  std::uint32_t next_incident_id() const;
  /// The plan as it stands, less the probes that only make up for an outage.
  std::vector<PlannedProbe> standing_probes() const;
  /// Ascending. No other probe of the records so far will be measured again.
  std::vector<ProbeId> probes_in_use() const;

 private:
  class Rounds;
  std::unique_ptr<Rounds> rounds_;
};

}  // namespace fabricscope
