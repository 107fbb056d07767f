#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/world/flow.h"
#include "sim/world/resources.h"

namespace fabricscope {

/// One flow's outcome, for those who ask for every flow.
struct FlowRecord {
  Flow flow;
  /// The index of its phase; 0 in a list of flows.
  std::uint32_t phase = 0;
  /// Absent where it never started, or never finished.
  std::optional<Duration> start;
  std::optional<Duration> finish;
  /// The path on which it finished, if it kept to one.
  Path path;
};

namespace traffic {

/// Counts durations in bins 0.1% wide.
class DurationHistogram {
 public:
  void add(Duration duration, std::uint64_t count);
  void add(const DurationHistogram& other, std::uint64_t count);
  /// The longest duration in the bin that holds this fraction of all; nothing where there are none.
  std::optional<Duration> percentile(double fraction) const;

 private:
  struct Bin {
    std::uint64_t count = 0;
    Duration longest{};
  };
  std::vector<Bin> bins_;
  std::uint64_t count_ = 0;
};

/// What all the flows of a simulation add up to.
struct Ledger {
  ResourceLoad load;
  DurationHistogram durations;
  std::uint64_t finished_count = 0;
  std::uint64_t simulated_count = 0;
  bool keeps_records = false;
  std::vector<FlowRecord> records;
};

}  // namespace traffic
}  // namespace fabricscope
