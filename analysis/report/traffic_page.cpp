#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/report/columns.h"
#include "analysis/report/fabric_data.h"
#include "analysis/report/pages.h"
#include "model/basics/text.h"
#include "model/io/csv.h"

namespace fabricscope::report {
namespace {

/// A chart of a queue has no more points.
constexpr double queue_period_limit = 400;
constexpr double longest_ns = 1e18;

/// A sending end over a period: its longest sampled queue, and the time for which it was paused.
struct QueuePoint {
  double queued_bytes = 0;
  double paused_share = 0;
};

/// The member `queues`, from the samples of `traffic --trace-out`. An idle port has no rows.
void write_queues(JsonWriter& json, const std::string& path, const Topology& topology,
                  const JsonValue& queues, SameRun& same_run) {
  const double interval_ns = queues.at("interval_ns").number(1e-3, longest_ns);
  const double end_ns = queues.at("end_ns").number(0, longest_ns);
  const double sample_count = std::max(1.0, std::ceil(end_ns / interval_ns));
  // A row is of an interval's end, so a smaller time has had its digits grouped by points.
  const double earliest_ns = std::min(interval_ns, end_ns) / 2;
  const double pooled_count = std::ceil(sample_count / queue_period_limit);
  const auto period_count = static_cast<std::size_t>(std::ceil(sample_count / pooled_count));
  std::map<std::pair<LinkId, NodeId>, std::vector<QueuePoint>> ports;
  read_csv(
      read_text_file(path), {"time_ns", "link", "from", "queue_bytes", "paused_fraction"},
      [&](const CsvRow& row) {
        same_run.check(row);
        auto& points =
            ports[{row.parse("link", [&](auto name) { return topology.link_named(name); }),
                   row.parse("from", [&](auto name) { return topology.node_named(name); })}];
        points.resize(period_count);
        const double period =
            std::ceil(row.number("time_ns", earliest_ns, longest_ns) / interval_ns / pooled_count -
                      1e-6) -
            1;
        QueuePoint& point = points[static_cast<std::size_t>(
            std::clamp(period, 0.0, static_cast<double>(period_count - 1)))];
        point.queued_bytes = std::max(point.queued_bytes, row.number("queue_bytes", 0, longest_ns));
        point.paused_share += row.number("paused_fraction", 0, 1) / pooled_count;
      });
  json.key("queues").object([&] {
    json.field("period_ns", interval_ns * pooled_count);
    json.key("ports").objects(ports, [&](const auto& entry) {
      json.field("link", entry.first.first);
      json.field("from", entry.first.second);
      write_column(json, "queue_bytes", entry.second, &QueuePoint::queued_bytes);
      write_column(json, "paused_share", entry.second,
                   [](const QueuePoint& point) { return rounded(point.paused_share, 3); });
    });
  });
}

void write_timeline_data(JsonWriter& json, const JsonValue& timeline) {
  json.key("timeline").object([&] {
    copy_texts(json, timeline, {"of"});
    copy_figures(json, timeline, {"lane_count", "end_ns"});
    json.key("lanes").objects(timeline.at("lanes").items(), [&](const JsonValue& lane) {
      copy_texts(json, lane, {"name"});
      json.key("spans").objects(lane.at("spans").items(), [&](const JsonValue& span) {
        copy_texts(json, span, {"state"});
        copy_figures(json, span, {"start_ns", "end_ns"});
      });
    });
  });
}

std::string time_in(const JsonValue& file, std::string_view key) {
  return format_duration(from_ns(file.at(key).number(0, 9e15)));
}

std::vector<std::string> traffic_summary(const JsonValue& file) {
  std::vector<std::string> sentences;
  if (file.find("bound_ns"))
    sentences.push_back(
        fmt::format("No sharing of these routes could take under {}.", time_in(file, "bound_ns")));
  if (file.find("exposed_communication_ns"))
    sentences.push_back(fmt::format("Communication adds {} to the compute.",
                                    time_in(file, "exposed_communication_ns")));
  if (const auto bus = figure_in(file, "busbw_gbytes_per_s"))
    sentences.push_back(fmt::format("The bus bandwidth is {:.2f} GB/s.", *bus));
  if (figure_in(file, "completion_min_ns") != figure_in(file, "completion_max_ns"))
    sentences.push_back(
        fmt::format("Over {} hash seeds it takes {} to {}.", file.at("seed_count").count(),
                    time_in(file, "completion_min_ns"), time_in(file, "completion_max_ns")));
  if (const auto link = file.find("bottleneck"))
    sentences.push_back(fmt::format("The busiest link is {}.", link->string()));
  return sentences;
}

}  // namespace

Page traffic_page(const ReportSource& source) {
  const JsonValue file = JsonValue::read(join_path(source.directory, "traffic.json"));
  file.check_format("fabricscope.traffic");
  SameRun same_run;
  same_run.check(file);
  Page page{.basis = fmt::format("Simulated as {}s, seed {}, library {}", file.text_or("model"),
                                 file.text_or("seed"), file.text_or("library")),
            .headline = file.find("completion_ns") ? "It takes " + time_in(file, "completion_ns")
                                                   : fmt::format("{} of {} flows never finish",
                                                                 file.text_or("unfinished_count"),
                                                                 file.text_or("flow_count")),
            .summary = traffic_summary(file)};
  page.data = page_data("traffic", [&](JsonWriter& json) {
    const Topology topology =
        write_loaded_fabric(json, join_path(source.directory, "traffic_fabric.json"), same_run);
    page.subject = fmt::format("traffic {} on {}: {}", file.text_or("traffic"),
                               file.text_or("fabric"), describe_size(topology));
    copy_warnings(json, file);
    write_timeline_data(json, file.at("timeline"));
    json.key("phases").objects(list_in(file, "phases"), [&](const JsonValue& phase) {
      copy_texts(json, phase, {"name", "algorithm", "bottleneck"});
      copy_figures(json, phase, {"compute_ns", "time_ns", "bound_ns"});
    });
    json.key("sizes").objects(list_in(file, "sizes"), [&](const JsonValue& size) {
      json.field("bytes", size.at("bytes").size_bytes());
      copy_figures(json, size, {"completion_ns", "bound_ns"});
    });
    json.key("unfinished").objects(list_in(file, "unfinished"), [&](const JsonValue& flow) {
      copy_texts(json, flow, {"src", "dst", "cause", "link"});
    });
    const JsonValue queues = file.at("queues");
    json.field("queue_note", queues.text_or("note"));
    if (queues.find("interval_ns"))
      write_queues(json, join_path(source.directory, "queues.csv"), topology, queues, same_run);
  });
  return page;
}

}  // namespace fabricscope::report
