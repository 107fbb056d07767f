#include "model/io/counter_file.h"

#include <algorithm>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// Far above what a port can count in a round, and low enough for sums not to overflow.
constexpr std::int64_t max_counter_value = 1'000'000'000'000'000;

void require_a_counter_column(const CsvRow& row) {
  std::vector<std::string> names;
  for (const CounterColumn& column : counter_columns) {
    if (std::ranges::count(row.header(), column.name) > 0) return;
    names.emplace_back(column.name);
  }
  row.fail("endpoint", "the table has no counter beside it; add one of " + join(names, ", "));
}

}  // namespace

CsvWriter counter_table() {
  std::vector<std::string> columns = {"round", "endpoint", "port"};
  for (const CounterColumn& column : counter_columns) columns.emplace_back(column.name);
  return CsvWriter(columns);
}

void write_counters(CsvWriter& table, const Topology& topology,
                    std::span<const CounterRecord> records) {
  for (const CounterRecord& record : records) {
    table.integer(record.round).text(topology.node(record.endpoint).name).text(record.port);
    for (const CounterColumn& column : counter_columns)
      table.integer(static_cast<std::int64_t>(
          std::min<std::uint64_t>(record.counters.*column.member, max_counter_value)));
  }
}

std::vector<CounterRecord> read_counters(const TextFile& file, const Topology& topology,
                                         SameRun* same_run) {
  std::vector<CounterRecord> records;
  read_csv(file, {"round", "endpoint"}, [&](const CsvRow& row) {
    if (same_run != nullptr) same_run->check(row);
    if (records.empty()) require_a_counter_column(row);
    CounterRecord record{.round = row.count("round"),
                         .endpoint = row.parse("endpoint", [&](std::string_view name) {
                           return topology.endpoint_named(name);
                         })};
    if (row.has("port")) record.port = row.text("port");
    for (const CounterColumn& column : counter_columns)
      if (row.has(column.name))
        record.counters.*column.member = row.integer(column.name, 0, max_counter_value);
    records.push_back(std::move(record));
  });
  std::ranges::stable_sort(records, {}, &CounterRecord::round);
  return records;
}

}  // namespace fabricscope
