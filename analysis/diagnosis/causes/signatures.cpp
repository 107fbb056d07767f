#include "analysis/diagnosis/causes/signatures.h"

#include <algorithm>
#include <array>

namespace fabricscope::diagnosing {
namespace {

using Kind = FindingKind;
constexpr std::uint32_t any_pauses = sends_pauses | is_paused;
constexpr std::uint32_t at_node = at_switch | at_endpoint;
constexpr std::string_view uncounted =
    "no counter confirms the cause, which rests on the times alone";
constexpr std::string_view under_load =
    "there is traffic on these paths, so this may be a steady queue";
constexpr std::string_view may_be_fixed =
    "it began when the traffic changed, but is as steady as a fault of the link";

// analysis/diagnosis/README.md says the same in words.
constexpr auto signatures = std::to_array<Signature>({
    {Symptom::loss, at_switch, 0, Kind::switch_fault},
    {Symptom::loss, at_endpoint, 0, Kind::endpoint},
    {Symptom::loss, discards, 0, Kind::endpoint},
    {Symptom::loss, total, 0, Kind::down},
    {Symptom::loss, 0, 0, Kind::loss},

    {Symptom::delay, sends_pauses, 0, Kind::pfc},
    {Symptom::delay, at_host | waits | load_moved, any_pauses | host_queued | stepped,
     Kind::slow_host, 0.8},
    {Symptom::delay, at_host | waits, any_pauses | host_queued | stepped, Kind::slow_host},
    {Symptom::delay, at_host | may_be_stall, any_pauses | host_queued, Kind::slow_host, 0.9},
    {Symptom::delay, in_spray | stepped, at_node | loaded | load_moved, Kind::slow_link, 0.95},
    {Symptom::delay, in_spray | stepped, at_node | load_moved | backed_up, Kind::slow_link, 0.9,
     under_load},
    // An endpoint's own traffic takes all paths of the spray, and would have met a new queue.
    {Symptom::delay, in_spray | loaded, at_node | load_moved | backed_up | any_pauses,
     Kind::slow_link, 0.8, under_load},
    {Symptom::delay, marked | host_queued, is_paused, Kind::congestion},
    {Symptom::delay, is_paused, shifted, Kind::pfc},
    {Symptom::delay, loaded | shifted | steady, at_node | host_queued | backed_up, Kind::slow_link,
     0.9, under_load},
    {Symptom::delay, shifted | load_moved, 0, Kind::congestion, 0.7, may_be_fixed},
    {Symptom::delay, in_spray | stepped | load_moved, 0, Kind::congestion, 0.7, may_be_fixed},
    {Symptom::delay, loaded | shifted, host_queued | backed_up, Kind::congestion, 0.5, {}, true},
    {Symptom::delay, marked, 0, Kind::congestion, 0.9},
    {Symptom::delay, backed_up, 0, Kind::congestion, 0.9},
    {Symptom::delay, waits | loaded, 0, Kind::congestion, 0.8, uncounted},
    {Symptom::delay, waits, 0, Kind::pfc, 0.8, uncounted},
    {Symptom::delay, swings, in_spray, Kind::congestion, 0.8, uncounted},
    {Symptom::delay, in_spray | loaded, 0, Kind::congestion, 0.8, uncounted},
    {Symptom::delay, at_endpoint, 0, Kind::slow_host, 0.9},
    {Symptom::delay, at_switch | loaded, 0, Kind::congestion, 0.8, uncounted},
    {Symptom::delay, at_switch, 0, Kind::switch_fault, 0.9},
    {Symptom::delay, in_spray, 0, Kind::slow_link, 0.8, uncounted},
    {Symptom::delay, loaded, 0, Kind::slow_link, 0.9, under_load},
    {Symptom::delay, 0, 0, Kind::slow_link},
});

}  // namespace

const Signature& signature_of(Symptom family, std::uint32_t signs) {
  return *std::ranges::find_if(signatures, [&](const Signature& row) {
    return row.family == family && (signs & row.present) == row.present &&
           (signs & row.absent) == 0;
  });
}

}  // namespace fabricscope::diagnosing
