#pragma once

namespace fabricscope {

/// What frames did. Skipped stretches count in proportion, so these need not be whole.
struct FrameTotals {
  /// Each crossing of a link, by ACKs and probes too.
  double hop_count = 0;
  double pause_count = 0;
  double marked_count = 0;
  double dropped_count = 0;
  double resent_count = 0;
  double timeout_count = 0;
  /// The hops that were not skipped.
  double played_hop_count = 0;

  /// Leaves the played hops alone.
  void add(const FrameTotals& other, double factor) {
    hop_count += other.hop_count * factor;
    pause_count += other.pause_count * factor;
    marked_count += other.marked_count * factor;
    dropped_count += other.dropped_count * factor;
    resent_count += other.resent_count * factor;
    timeout_count += other.timeout_count * factor;
  }
};

}  // namespace fabricscope
