#pragma once

#include <vector>

#include "sim/frame/core/network.h"

namespace fabricscope::frames {

/// Reads ports over time: samples of the traced links, and the peak utilisation of all.
class PortWatch {
 public:
  PortWatch(FabricState& state, const Network& network);

  /// When the frames must next stop for a sample. Idle time needs none.
  Time next_sample() const;
  /// To call whenever the frames have stopped.
  void update();
  /// Ends the interval that has begun.
  void flush();

 private:
  struct Trace {
    ArcId arc = 0;
    std::uint64_t queued_bytes = 0;
    std::uint64_t sent_bytes = 0;
    PortLog log;
  };

  void note_peaks();

  FabricState& state_;
  const Network& network_;
  Time interval_;
  std::vector<Trace> traces_;
  Time sampled_at_ = 0;
  bool was_quiet_ = true;

  /// By arc, as of a time and a count of hops.
  std::vector<std::uint64_t> sent_bytes_;
  Time peaks_at_ = 0;
  std::uint64_t peaks_hop_count_ = 0;
};

}  // namespace fabricscope::frames
