#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/rewiring/changes.h"
#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"
#include "model/probing/round_record.h"

namespace fabricscope {

struct Retention {
  /// For measurements and counters. The rounds that a resume needs always stay.
  std::chrono::seconds rounds = std::chrono::hours(24);
  /// For cleared findings, hourly baselines and changes of the wiring.
  std::chrono::seconds summaries = std::chrono::hours(24 * 90);

  friend bool operator==(const Retention&, const Retention&) = default;
};

struct HistorySpan {
  std::uint32_t round_count = 0;
  std::uint32_t first_round = 0;
  std::uint32_t last_round = 0;
  Instant first_time{};
  Instant last_time{};
};

/// A monitored fabric's rounds, findings and baselines in an SQLite file. A round is stored whole
/// or not at all, however the process ends. docs/monitoring.md describes the tables.
class History {
 public:
  enum class Access { read, append };

  /// To append, it makes the file if need be, and keeps other writers out. Throws InputError for a
  /// file that is not a history.
  History(const std::string& path, Access access, const Retention& retention = {});
  ~History();
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  /// The latest wiring. Null before the first round is stored.
  std::shared_ptr<const Topology> topology() const;
  /// Names the wiring of the rounds to come, which is stored with the next one.
  void start(std::shared_ptr<const Topology> topology, std::span<const WiringChange> changes = {});

  /// Stores a round with the incidents that were open or cleared in it, and drops what has aged
  /// out. The estimates of links with no open finding go into this hour's baselines.
  void append(const RoundRecord& record, Instant time, std::span<const Finding> findings,
              std::span<const LinkEstimate> estimates);
  /// Takes the ids, ascending, that later rounds may measure. Any other probe goes with the last
  /// round so far.
  void retire_probes(std::span<const ProbeId> in_use);

  HistorySpan span() const;
  /// In the order in which they came.
  std::vector<WiringChange> changes() const;
  /// Those of an earlier wiring are carried over to the latest.
  StoredRounds latest_rounds(std::uint32_t count) const;
  /// By id.
  std::vector<Finding> findings() const;
  /// For each link, its mean healthy delay over the day before the last round, where it has one.
  std::vector<std::optional<double>> baseline_delays_ns() const;

 private:
  class Store;
  std::unique_ptr<Store> store_;
};

}  // namespace fabricscope
