#include "hw/agent/station.h"

#include <algorithm>

#include "model/probing/train_times.h"

namespace fabricscope::hw {

void write_trace(const std::optional<Hops>& hops, bool is_on_link, rpc::TracedFlow& out) {
  out.set_unsupported(!hops);
  if (!hops) return;
  // Leaves that answer ARP for a whole subnet still show as hops.
  out.set_is_direct(is_on_link && hops->empty());
  for (const auto& hop : *hops) out.add_hops(hop ? hop->text() : "");
}

void write_counters(const RawCounters& readings, CounterTotals& totals, rpc::NicCounters& out) {
  const Counters& counters = totals.update(readings, std::chrono::steady_clock::now());
  for (const auto member : counter_members) out.add_totals(counters.*member);
  if (const auto count = totals.received_count()) out.set_received_count(*count);
  out.set_received_gbps(totals.load().received_gbps);
  out.set_sent_gbps(totals.load().sent_gbps);
  if (const auto rate = readings.find(std::string(port_rate_reading)); rate != readings.end())
    out.set_rate_gbps(static_cast<double>(rate->second) / 1000);
}

void write_times(std::span<double> times_ns, std::span<const double> contrast_times_ns,
                 rpc::Tally& tally) {
  if (times_ns.empty()) return;
  ProbeResult summary;
  summarise_times(times_ns, summary);
  const auto whole_ns = [](std::optional<Duration> time) {
    return static_cast<std::uint64_t>(std::llround(to_ns(time.value_or(Duration::zero()))));
  };
  tally.set_rtt_min_ns(whole_ns(summary.rtt_min));
  tally.set_rtt_p50_ns(whole_ns(summary.rtt_p50));
  tally.set_rtt_mean_ns(whole_ns(summary.rtt_mean));
  tally.set_rtt_p90_ns(whole_ns(summary.rtt_p90));
  tally.set_rtt_p99_ns(whole_ns(summary.rtt_p99));
  if (!contrast_times_ns.empty())
    tally.set_contrast_rtt_min_ns(static_cast<std::uint64_t>(std::ranges::min(contrast_times_ns)));
}

}  // namespace fabricscope::hw
