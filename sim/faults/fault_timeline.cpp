#include "sim/faults/fault_timeline.h"

#include <algorithm>

namespace fabricscope {

void FaultTimeline::schedule(const Fault& fault) {
  const std::uint64_t id = faults_.size();
  faults_.push_back(fault);
  const Duration first_round = rounds_from_now(fault.from_round);
  const std::optional<std::uint32_t> until_round = end_round(fault);
  const Duration end = until_round ? rounds_from_now(*until_round) : Duration::max();
  if (end - first_round > fault.offset)
    engine_.at(first_round + fault.offset, [this, id, end] { begin(id, end); });
}

void FaultTimeline::begin(std::uint64_t id, Duration end) {
  const Fault& fault = faults_[id];
  listener_(id, fault, true);
  Duration recovery = end;
  if (fault.kind == FaultKind::link_flap) {
    const Duration down = fault.down_time ? Duration(*fault.down_time) : round_interval_;
    const Duration up = fault.up_time ? Duration(*fault.up_time) : round_interval_;
    const Duration left = end - engine_.now();
    recovery = engine_.now() + std::min(down, left);
    if (down + up < left) engine_.after(down + up, [this, id, end] { begin(id, end); });
  }
  if (recovery != Duration::max())
    engine_.at(recovery, [this, id] { listener_(id, faults_[id], false); });
}

Duration FaultTimeline::rounds_from_now(std::uint64_t round_count) const {
  const auto rounds_left = (Duration::max() - engine_.now()) / round_interval_;
  const auto count = static_cast<std::int64_t>(round_count);
  return count < rounds_left ? engine_.now() + round_interval_ * count : Duration::max();
}

}  // namespace fabricscope
