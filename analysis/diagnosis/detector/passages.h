#pragma once

#include <cstdint>

#include "analysis/diagnosis/detector/detector.h"

namespace fabricscope::diagnosing {

/// A stretch of a probe with a packet count at each end: its request's way, its reply's way, or
/// both together where the responder's count is unknown.
struct Passage {
  Way way = Way::both;
  std::uint32_t sent = 0;
  /// A late reply is not lost.
  std::uint32_t lost = 0;

  const Path& path(const PlannedProbe& probe) const {
    return way == Way::reply ? probe.reply_path : probe.path;
  }
  bool is_dead(const Tuning::Loss& tuning) const {
    return lost == sent && sent >= tuning.dead_train;
  }
};

/// Visits the passages that packets entered. Only an ok result has any.
template <typename Visit>
void for_each_passage(const Observation& observation, const Visit& visit) {
  const ProbeResult& result = observation.measurement->result;
  if (result.status != ProbeStatus::ok || result.sent == 0) return;
  const bool is_one_way = observation.probe->reply_path.empty();
  if (is_one_way || !result.delivered) {
    visit(Passage{is_one_way ? Way::request : Way::both, result.sent,
                  result.sent - result.answered()});
    return;
  }
  const std::uint32_t delivered = *result.delivered;
  visit(Passage{Way::request, result.sent, result.sent - delivered});
  if (delivered > 0) visit(Passage{Way::reply, delivered, delivered - result.answered()});
}

}  // namespace fabricscope::diagnosing
