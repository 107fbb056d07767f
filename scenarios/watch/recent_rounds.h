#pragma once

#include <deque>
#include <memory>

#include "analysis/diagnosis/recent_probes.h"

namespace fabricscope {

/// The rounds that a resume needs. A copy shares their rows, so another thread can have one
/// cheaply.
class RecentRounds {
 public:
  explicit RecentRounds(StoredRounds stored);

  /// Takes each round of this monitor.
  void add(const RoundRecord& record, const Monitor& monitor);

  const std::shared_ptr<const Topology>& topology() const { return topology_; }
  const RecentProbes& probes() const { return probes_; }
  std::uint32_t next_round() const { return rounds_.empty() ? 0 : rounds_.back()->round + 1; }
  StoredRounds stored() const;

 private:
  std::shared_ptr<const Topology> topology_;
  RecentProbes probes_;
  std::deque<std::shared_ptr<const RoundRecord>> rounds_;
};

}  // namespace fabricscope
