#include <fmt/core.h>

#include <algorithm>

#include "analysis/diagnosis/stakes.h"
#include "analysis/diagnosis/wording.h"
#include "analysis/report/columns.h"
#include "analysis/report/fabric_data.h"
#include "analysis/report/finding_tally.h"
#include "analysis/report/history_data.h"
#include "analysis/report/pages.h"
#include "analysis/report/probe_data.h"
#include "model/basics/text.h"
#include "model/io/coverage_file.h"
#include "model/io/diagnosis_file.h"
#include "model/io/recording.h"
#include "model/io/truth_file.h"

namespace fabricscope::report {
namespace {

struct RunResults {
  Plan plan;
  std::shared_ptr<const PathSpace> routes;
  std::optional<Coverage> coverage;
  std::vector<Measurement> measurements;
  std::optional<std::vector<CounterRecord>> counters;
  /// With an estimate for each link, by id.
  Diagnosis diagnosis;
  ProbeFocus focus;
  /// Absent where the diagnosis was saved from `diagnose`.
  std::optional<JsonValue> run;
  /// Of a run that goes on.
  std::optional<LiveState> live;
};

/// Throws InputError for a name that the plan's fabric lacks.
void resolve_diagnosis(RunResults& results) {
  const Topology& topology = *results.plan.topology;
  std::vector<LinkEstimate> estimates(topology.link_count());
  for (const LinkEstimate& estimate : results.diagnosis.links)
    estimates[topology.link_named(estimate.name)] = estimate;
  for (LinkId link = 0; link < topology.link_count(); ++link)
    estimates[link].name = topology.link(link).name;
  results.diagnosis.links = std::move(estimates);
  ProbeFocus& focus = results.focus;
  for (Finding& finding : results.diagnosis.findings) {
    focus.cited.insert(focus.cited.end(), finding.probes.begin(), finding.probes.end());
    for (std::string& name : finding.links) {
      focus.links.push_back(topology.link_named(name));
      name = topology.link(focus.links.back()).name;
    }
    if (finding.node.empty()) continue;
    for (const ArcId arc : topology.arcs_from(topology.node_named(finding.node)))
      focus.links.push_back(link_of(arc));
  }
}

RunResults read_run_results(const ReportSource& source) {
  const std::string& directory = source.directory;
  const std::string plan_path = join_path(directory, "plan.json");
  const std::string counters_path = join_path(directory, "counters.csv");
  const bool has_counters = path_exists(counters_path);
  Recording recording = read_recording(plan_path, join_path(directory, "measurements.csv"),
                                       has_counters ? std::optional(counters_path) : std::nullopt);
  RunResults results{.plan = std::move(recording.plan),
                     .measurements = std::move(recording.measurements)};
  results.routes = source.routes_of(results.plan);
  if (has_counters) results.counters = std::move(recording.counters);
  const Topology& topology = *results.plan.topology;
  const JsonValue plan_head =
      JsonValue::parse_streaming(read_text_file(plan_path), "probes", [](const JsonValue&) {});
  if (const auto coverage = plan_head.find("coverage"))
    results.coverage = read_coverage(*coverage, topology);

  const JsonValue diagnosis = JsonValue::read(join_path(directory, "diagnosis.json"));
  results.diagnosis = read_diagnosis(diagnosis);
  recording.same_run.check(diagnosis);
  try {
    resolve_diagnosis(results);
  } catch (const InputError& error) {
    diagnosis.fail(fmt::format("does not belong to {}: {}", plan_path, error.what()));
  }

  if (const std::string path = join_path(directory, "run.json"); path_exists(path)) {
    results.run = JsonValue::read(path);
    results.run->check_format("fabricscope.run");
    recording.same_run.check(*results.run);
  }
  return results;
}

void write_page_finding(JsonWriter& json, const Finding& finding) {
  write_finding_members(json, finding);
  json.field("headline", headline(finding));
  json.field("advice", advice(finding));
  json.field("at_stake", finding.stakes
                             ? describe(*finding.stakes, finding.kind == FindingKind::down)
                             : std::vector<std::string>());
}

void write_link_estimates(JsonWriter& json, const std::vector<LinkEstimate>& estimates) {
  const auto column = [&](std::string_view key, auto member, int digit_count) {
    write_column(json, key, estimates,
                 [&](const LinkEstimate& link) { return rounded(link.*member, digit_count); });
  };
  json.key("estimates").object([&] {
    column("delay_ns", &LinkEstimate::delay_ns, 3);
    column("delay_error_ns", &LinkEstimate::delay_error_ns, 2);
    column("loss_rate", &LinkEstimate::loss_rate, 3);
    column("loss_rate_error", &LinkEstimate::loss_rate_error, 2);
  });
}

void write_page_score(JsonWriter& json, const JsonValue& score) {
  json.key("score").object([&] {
    json.field("precision", score.at("precision").number(0, 1));
    json.field("recall", score.at("recall").number(0, 1));
    write_column(json, "false_blames", score.at("false_blames").items(), &JsonValue::string);
    json.key("faults").objects(score.at("faults").items(), [&](const JsonValue& item) {
      const TrueFault fault = read_true_fault(item);
      json.field("kind", fault.kind);
      json.field("place", fault.link + fault.node);
      json.field("severity", fault.severity_key.empty()
                                 ? ""
                                 : fmt::format("{} {:g}", fault.severity_key, fault.severity));
      json.field("from_round", fault.from_round);
      json.field("is_event", fault.is_event);
      json.field("found", item.at("found").boolean());
      json.field("right_cause", item.at("right_cause").boolean());
      json.field("group_size", item.at("group_size").count());
      if (const auto rounds = item.find("rounds_to_detect"))
        json.field("rounds_to_detect", rounds->count());
    });
  });
}

std::string run_data(const RunResults& results) {
  const Topology& topology = *results.plan.topology;
  PlanReach reach(results.plan, results.routes);
  const ChosenProbes chosen(choose_probes(reach, results.focus), results.measurements);
  FindingTally tally(reach, chosen);
  return page_data("run", [&](JsonWriter& json) {
    write_fabric_data(json, topology);
    if (results.coverage) write_link_coverage(json, topology, *results.coverage);
    json.key("findings").objects(results.diagnosis.findings, [&](const Finding& each) {
      write_page_finding(json, each);
      tally.write(json, each);
    });
    if (results.live) json.key("live").raw(single_line(live_state_json(*results.live)));
    json.field("unwatched", results.diagnosis.unwatched);
    json.key("notes").objects(results.diagnosis.notes, [&](const Note& note) {
      json.field("kind", note.kind);
      json.field("text", note.text);
      json.field("names", note.links.empty() ? note.nodes : note.links);
    });
    write_link_estimates(json, results.diagnosis.links);
    write_probe_data(json, reach, chosen.probes);
    json.field("has_counters", results.counters.has_value());
    write_history_data(json, reach, chosen, results.measurements,
                       results.counters ? *results.counters : std::span<const CounterRecord>());
    if (!results.run) return;
    write_utilization(json, topology, *results.run);
    copy_warnings(json, *results.run);
    json.key("jobs").objects(list_in(*results.run, "jobs"), [&](const JsonValue& job) {
      copy_texts(json, job, {"name", "library"});
      copy_figures(json, job,
                   {"rank_count", "iteration_ns", "healthy_iteration_ns", "slowdown",
                    "longest_iteration_ns"});
      json.field("stalled", job.at("stalled").boolean());
    });
    if (const auto score = results.run->find("score")) write_page_score(json, *score);
  });
}

std::string run_basis(const std::optional<JsonValue>& run) {
  if (!run) return "Recorded data, simulated or measured";
  constexpr std::array<std::string_view, 4> backends{"sim", "verbs", "udp", "ascend"};
  const std::string_view backend = backends.at(run->at("backend").choice(backends));
  if (backend == "sim")
    return fmt::format("Simulated, seed {}", run->at("seed").integer(0, INT64_MAX));
  return fmt::format("Measured live over {}", backend);
}

std::string run_headline(const RunResults& results) {
  const std::vector<Finding>& findings = results.diagnosis.findings;
  const std::uint32_t link_count = results.plan.topology->link_count();
  if (const auto focus = results.run ? results.run->find("focus_link_index") : std::nullopt)
    return std::string(trim(describe_link(results.diagnosis, focus->count(0, link_count - 1))));
  const std::string links = count_of(link_count, "link");
  const auto open_count = static_cast<std::size_t>(std::ranges::count_if(findings, &Finding::open));
  if (const std::size_t count = unprobed_nodes(results.diagnosis).size();
      count > 0 && open_count == 0)
    return fmt::format("No open fault, but {} not probed",
                       count_of(count, "NIC or host", "NICs or hosts"));
  if (results.live && !findings.empty() && open_count == 0) {
    const std::size_t count = results.diagnosis.unwatched.size();
    return count == 0 ? "No open fault on " + links
                      : fmt::format("No open fault; {} of {} unwatched", count, links);
  }
  if (findings.empty()) {
    const auto measured_count = std::ranges::count_if(
        results.diagnosis.links,
        [](const LinkEstimate& link) { return link.loss_rate || link.delay_ns; });
    if (const std::size_t count = results.diagnosis.unwatched.size();
        count > 0 && measured_count == link_count)
      return fmt::format("No fault found; {} of {} unwatched", count, links);
    if (measured_count == link_count) return "No fault found on " + links;
    return fmt::format("No fault found; {} of {} measured", measured_count, links);
  }
  std::string found = fmt::format("{} found among {}", count_of(findings.size(), "fault"), links);
  if (open_count == findings.size()) return found;
  return open_count == 0 ? found + ", now cleared"
                         : fmt::format("{}, {} still open", found, open_count);
}

Page page_of(const RunResults& results) {
  const Diagnosis& diagnosis = results.diagnosis;
  Page page{.subject = describe_size(*results.plan.topology),
            .basis = run_basis(results.run),
            .headline = run_headline(results),
            .summary = {fmt::format("{}, {}.", count_of(diagnosis.round_count, "round"),
                                    count_of(diagnosis.packet_count, "packet"))},
            .fallback = describe(diagnosis),
            .data = run_data(results)};
  if (const auto& coverage = results.coverage)
    page.summary.push_back(
        fmt::format("The plan of {} covers {} of {}.", count_of(coverage->probe_count, "probe"),
                    coverage->covered_count, count_of(coverage->link_count, "link")));
  if (!results.run) return page;
  page.subject = fmt::format("run {}: {}", results.run->text_or("scenario"), page.subject);
  if (const auto description = results.run->find("description"))
    page.summary.push_back("Scenario: " + description->string());
  return page;
}

}  // namespace

Page run_page(const ReportSource& source) { return page_of(read_run_results(source)); }

Page live_page(StoredRounds stored, Diagnosis diagnosis, const std::string& run_json,
               const LiveState& state, RouteFinder routes_of) {
  RunResults results{.plan = std::move(stored.plan),
                     .diagnosis = std::move(diagnosis),
                     .run = JsonValue::parse({"run.json", run_json}),
                     .live = state};
  results.routes = routes_of(results.plan);
  std::vector<CounterRecord>& counters = results.counters.emplace();
  for (RoundRecord& record : stored.rounds) {
    std::ranges::move(record.measurements, std::back_inserter(results.measurements));
    std::ranges::move(record.counters, std::back_inserter(counters));
  }
  // What is open comes first, and the latest of it.
  std::ranges::reverse(results.diagnosis.findings);
  std::ranges::stable_sort(results.diagnosis.findings, std::greater{}, &Finding::open);
  resolve_diagnosis(results);
  Page page = page_of(results);
  page.is_live = true;
  return page;
}

}  // namespace fabricscope::report
