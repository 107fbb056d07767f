#include "sim/faults/fault_timeline.h"

#include <algorithm>
#include <cmath>

namespace fabricscope {
namespace {

/// The time before a fault is next in force, and for how long it then is.
struct Spell {
  Duration gap{};
  Duration length = never;
};

/// How many draws in a row come out true, where each does with this chance.
std::int64_t run_length(double chance, Random& random) {
  constexpr double longest = 1e18;
  return static_cast<std::int64_t>(std::min(random.exponential(-1 / std::log(chance)), longest));
}

Spell next_spell(const std::optional<Rhythm>& rhythm, bool is_first, Random& random) {
  if (!rhythm) return {is_first ? Duration::zero() : never};
  if (!rhythm->is_random) return {is_first ? Duration::zero() : rhythm->off, rhythm->on};
  const double share = to_ns(rhythm->on) / (to_ns(rhythm->on) + to_ns(rhythm->off));
  const std::int64_t off_count = run_length(1 - share, random) + (is_first ? 0 : 1);
  return {later_by({}, rhythm->on, off_count),
          later_by({}, rhythm->on, 1 + run_length(share, random))};
}

}  // namespace

void FaultTimeline::schedule(const Fault& fault, Duration origin) {
  const Duration start = later_by(origin, fault.start);
  const Duration end = later_by(origin, fault.end);
  for (const Duration time : {start, end})
    if (time != never)
      last_planned_change_ =
          std::max(last_planned_change_, later_by(time, fault.milliseconds(reconvergence_key)));
  entries_.push_back({fault, end, Random(mix(seed_, entries_.size()))});
  plan_spell(entries_.back(), start, true);
}

void FaultTimeline::plan_spell(Entry& entry, Duration from, bool is_first) {
  const Spell spell = next_spell(entry.fault.rhythm(), is_first, entry.random);
  const Duration start = later_by(from, spell.gap);
  if (start >= entry.end) return;
  const Duration end = std::min(later_by(start, spell.length), entry.end);
  agenda_.at(start, [this, &entry] { listener_(entry.fault, true); });
  if (end == never) return;
  agenda_.at(end, [this, &entry, end] {
    listener_(entry.fault, false);
    plan_spell(entry, end, false);
  });
}

}  // namespace fabricscope
