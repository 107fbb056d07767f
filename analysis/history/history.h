#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"
#include "model/probing/round_record.h"

namespace fabricscope {

struct Retention {
  /// For measurements and counters. The rounds that a resume needs always stay.
  std::chrono::seconds rounds = std::chrono::hours(24);
  /// For cleared findings and hourly baselines.
  std::chrono::seconds summaries = std::chrono::hours(24 * 90);

  friend bool operator==(const Retention&, const Retention&) = default;
};

struct StoredRounds {
  /// Every probe that the rounds measured, and the one with the highest id ever, so that a resumed
  /// run gives no id a second meaning.
  Plan plan;
  /// Ascending. The first holds all of the plan's probes.
  std::vector<RoundRecord> rounds;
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

  /// Null before the first round is stored.
  std::shared_ptr<const Topology> topology() const;
  /// Names the fabric of a new history. It is stored with the first round.
  void start(std::shared_ptr<const Topology> topology);

  /// Stores a round with the incidents that were open or cleared in it, and drops what has aged
  /// out. The estimates of links with no open finding go into this hour's baselines.
  void append(const RoundRecord& record, Instant time, std::span<const Finding> findings,
              std::span<const LinkEstimate> estimates);

  HistorySpan span() const;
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
