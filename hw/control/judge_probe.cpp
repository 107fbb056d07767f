#include "hw/control/judge_probe.h"

#include <algorithm>
#include <utility>

#include "hw/cluster/cluster.h"

namespace fabricscope::hw {
namespace {

void copy_times(const rpc::Tally& prober, std::int32_t contrast_extra_bytes, ProbeResult& result) {
  using std::chrono::nanoseconds;
  result.rtt_p50 = nanoseconds(prober.rtt_p50_ns());
  result.rtt_p99 = nanoseconds(prober.rtt_p99_ns());
  if (!prober.has_rtt_min_ns()) return;
  result.rtt_min = nanoseconds(prober.rtt_min_ns());
  result.rtt_mean = nanoseconds(prober.rtt_mean_ns());
  result.rtt_p90 = nanoseconds(prober.rtt_p90_ns());
  if (prober.has_contrast_rtt_min_ns())
    result.contrast = {contrast_extra_bytes, nanoseconds(prober.contrast_rtt_min_ns())};
}

/// Packets leave with the sender's usual hop limit. One that is far from these three is unknown.
std::optional<std::uint8_t> hop_count_of(std::uint32_t hop_limit) {
  constexpr std::uint32_t most_hop_count = 24;
  for (const std::uint32_t first : {64, 128, 255})
    if (first - hop_limit <= most_hop_count) return first - hop_limit;
  return std::nullopt;
}

}  // namespace

ProbeResult judge_npu_probe(const rpc::Tally& prober, std::int32_t contrast_extra_bytes) {
  ProbeResult result{.sent = prober.request_count(),
                     .received = std::min(prober.reply_count(), prober.request_count())};
  result.late = std::min(prober.late_count(), result.sent - result.received);
  if (prober.has_rtt_p50_ns()) copy_times(prober, contrast_extra_bytes, result);
  return result;
}

ProbeResult judge_probe(const rpc::Tally& prober, const rpc::Tally& responder, bool one_way,
                        bool has_exact_times, Duration timeout, std::int32_t contrast_extra_bytes) {
  const std::uint32_t seen = std::min(responder.request_count(), prober.request_count());
  const std::uint32_t withheld = one_way ? 0 : seen - std::min(seen, responder.reply_count());
  const std::uint32_t delivered = seen - withheld;
  ProbeResult result{.sent = prober.request_count() - withheld, .delivered = delivered};
  result.hop_count = hop_count_of(responder.hop_limit());
  result.received = one_way ? seen : std::min(prober.reply_count(), delivered);
  if (withheld > 0 && withheld == seen) return {.status = ProbeStatus::destination_down};
  // Withheld replies make the lost requests too large a share of those that remain.
  if (withheld > 0 && seen < prober.request_count())
    return {.status = ProbeStatus::destination_down};

  // One-way packets wait in the responder's buffers, however late it looks.
  const auto was_held_up = [&](const rpc::Tally& end) {
    return !one_way && timeout >= shortest_guarded_timeout &&
           static_cast<double>(end.stall_ns()) > to_ns(timeout) / 4;
  };
  const bool has_stall = was_held_up(prober) || was_held_up(responder);
  // A stall makes packets late, and drops none. Hosts take them in order, so only replies after the
  // last one that came can have been missed because the prober stopped listening.
  if (has_stall && result.received > 0)
    result.received += std::min(prober.late_count(), delivered - result.received);
  const std::uint32_t late_count = has_stall && result.received > 0 ? 0 : prober.late_count();
  result.late = std::min(late_count, delivered - result.received);
  const bool may_miss_replies =
      result.received < delivered && !(prober.last_answered() && result.received > 0);
  const auto may_have_lost = [&](const rpc::Tally& end) {
    return was_held_up(end) &&
           (may_miss_replies ||
            std::cmp_greater(end.stall_ns(),
                             std::chrono::nanoseconds(longest_buffered_stall).count()));
  };
  if (result.received < result.sent) {
    if (may_have_lost(prober) || (!one_way && prober.overflowed()))
      return {.status = ProbeStatus::source_down, .late = 0};
    if (may_have_lost(responder) || responder.overflowed())
      return {.status = ProbeStatus::destination_down, .late = 0};
  }
  if (result.answered() > 0 && prober.has_rtt_p50_ns() && (has_exact_times || !has_stall))
    copy_times(prober, contrast_extra_bytes, result);
  return result;
}

}  // namespace fabricscope::hw
