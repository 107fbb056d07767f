#include "sim/traffic/frame_text.h"

#include <fmt/core.h>

#include <cmath>

#include "model/basics/printable.h"
#include "model/basics/text.h"
#include "model/io/csv.h"

namespace fabricscope {
namespace {

std::uint64_t whole_count(double count) { return static_cast<std::uint64_t>(std::round(count)); }

}  // namespace

std::string frames_text(const FrameTotals& totals, std::string_view transport) {
  std::string hops = count_of(whole_count(totals.hop_count), "hop");
  if (whole_count(totals.played_hop_count) < whole_count(totals.hop_count))
    hops += fmt::format(" ({} played)", whole_count(totals.played_hop_count));
  return fmt::format("{}: {}, {}, {} marked, {} dropped, {} sent again", printable(transport), hops,
                     count_of(whole_count(totals.pause_count), "pause"),
                     whole_count(totals.marked_count), whole_count(totals.dropped_count),
                     whole_count(totals.resent_count));
}

void write_frame_members(JsonWriter& json, const FrameTotals& totals) {
  json.field("frame_hop_count", whole_count(totals.hop_count));
  json.field("played_frame_hop_count", whole_count(totals.played_hop_count));
  json.field("pause_count", whole_count(totals.pause_count));
  json.field("ecn_marked_count", whole_count(totals.marked_count));
  json.field("dropped_count", whole_count(totals.dropped_count));
  json.field("retransmitted_count", whole_count(totals.resent_count));
  json.field("timeout_count", whole_count(totals.timeout_count));
}

std::string port_samples_csv(std::span<const PortSample> samples, const Topology& topology) {
  const auto rounded = [](double value) { return std::round(value * 1e3) / 1e3; };
  CsvWriter csv({"time_ns", "link", "from", "to", "queue_bytes", "offered_gbps", "sent_gbps",
                 "paused_fraction", "pause_count", "ecn_marked_count"});
  for (const PortSample& sample : samples)
    csv.number(to_ns(sample.time))
        .text(topology.link(link_of(sample.arc)).name)
        .text(topology.node(topology.tail(sample.arc)).name)
        .text(topology.node(topology.head(sample.arc)).name)
        .integer(static_cast<std::int64_t>(sample.queued_bytes))
        .number(rounded(sample.offered_gbps))
        .number(rounded(sample.sent_gbps))
        .number(rounded(sample.paused_fraction))
        .integer(static_cast<std::int64_t>(sample.pause_count))
        .integer(static_cast<std::int64_t>(sample.marked_count));
  return csv.take();
}

}  // namespace fabricscope
