#pragma once

#include <optional>
#include <vector>

#include "sim/traffic/input/request.h"
#include "sim/traffic/size_sweep.h"

namespace fabricscope {

struct TrafficStudy {
  TrafficRequest request;
  Library library;
  TrafficOptions options;
  /// As `try_seeds` takes it.
  std::optional<std::uint32_t> seed_count;
  /// Sweeps the request's size up to this.
  std::optional<std::uint64_t> max_bytes;
  std::uint32_t step_factor = 2;
  /// Records the flows of a list, which a timeline needs.
  bool wants_timeline = false;
};

/// The last size of a sweep, or the first that did not finish.
struct TimedTraffic {
  Fabric fabric;
  TrafficProgram program;
  TrafficResult result;
  bool is_pattern = false;
  /// Empty where there was no sweep.
  std::vector<SweepRow> sweep;

  TrafficReport report() const { return {*fabric.topology, program, result, is_pattern}; }
  /// The members of a `fabricscope.traffic` document.
  void write_members(JsonWriter& json) const;
};

/// Throws InputError.
TimedTraffic time_traffic(const Fabric& fabric, const TrafficStudy& study);

}  // namespace fabricscope
