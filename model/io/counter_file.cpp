#include "model/io/counter_file.h"

#include <algorithm>
#include <map>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/graph/ports.h"

namespace fabricscope {
namespace {

/// Far above what a port can count in a round, and low enough for sums not to overflow.
constexpr std::int64_t max_counter_value = 1'000'000'000'000'000;

/// Finds the ports that rows name, as the fabric spells them.
class PortSpeller {
 public:
  explicit PortSpeller(const Topology& topology) : topology_(topology) {}

  const std::string& spell(NodeId node, const std::string& port) {
    const auto [entry, is_new] = spellings_.try_emplace({node, port}, port);
    if (!is_new || exists(node, port)) return entry->second;
    // A table that was loaded as numbers and saved again has 3.0 for 3.
    if (const auto number = parse_integer(port); number && exists(node, std::to_string(*number)))
      entry->second = std::to_string(*number);
    else
      unknown_.push_back(topology_.node(node).name + " port " + quote(port));
    return entry->second;
  }

  void warn(const TextFile& file) const {
    if (!unknown_.empty())
      log_warning(file.name + ": the fabric has no cable at " + count_of(unknown_.size(), "port") +
                  ", whose counts are held against no link: " + some_of(unknown_));
  }

 private:
  bool exists(NodeId node, std::string_view port) const {
    return port.empty() || std::ranges::any_of(topology_.arcs_from(node), [&](ArcId arc) {
             return is_counted_port(topology_, arc, port);
           });
  }

  const Topology& topology_;
  std::map<std::pair<NodeId, std::string>, std::string> spellings_;
  std::vector<std::string> unknown_;
};

void require_a_counter_column(const CsvRow& row) {
  if (std::ranges::count(row.header(), "rate_gbps") > 0) return;
  std::vector<std::string> names{"rate_gbps"};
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
  columns.insert(columns.end(), {"rate_gbps", "received_count"});
  for (const LoadColumn& column : load_columns) columns.emplace_back(column.name);
  return CsvWriter(columns);
}

void write_counters(CsvWriter& table, const Topology& topology,
                    std::span<const CounterRecord> records) {
  for (const CounterRecord& record : records) {
    table.integer(record.round).text(topology.node(record.endpoint).name).text(record.port);
    for (const CounterColumn& column : counter_columns)
      table.integer(static_cast<std::int64_t>(
          std::min<std::uint64_t>(record.counters.*column.member, max_counter_value)));
    table.number(record.rate_gbps);
    record.received_count ? table.integer(static_cast<std::int64_t>(*record.received_count))
                          : table.empty();
    for (const LoadColumn& column : load_columns)
      record.load == PortLoad() ? table.empty() : table.number(record.load.*column.member);
  }
}

std::vector<CounterRecord> read_counters(const TextFile& file, const Topology& topology,
                                         SameRun* same_run) {
  std::vector<CounterRecord> records;
  PortSpeller ports(topology);
  read_csv(file, {"round", "endpoint"}, [&](const CsvRow& row) {
    if (same_run != nullptr) same_run->check(row);
    if (records.empty()) require_a_counter_column(row);
    CounterRecord record{.round = row.count("round"),
                         .endpoint = row.parse("endpoint", [&](std::string_view name) {
                           return topology.node_named(name);
                         })};
    if (row.has("port")) record.port = ports.spell(record.endpoint, std::string(row.text("port")));
    if (record.port.empty() && !topology.is_endpoint(record.endpoint))
      row.fail("endpoint", "a switch's row needs a port: the port's name, or its link's");
    for (const CounterColumn& column : counter_columns)
      if (row.has(column.name))
        record.counters.*column.member = row.integer(column.name, 0, max_counter_value);
    if (row.has("rate_gbps")) record.rate_gbps = row.number("rate_gbps", 0, max_port_gbps);
    if (row.has("received_count"))
      record.received_count = row.integer("received_count", 0, max_counter_value);
    for (const LoadColumn& column : load_columns)
      if (row.has(column.name))
        record.load.*column.member = row.number(column.name, 0, max_port_gbps);
    records.push_back(std::move(record));
  });
  ports.warn(file);
  std::ranges::stable_sort(records, {}, &CounterRecord::round);
  return records;
}

}  // namespace fabricscope
