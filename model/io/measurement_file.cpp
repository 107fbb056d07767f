#include "model/io/measurement_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// In the order of ProbeStatus.
constexpr std::array<std::string_view, 7> probe_status_names = {
    "ok", "source_down", "destination_down", "unsupported", "rerouted", "no_route", "strayed"};
constexpr double max_rtt_ns = 1e13;
constexpr std::int64_t max_extra_bytes = 1 << 30;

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

void read_times(const CsvRow& row, ProbeResult& result) {
  const auto time = [&](std::string_view column) -> std::optional<Duration> {
    if (!row.has(column)) return std::nullopt;
    return from_ns(row.number(column, 0, max_rtt_ns));
  };
  result.rtt_p50 = time("rtt_p50_ns");
  result.rtt_p99 = time("rtt_p99_ns");
  result.rtt_min = time("rtt_min_ns");
  result.rtt_mean = time("rtt_mean_ns");
  result.rtt_p90 = time("rtt_p90_ns");
  if (result.rtt_min && result.rtt_p50 && result.rtt_min > result.rtt_p50)
    row.fail("rtt_min_ns", "is above rtt_p50_ns; check the order and the units of the columns");
  const std::optional<Duration> other = time("contrast_rtt_min_ns");
  if (!other) return;
  if (!row.has("contrast_extra_bytes") || !result.rtt_min)
    row.fail("contrast_rtt_min_ns", "needs contrast_extra_bytes and rtt_min_ns beside it");
  result.contrast = {static_cast<std::int32_t>(
                         row.integer("contrast_extra_bytes", -max_extra_bytes, max_extra_bytes)),
                     *other};
}

ProbeResult read_probe_result(const CsvRow& row) {
  ProbeResult result{.sent = row.count("sent"), .received = row.count("received")};
  if (row.has("status")) result.status = row.parse("status", parse_probe_status);
  if (row.has("delivered")) result.delivered = row.count("delivered");
  if (row.has("late")) result.late = row.count("late");
  if (result.received > result.sent)
    row.fail("received", fmt::format("{} is more than the {} sent; leave out duplicate replies",
                                     result.received, result.sent));
  if (result.late > result.sent - result.received)
    row.fail("late", fmt::format("is more than the {} that were sent and not received; count a "
                                 "late reply here, and not under received",
                                 result.sent - result.received));
  if (result.delivered && (result.delivered > result.sent || result.delivered < result.answered()))
    row.fail("delivered", fmt::format("must lie between received ({}) and sent ({}), or be empty",
                                      result.answered(), result.sent));
  // Other tools write 0, -1 or NaN for the time of a train that never came back.
  const auto is_a_time = [&] {
    return row.has("rtt_p50_ns") && parse_number(row.text("rtt_p50_ns")) > 0;
  };
  if (result.received > 0 || (result.answered() > 0 && is_a_time())) read_times(row, result);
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
                    "status", "delivered", "traced_link_count", "rtt_min_ns", "rtt_mean_ns",
                    "rtt_p90_ns", "late", "contrast_extra_bytes", "contrast_rtt_min_ns"});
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
    write_time_cell(table, result.rtt_min);
    write_time_cell(table, result.rtt_mean);
    write_time_cell(table, result.rtt_p90);
    write_count_cell(table, result.late);
    if (result.contrast)
      table.integer(result.contrast->extra_bytes).number(to_ns(result.contrast->rtt_min));
    else
      table.empty().empty();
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
