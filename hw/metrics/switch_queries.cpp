#include "hw/metrics/switch_queries.h"

#include "model/io/counter_file.h"

namespace fabricscope::hw {

SwitchQueries read_switch_queries(const JsonValue& json) {
  json.allow_keys({"switch_label", "port_label", "switch_names", "queries", "interval_s"});
  SwitchQueries settings;
  settings.switch_label = json.text_or("switch_label", settings.switch_label);
  settings.port_label = json.text_or("port_label", settings.port_label);
  if (const auto interval = json.find("interval_s"))
    settings.interval = std::chrono::seconds(interval->count(1, 3600));
  if (const auto names = json.find("switch_names"))
    for (const auto& [value, name] : names->members()) settings.switch_names[value] = name.string();
  if (const auto queries = json.find("queries")) {
    std::vector<std::string_view> columns{"received_count", "rate_gbps"};
    for (const CounterColumn& column : counter_columns) columns.push_back(column.name);
    for (const LoadColumn& column : load_columns) columns.push_back(column.name);
    queries->allow_keys(columns);
    for (const auto& [column, query] : queries->members())
      settings.queries[column] = query.string();
    std::erase_if(settings.queries, [](const auto& entry) { return entry.second.empty(); });
    if (settings.queries.empty()) queries->fail("no query is left; keep one at least");
  }
  return settings;
}

}  // namespace fabricscope::hw
