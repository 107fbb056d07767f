#include "sim/traffic/result_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/text.h"
#include "model/io/csv.h"
#include "model/io/text_table.h"
#include "model/io/topology_file.h"
#include "sim/traffic/frame_text.h"

namespace fabricscope {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

constexpr std::size_t most_listed_flows = 100;
constexpr std::size_t most_shown_rows = 5;

template <typename T>
std::span<const T> first_few(const std::vector<T>& items, std::size_t count) {
  return std::span(items).first(std::min(items.size(), count));
}

std::string time_or_dash(std::optional<Duration> time) {
  return time ? format_duration(*time) : "-";
}

std::optional<Duration> time_of(const PhaseRow& row) {
  return row.finish ? std::optional(row.time) : std::nullopt;
}

std::string_view algorithm_of(const Phase& phase) {
  const std::optional<Operation>& operation = phase.exchange->operation;
  return operation && is_collective(operation->pattern) ? name_of(operation->algorithm) : "";
}

std::string_view protocol_of(const Phase& phase) {
  const std::optional<Protocol> protocol = phase.exchange->operation.value_or(Operation()).protocol;
  return protocol ? name_of(*protocol) : "";
}

std::string link_name_of(std::optional<ArcId> arc, const Topology& topology) {
  return arc ? topology.link(link_of(*arc)).name : "";
}

std::string name_of(const LinkUse& use, const Topology& topology) {
  return use.is_inner ? use.port : link_name_of(use.arc, topology);
}

/// A link inside a node begins and ends there.
std::string end_of(const LinkUse& use, NodeId end, const Topology& topology) {
  return use.is_inner ? use.port.substr(0, use.port.rfind(':')) : topology.node(end).name;
}

/// In the order of StallCause.
constexpr std::array<std::string_view, 5> stall_cause_names{"no_route", "link_down", "blackhole",
                                                            "retry_limit", "deadlock"};

std::string cause_of(const StalledFlow& stalled, const Topology& topology) {
  const std::string link = link_name_of(stalled.arc, topology);
  if (stalled.cause == StallCause::no_route) return "no route joins them";
  if (stalled.cause == StallCause::deadlock)
    return fmt::format("caught in a PFC deadlock that includes link {}", link);
  if (stalled.cause == StallCause::retry_limit)
    return "out of retries" +
           (link.empty() ? ", with no ACK in time" : ", after losses on link " + link);
  if (stalled.cause == StallCause::blackhole)
    return fmt::format("a blackhole on link {} or at its far end swallows their 5-tuple", link);
  return fmt::format("lost on link {}, which carries nothing, and the routes still lead over it",
                     link);
}

std::optional<double> utilization_of(const LinkUse& use, const TrafficResult& result) {
  if (!result.completion) return std::nullopt;
  return std::min(1.0, to_ns(use.busy) / to_ns(*result.completion));
}

void write_text_or_null(JsonWriter& json, std::string_view key, std::string_view text) {
  text.empty() ? json.key(key).null() : json.field(key, text);
}

TextRows summary_rows(const TrafficReport& report) {
  const TrafficResult& result = report.result;
  TextRows rows{{"completion", result.completion
                                   ? format_duration(*result.completion) + " (simulated)"
                                   : "never"}};
  if (result.bound && result.completion > Duration::zero())
    rows.push_back({"lower bound",
                    fmt::format("{} ({} of the completion time)", format_duration(*result.bound),
                                format_percent(to_ns(*result.bound) /
                                               to_ns(result.completion.value_or(Duration()))))});
  if (const std::string range = report.seed_range(); !range.empty())
    rows.push_back({"hash seeds", range});
  const TrafficProgram& program = report.program;
  if (!report.is_pattern && !program.phases.empty() && result.completion > Duration::zero()) {
    const Duration exposed = result.exposed_communication.value_or(Duration());
    rows.push_back(
        {"exposed",
         fmt::format(
             "{} of communication ({} of the completion time)", format_duration(exposed),
             format_percent(to_ns(exposed) / to_ns(result.completion.value_or(Duration()))))});
  }
  if (!program.phases.empty()) rows.push_back({"library", report.library()});
  if (!report.algorithm().empty())
    rows.push_back({"algorithm", fmt::format("{}, {}", report.algorithm(),
                                             report.protocol().empty()
                                                 ? count_of(program.phases[0].step_count(), "step")
                                                 : std::string(report.protocol()))});
  if (const auto rates = report.bandwidths())
    rows.push_back({"bandwidth", fmt::format("algbw {:.2f} GB/s, busbw {:.2f} GB/s",
                                             rates->algorithm, rates->bus)});
  std::string flows = std::to_string(result.flow_count);
  if (result.completion && result.simulated_count < result.flow_count)
    flows += fmt::format(" ({} simulated, the others in repeated steps)", result.simulated_count);
  rows.push_back({"flows", flows});
  rows.push_back({"flow time", fmt::format("min {}, p50 {}, p90 {}, p99 {}, max {}",
                                           time_or_dash(result.shortest), time_or_dash(result.p50),
                                           time_or_dash(result.p90), time_or_dash(result.p99),
                                           time_or_dash(result.longest))});
  if (!result.busiest.empty()) rows.push_back({"bottleneck", report.bottleneck()});
  if (result.frames) rows.push_back({"frames", frames_text(*result.frames, result.transport)});
  if (result.has_blurred_flow_times)
    rows.push_back(
        {"note", "flows with like bottlenecks moved in convoys, so flow times are approximate"});
  return rows;
}

std::string phase_table(const TrafficReport& report) {
  TextRows rows{{"phase", "algorithm", "compute", "start", "time", "bound", "bottleneck"}};
  for (const PhaseRow& outcome : report.result.phases) {
    const Phase& phase = report.program.phases[outcome.phase];
    rows.push_back(
        {phase.name,
         std::string(trim(fmt::format("{} {}", algorithm_of(phase), protocol_of(phase)))),
         format_duration(outcome.compute), time_or_dash(outcome.start),
         time_or_dash(time_of(outcome)), outcome.finish ? format_duration(outcome.bound) : "-",
         link_name_of(outcome.bottleneck, report.topology)});
  }
  return format_table(rows);
}

std::string busiest_table(const TrafficReport& report) {
  const Topology& topology = report.topology;
  TextRows rows{{"busiest links", "from", "carried", "busy"}};
  for (const LinkUse& use : first_few(report.result.busiest, most_shown_rows)) {
    const auto utilization = utilization_of(use, report.result);
    rows.push_back({name_of(use, topology) +
                        (use.port.empty() || use.is_inner ? "" : " (port " + use.port + ")"),
                    end_of(use, topology.tail(use.arc), topology),
                    format_size(static_cast<std::uint64_t>(use.wire_bytes)),
                    utilization ? format_percent(*utilization) : "-"});
  }
  return format_table(rows);
}

std::string stalled_table(const TrafficReport& report) {
  TextRows rows{{"stalled from", "to", "cause"}};
  for (const StalledFlow& stalled : first_few(report.result.stalled, most_shown_rows))
    rows.push_back({report.topology.node(stalled.flow.src).name,
                    report.topology.node(stalled.flow.dst).name,
                    cause_of(stalled, report.topology)});
  return format_table(rows);
}

void write_links_and_stalls(JsonWriter& json, const TrafficReport& report) {
  const Topology& topology = report.topology;
  const TrafficResult& result = report.result;
  json.key("busiest_links").objects(result.busiest, [&](const LinkUse& use) {
    json.field("link", name_of(use, topology));
    json.field("from", end_of(use, topology.tail(use.arc), topology));
    json.field("to", end_of(use, topology.head(use.arc), topology));
    json.field_if_set("port", use.port);
    json.field("wire_bytes", use.wire_bytes);
    json.field("busy_ns", use.busy);
    json.field("utilization", utilization_of(use, result));
  });
  json.field("unfinished_count", result.flow_count - result.finished_count);
  json.field("stalled_count", result.stalled.size());
  json.key("unfinished")
      .objects(first_few(result.stalled, most_listed_flows), [&](const auto& stalled) {
        json.field("src", topology.node(stalled.flow.src).name);
        json.field("dst", topology.node(stalled.flow.dst).name);
        json.field("bytes", stalled.flow.size_bytes);
        json.field("cause", stall_cause_names[static_cast<std::size_t>(stalled.cause)]);
        json.field_if_set("link", link_name_of(stalled.arc, topology));
      });
}

}  // namespace

std::optional<Bandwidths> TrafficReport::bandwidths() const {
  if (!is_pattern || !result.completion) return std::nullopt;
  const Exchange& exchange = *program.phases.front().exchange;
  return bandwidths_of(exchange.operation.value_or(Operation()), exchange.groups.front().size(),
                       *result.completion);
}

std::string_view TrafficReport::algorithm() const {
  return is_pattern ? algorithm_of(program.phases.front()) : "";
}

std::string_view TrafficReport::protocol() const {
  return is_pattern ? protocol_of(program.phases.front()) : "";
}

std::string TrafficReport::library() const {
  return program.library +
         (program.qp_count > 1 ? fmt::format(", {} QPs a connection", program.qp_count) : "");
}

std::string TrafficReport::seed_range() const {
  const std::vector<Duration>& times = result.completions_by_seed;
  if (times.size() < 2) return "";
  const auto [fastest, slowest] = std::ranges::minmax(times);
  if (fastest == slowest) return fmt::format("the same under {}", times.size());
  return fmt::format("{} to {} over {}", format_duration(fastest), format_duration(slowest),
                     times.size());
}

std::string TrafficReport::bottleneck() const {
  return result.busiest.empty() ? "" : name_of(result.busiest.front(), topology);
}

void write_phases(JsonWriter& json, const TrafficReport& report) {
  json.key("phases").objects(report.result.phases, [&](const PhaseRow& outcome) {
    const Phase& phase = report.program.phases[outcome.phase];
    json.field("name", phase.name);
    if (const auto& operation = phase.exchange->operation)
      json.field("pattern", name_of(operation->pattern));
    json.field_if_set("algorithm", algorithm_of(phase));
    json.field_if_set("protocol", protocol_of(phase));
    json.field("step_count", outcome.step_count);
    json.field("flow_count", outcome.flow_count);
    json.field("compute_ns", outcome.compute);
    json.field("start_ns", outcome.start);
    json.field("finish_ns", outcome.finish);
    json.field("time_ns", time_of(outcome));
    json.field("bound_ns", outcome.finish ? std::optional(outcome.bound) : std::nullopt);
    write_text_or_null(json, "bottleneck", link_name_of(outcome.bottleneck, report.topology));
  });
}

void write_traffic_members(JsonWriter& json, const TrafficReport& report) {
  const TrafficResult& result = report.result;
  json.field("completion_ns", result.completion);
  json.field("bound_ns", result.bound);
  write_text_or_null(json, "bottleneck", report.bottleneck());
  json.field("flow_count", result.flow_count);
  json.field("simulated_flow_count", result.simulated_count);
  json.field("rank_count", report.program.rank_count);
  json.field("library", report.program.library);
  json.field("qp_count", report.program.qp_count);
  json.field_if_set("algorithm", report.algorithm());
  json.field_if_set("protocol", report.protocol());
  if (const auto& times = result.completions_by_seed; !times.empty()) {
    json.field("seed_count", times.size());
    json.field("completion_min_ns", std::ranges::min(times));
    json.field("completion_max_ns", std::ranges::max(times));
  }
  if (!report.is_pattern && !report.program.phases.empty()) {
    json.field("exposed_communication_ns", result.exposed_communication);
    json.field("composed", result.is_composed);
  }
  if (!report.program.operations.empty())
    json.key("operations").objects(report.program.operations, [&](const OperationTally& tally) {
      json.field("name", tally.name);
      json.field("count", tally.count);
      json.field("bytes", tally.size_bytes);
    });
  if (const auto rates = report.bandwidths()) {
    json.field("algbw_gbytes_per_s", rates->algorithm);
    json.field("busbw_gbytes_per_s", rates->bus);
  }
  json.field("flow_min_ns", result.shortest);
  json.field("flow_p50_ns", result.p50);
  json.field("flow_p90_ns", result.p90);
  json.field("flow_p99_ns", result.p99);
  json.field("flow_max_ns", result.longest);
  json.field("bundled", result.has_blurred_flow_times);
  json.field("model", name_of(result.model));
  json.field("transport", result.transport);
  if (result.frames) write_frame_members(json, *result.frames);
  json.field("warnings", result.warnings);
  write_phases(json, report);
  write_links_and_stalls(json, report);
}

std::string traffic_text(const TrafficReport& report) {
  std::string text;
  for (const auto& row : summary_rows(report)) text += fmt::format("{:<13}{}\n", row[0], row[1]);
  if (report.result.phases.size() > (report.is_pattern ? 1U : 0U))
    text += "\n" + phase_table(report);
  if (!report.result.busiest.empty()) text += "\n" + busiest_table(report);
  if (!report.result.stalled.empty()) text += "\n" + stalled_table(report);
  return text;
}

std::string unfinished_summary(const TrafficReport& report) {
  const TrafficResult& result = report.result;
  const std::uint64_t count = result.flow_count - result.finished_count;
  std::string text =
      fmt::format("{} of {} did not finish", count, count_of(result.flow_count, "flow"));
  if (result.stalled.empty()) return text + ": they wait for triggers that never fire";
  if (count > result.stalled.size())
    text += fmt::format(" ({} stalled, and the others wait for those)", result.stalled.size());
  const StalledFlow& first = result.stalled.front();
  return fmt::format("{}; {} to {}: {}", text, report.topology.node(first.flow.src).name,
                     report.topology.node(first.flow.dst).name, cause_of(first, report.topology));
}

std::string flow_records_csv(const TrafficReport& report) {
  const auto ns_of = [](std::optional<Duration> time) {
    return time ? std::optional(to_ns(*time)) : std::nullopt;
  };
  const bool names_phases = report.program.phases.size() > 1;
  std::vector<std::string> columns{"src", "dst", "bytes", "start_ns", "finish_ns", "path"};
  if (names_phases) columns.emplace_back("phase");
  CsvWriter csv(columns);
  for (const FlowRecord& record : report.result.flows) {
    csv.text(report.topology.node(record.flow.src).name)
        .text(report.topology.node(record.flow.dst).name)
        .integer(static_cast<std::int64_t>(record.flow.size_bytes))
        .number(ns_of(record.start))
        .number(ns_of(record.finish))
        .text(path_text(report.topology, record.path));
    if (names_phases) csv.text(report.program.phases[record.phase].name);
  }
  return csv.take();
}

}  // namespace fabricscope
