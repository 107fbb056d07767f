#pragma once

#include <cstdint>

#include "analysis/diagnosis/detector/detector.h"

namespace fabricscope::diagnosing {

/// A stretch of a probe with a packet count at each end: its request's way, its reply's way, or
/// both together where the responder's count is unknown.
struct Passage {
  const Path& path;
  /// The reply's way if both are together, and otherwise empty.
  const Path& more;
  std::uint32_t sent = 0;
  std::uint32_t lost = 0;

  std::uint32_t link_count() const { return static_cast<std::uint32_t>(path.size() + more.size()); }
  /// A shorter train can lose everything on a link that is merely lossy.
  bool is_dead() const { return lost == sent && sent >= 5; }
};

/// Visits the passages that packets entered. Only an ok result has any.
template <typename Visit>
void for_each_passage(const Observation& observation, const Visit& visit) {
  static const Path none;
  const PlannedProbe& probe = *observation.probe;
  const ProbeResult& result = observation.measurement->result;
  if (result.status != ProbeStatus::ok || result.sent == 0) return;
  if (probe.reply_path.empty() || !result.delivered) {
    visit(Passage{probe.path, probe.reply_path, result.sent, result.sent - result.received});
    return;
  }
  const std::uint32_t delivered = *result.delivered;
  visit(Passage{probe.path, none, result.sent, result.sent - delivered});
  if (delivered > 0) visit(Passage{probe.reply_path, none, delivered, delivered - result.received});
}

}  // namespace fabricscope::diagnosing
