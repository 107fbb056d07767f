#include "model/io/measurement_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// In the order of ProbeStatus.
constexpr std::array<std::string_view, 6> probe_status_names = {
    "ok", "source_down", "destination_down", "unsupported", "rerouted", "no_route"};
constexpr double max_rtt_ns = 1e13;

ProbeStatus parse_probe_status(std::string_view text) {
  const std::string name = to_lower(text);
  const auto* const found = std::ranges::find(probe_status_names, name);
  if (found == probe_status_names.end())
    throw InputError(
        fmt::format("unknown status {}; {}", quote(text), suggest(name, probe_status_names)));
  return static_cast<ProbeStatus>(found - probe_status_names.begin());
}

void write_count_cell(CsvWriter& table, std::optional<std::uint32_t> count) {
  count ? table.integer(*count) : table.empty();
}

void write_time_cell(CsvWriter& table, std::optional<Duration> time) {
  table.number(time ? std::optional(to_ns(*time)) : std::nullopt);
}

ProbeResult read_probe_result(const CsvRow& row) {
  ProbeResult result{.sent = row.count("sent"), .received = row.count("received")};
  if (row.has("status")) result.status = row.parse("status", parse_probe_status);
  if (row.has("delivered")) result.delivered = row.count("delivered");
  if (result.received > result.sent)
    row.fail("received", fmt::format("{} is more than the {} sent; leave out duplicate replies",
                                     result.received, result.sent));
  if (result.delivered && (result.delivered > result.sent || result.delivered < result.received))
    row.fail("delivered", fmt::format("must lie between received ({}) and sent ({}), or be empty",
                                      result.received, result.sent));
  // Other tools write 0, -1 or NaN for the time of a train that never came back.
  if (result.received == 0) return result;
  if (row.has("rtt_p50_ns")) result.rtt_p50 = from_ns(row.number("rtt_p50_ns", 0, max_rtt_ns));
  if (row.has("rtt_p99_ns")) result.rtt_p99 = from_ns(row.number("rtt_p99_ns", 0, max_rtt_ns));
  return result;
}

/// A misspelt time column would silently hide every slow link.
void check_time_columns(const CsvRow& row) {
  if (std::ranges::count(row.header(), "rtt_p50_ns") > 0) return;
  for (const std::string& column : row.header())
    if (column.find("rtt") != std::string::npos || column.find("p50") != std::string::npos)
      row.fail(column, "times need a column rtt_p50_ns, with the median in nanoseconds");
}

}  // namespace

std::string_view name_of(ProbeStatus status) {
  return probe_status_names.at(static_cast<std::size_t>(status));
}

CsvWriter measurement_table() {
  return CsvWriter({"round", "probe", "sent", "received", "rtt_p50_ns", "rtt_p99_ns", "time_ns",
                    "status", "delivered", "traced_link_count"});
}

void write_measurements(CsvWriter& table, std::span<const Measurement> measurements) {
  for (const Measurement& measurement : measurements) {
    const ProbeResult& result = measurement.result;
    table.integer(measurement.round).integer(measurement.probe);
    table.integer(result.sent).integer(result.received);
    write_time_cell(table, result.rtt_p50);
    write_time_cell(table, result.rtt_p99);
    table.integer(epoch_ns(measurement.time)).text(name_of(result.status));
    write_count_cell(table, result.delivered);
    write_count_cell(table, measurement.traced_link_count);
  }
}

std::vector<Measurement> read_measurements(const TextFile& file, const Plan& plan,
                                           SameRun* same_run) {
  std::vector<Measurement> measurements;
  read_csv(file, {"round", "probe", "sent", "received"}, [&](const CsvRow& row) {
    if (same_run != nullptr) same_run->check(row);
    if (measurements.empty()) check_time_columns(row);
    Measurement measurement{
        .round = row.count("round"), .probe = row.count("probe"), .result = read_probe_result(row)};
    if (!std::ranges::binary_search(plan.probes, measurement.probe, {}, &PlannedProbe::id))
      row.fail("probe", fmt::format("the plan has no probe {}; use the plan.json that was written "
                                    "with these measurements",
                                    measurement.probe));
    if (row.has("time_ns")) measurement.time = from_epoch_ns(row.integer("time_ns", 0, INT64_MAX));
    if (row.has("traced_link_count"))
      measurement.traced_link_count = row.count("traced_link_count");
    measurements.push_back(measurement);
  });
  if (measurements.empty())
    throw InputError(file.name + ": the table has a header but no measurements");
  std::ranges::stable_sort(measurements, {}, &Measurement::round);
  return measurements;
}

}  // namespace fabricscope
