#include "analysis/report/history_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "analysis/report/columns.h"
#include "model/io/counter_file.h"

namespace fabricscope::report {
namespace {

/// A chart shows no more points than this.
constexpr std::uint64_t max_period_count = 200;

/// Keeps a page under 10 MB. A row deflates to about four bytes, and the links take their share.
std::uint64_t history_row_budget(const Topology& topology) {
  constexpr std::uint64_t rows_per_link = 2;
  return 1'300'000 - std::min<std::uint64_t>(rows_per_link * topology.link_count(), 1'000'000);
}

struct Periods {
  std::uint64_t first_round = 0;
  std::uint64_t last_round = 0;
  std::uint64_t length = 1;

  std::uint64_t of(std::uint32_t round) const { return (round - first_round) / length; }
  bool holds(std::uint32_t round) const { return round >= first_round && round <= last_round; }
};

/// One probe in one period.
struct HistoryRow {
  std::uint64_t period = 0;
  std::uint64_t sent = 0;
  std::uint64_t lost = 0;
  /// Measurements that found the probe's path gone.
  std::uint32_t diverted_count = 0;
  std::uint32_t timed_count = 0;
  double p50_sum_ns = 0;
  std::optional<double> worst_p99_ns;

  void add(const ProbeResult& result) {
    if (result.status == ProbeStatus::rerouted || result.status == ProbeStatus::no_route)
      ++diverted_count;
    if (result.status != ProbeStatus::ok) return;
    sent += result.sent;
    lost += result.sent - result.answered();
    if (result.rtt_p50) {
      ++timed_count;
      p50_sum_ns += to_ns(*result.rtt_p50);
    }
    if (result.rtt_p99) worst_p99_ns = std::max(worst_p99_ns.value_or(0), to_ns(*result.rtt_p99));
  }
};

using MeasurementsByProbe = std::vector<std::vector<const Measurement*>>;

Periods cut_into_periods(std::span<const Measurement> measurements,
                         const MeasurementsByProbe& groups, std::uint64_t row_budget) {
  Periods periods{measurements.front().round, measurements.back().round};
  std::uint64_t row_count = 0;
  for (const auto& group : groups) row_count += group.size();
  periods.length = 1 + std::max((periods.last_round - periods.first_round) / max_period_count,
                                row_count / row_budget);
  return periods;
}

void write_probe_rows(JsonWriter& json, const MeasurementsByProbe& groups, const Periods& periods) {
  std::vector<HistoryRow> rows;
  std::vector<std::size_t> row_counts;
  for (const auto& group : groups) {
    const std::size_t first = rows.size();
    for (const Measurement* measurement : group) {
      const std::uint64_t period = periods.of(measurement->round);
      if (rows.size() == first || rows.back().period != period) rows.push_back({.period = period});
      rows.back().add(measurement->result);
    }
    row_counts.push_back(rows.size() - first);
  }
  json.field("row_count_per_probe", row_counts);
  write_column(json, "period", rows, &HistoryRow::period);
  write_column(json, "sent", rows, &HistoryRow::sent);
  write_column(json, "lost", rows, &HistoryRow::lost);
  write_column(json, "diverted", rows, &HistoryRow::diverted_count);
  write_column(json, "p50_ns", rows, [](const HistoryRow& row) {
    return row.timed_count == 0 ? std::nullopt : rounded(row.p50_sum_ns / row.timed_count, 3);
  });
  write_column(json, "p99_ns", rows,
               [](const HistoryRow& row) { return rounded(row.worst_p99_ns, 2); });
}

/// Requests and replies that were meant to cross each link, over all probes.
std::vector<std::uint64_t> count_link_packets(PlanReach& reach,
                                              std::span<const Measurement> measurements) {
  const Plan& plan = reach.plan();
  std::vector<std::array<double, 2>> totals(plan.probes.size());
  for (const Measurement& measurement : measurements) {
    const ProbeResult& result = measurement.result;
    if (result.status != ProbeStatus::ok) continue;
    const auto probe =
        std::ranges::lower_bound(plan.probes, measurement.probe, {}, &PlannedProbe::id);
    totals[probe - plan.probes.begin()][0] += result.sent;
    totals[probe - plan.probes.begin()][1] += result.delivered.value_or(result.sent);
  }
  std::vector<double> counts(plan.topology->link_count());
  for (std::size_t at = 0; at < totals.size(); ++at) {
    reach.deal(plan.probes[at], diagnosing::Way::request, totals[at][0], counts);
    reach.deal(plan.probes[at], diagnosing::Way::reply, totals[at][1], counts);
  }
  std::vector<std::uint64_t> whole(counts.size());
  std::ranges::transform(counts, whole.begin(), [](double count) { return std::llround(count); });
  return whole;
}

/// One series for each counter of each port that is not zero throughout, the count of its frames
/// among them.
void write_counter_series(JsonWriter& json, std::span<const CounterRecord> records,
                          const Periods& periods) {
  using Key = std::tuple<NodeId, std::string_view, std::string_view>;
  std::map<Key, std::vector<std::uint64_t>> series;
  for (const CounterRecord& record : records) {
    if (!periods.holds(record.round)) continue;
    const auto add = [&](std::string_view name, std::uint64_t count) {
      if (count == 0) return;
      auto& counts = series[{record.endpoint, record.port, name}];
      counts.resize(periods.of(record.round) + 1);
      counts.back() += count;
    };
    for (const auto& [name, member] : counter_columns) add(name, record.counters.*member);
    if (record.counters != Counters() && record.received_count)
      add("frame_count", *record.received_count + record.counters.crc_errors);
  }
  json.key("counters").objects(series, [&](const auto& entry) {
    json.field("node", std::get<0>(entry.first));
    json.field("port", std::get<1>(entry.first));
    json.field("name", std::get<2>(entry.first));
    json.field("counts", entry.second);
  });
}

}  // namespace

ChosenProbes::ChosenProbes(std::vector<const PlannedProbe*> chosen,
                           std::span<const Measurement> measurements)
    : probes(std::move(chosen)), rows(probes.size()) {
  for (const Measurement& measurement : measurements) {
    const auto found = std::ranges::lower_bound(probes, measurement.probe, {}, &PlannedProbe::id);
    if (found != probes.end() && (*found)->id == measurement.probe)
      rows[found - probes.begin()].push_back(&measurement);
  }
}

void write_history_data(JsonWriter& json, PlanReach& reach, const ChosenProbes& chosen,
                        std::span<const Measurement> measurements,
                        std::span<const CounterRecord> counters) {
  const Periods periods =
      cut_into_periods(measurements, chosen.rows, history_row_budget(*reach.plan().topology));
  json.key("history").object([&] {
    json.field("first_round", periods.first_round);
    json.field("last_round", periods.last_round);
    json.field("rounds_per_period", periods.length);
    json.field("packets_per_link", count_link_packets(reach, measurements));
    write_probe_rows(json, chosen.rows, periods);
    write_counter_series(json, counters, periods);
  });
}

}  // namespace fabricscope::report
