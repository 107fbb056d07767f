#pragma once

#include <deque>
#include <optional>

#include "model/probing/diagnosis.h"

namespace fabricscope {

/// Tells of rounds that take far longer than their interval.
class RoundPace {
 public:
  explicit RoundPace(Duration interval) : interval_(interval) {}

  /// Logs the first overrun after a calm.
  void add(std::uint32_t round, Duration length);
  std::uint64_t overrun_count() const { return overrun_count_; }
  /// On the latest rounds.
  std::optional<Note> note() const;

 private:
  bool overruns(Duration length) const;
  std::int64_t recent_overrun_count() const;

  Duration interval_;
  std::uint64_t overrun_count_ = 0;
  std::deque<Duration> lengths_;
};

}  // namespace fabricscope
