#pragma once

#include <map>

#include "analysis/diagnosis/monitor.h"

namespace fabricscope {

/// The probes that a monitor has measured in the rounds that a resume needs, or may measure again.
class RecentProbes {
 public:
  RecentProbes() = default;
  explicit RecentProbes(const StoredRounds& stored);

  /// Takes each round of this monitor.
  void add(const RoundRecord& record, const Monitor& monitor);
  /// Null for a probe that is no longer among them.
  const PlannedProbe* find(ProbeId id) const;
  /// Above every id so far.
  ProbeId next_id() const { return next_id_; }

 private:
  struct Entry {
    PlannedProbe probe;
    std::uint32_t last_round = 0;
  };

  std::map<ProbeId, Entry> entries_;
  ProbeId next_id_ = 0;
};

}  // namespace fabricscope
