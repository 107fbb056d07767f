#include "scenarios/watch/round_pace.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr double overrun_ratio = 1.5;
constexpr std::size_t paced_round_count = 64;

}  // namespace

bool RoundPace::overruns(Duration length) const {
  return to_ns(length) > overrun_ratio * to_ns(interval_);
}

std::int64_t RoundPace::recent_overrun_count() const {
  return std::ranges::count_if(lengths_, [&](Duration length) { return overruns(length); });
}

void RoundPace::add(std::uint32_t round, Duration length) {
  if (overruns(length) && recent_overrun_count() == 0)
    log_warning(fmt::format("round {} took {} of its interval of {}", round,
                            format_duration(length), format_duration(interval_)));
  overrun_count_ += overruns(length) ? 1 : 0;
  lengths_.push_back(length);
  if (lengths_.size() > paced_round_count) lengths_.pop_front();
}

std::optional<Note> RoundPace::note() const {
  const std::int64_t count = recent_overrun_count();
  if (count == 0) return std::nullopt;
  return Note{
      "overrun",
      fmt::format("{} of the last {} overran the interval of {}, the longest taking {}. Faults "
                  "are found that much later, and short ones may be missed",
                  count, count_of(lengths_.size(), "round"), format_duration(interval_),
                  format_duration(std::ranges::max(lengths_)))};
}

}  // namespace fabricscope
