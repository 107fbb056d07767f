#include "sim/traffic/jobs/sources.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/faults/fault.h"
#include "sim/traffic/input/placement.h"
#include "sim/traffic/input/request.h"
#include "sim/traffic/run/program_runner.h"

namespace fabricscope {
namespace {

/// A steady load without a size is that of large messages.
constexpr std::uint64_t steady_bytes = std::uint64_t{1} << 30;

TrafficRequest read_request(const JsonValue& json, std::uint64_t seed) {
  const auto beside = [&](const JsonValue& name) {
    return path_beside(json.file_name(), name.string());
  };
  TrafficRequest request{.seed = seed};
  if (const auto name = json.find("pattern"))
    request.pattern = static_cast<Pattern>(name->choice(pattern_names()));
  if (const auto bytes = json.find("bytes")) request.size_bytes = bytes->size_bytes();
  if (const auto name = json.find("algorithm"))
    request.algorithm = static_cast<Algorithm>(name->choice(algorithm_names()));
  if (const auto src = json.find("src")) request.src = src->text();
  if (const auto dst = json.find("dst")) request.dst = dst->text();
  if (const auto file = json.find("flows")) request.flows_file = beside(*file);
  if (const auto unit = json.find("start_unit"))
    request.start_unit = static_cast<StartUnit>(unit->choice(start_unit_names));
  if (const auto file = json.find("workload")) request.workload_files = {beside(*file)};
  if (const auto rule = json.find("placement"))
    request.placement = is_placement_rule(rule->string()) ? rule->string() : beside(*rule);
  if (const auto count = json.find("rank_count")) request.rank_count = count->count(2);
  if (const auto count = json.find("job_count")) request.job_count = count->count(1, max_job_count);
  return request;
}

/// The flows of the step in which each phase moves most of its bytes.
std::vector<Flow> steady_flows(const TrafficProgram& program) {
  std::vector<Flow> flows;
  for (const Phase& phase : program.phases) {
    const Schedule& schedule = phase.exchange->schedule;
    const auto heaviest = std::ranges::max(schedule.runs, {}, [&](const Schedule::Run& run) {
      const std::vector<Flow>& step = schedule.steps[run.step];
      return static_cast<double>(run.repeat_count * step.size()) *
             static_cast<double>(step.front().size_bytes);
    });
    const std::vector<Flow>& step = schedule.steps[heaviest.step];
    flows.insert(flows.end(), step.begin(), step.end());
  }
  return flows;
}

void read_source(const JsonValue& json, OperationScheduler& scheduler, std::uint64_t seed,
                 Duration round, TrafficSources& sources) {
  json.allow_keys({"pattern", "bytes", "algorithm", "src", "dst", "flows", "start_unit", "workload",
                   "placement", "rank_count", "job_count", "rate_gbps", "interval_ms", "from_round",
                   "until_round", "library", "qp_count"});
  TrafficRequest request = read_request(json, seed);
  std::uint32_t from_round = 0;
  if (const auto from = json.find("from_round")) from_round = from->count(0, max_round_count);
  const Duration start = later_by({}, round, from_round);
  Duration end = never;
  if (const auto until = json.find("until_round"))
    end = later_by({}, round, until->count(from_round + 1, max_round_count + 1));
  std::optional<Duration> interval;
  if (const auto gap = json.find("interval_ms")) interval = from_ns(gap->number(0.1, 3.6e6) * 1e6);

  const auto rate = json.find("rate_gbps");
  if (request.pattern && !interval && (rate || !request.size_bytes)) {
    request.size_bytes = request.size_bytes.value_or(steady_bytes);
    SteadyLoad load{steady_flows(json.located([&] { return build_program(request, scheduler); }))};
    if (rate) load.sender_gbps = rate->number(1e-3, 1e6);
    return sources.loads.push_back({std::move(load), start, end});
  }
  if (rate) rate->fail("limits only a pattern without interval_ms; remove one");
  std::vector<TrafficProgram> programs =
      json.located([&] { return build_jobs(request, scheduler); });
  const std::string name = request.pattern ? std::string(name_of(*request.pattern))
                                           : json.text_or("workload", json.text_or("flows"));
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const bool in_lockstep = traffic::part_count_of(programs[i]) > programs[i].phases.size() &&
                             !traffic::fits_group_by_group(programs[i], scheduler.topology());
    if (in_lockstep) programs[i].warnings.emplace_back(traffic::lockstep_warning);
    sources.jobs.push_back({programs.size() > 1 ? fmt::format("job{}/{}", i, name) : name,
                            std::move(programs[i]), interval, start, end, in_lockstep});
  }
}

}  // namespace

TrafficSources read_traffic_sources(const JsonValue& json, const Fabric& fabric, std::uint64_t seed,
                                    Duration round, const Library& library) {
  TrafficSources sources;
  std::uint64_t source_seed = seed;
  for (const JsonValue& item : json.is_array() ? json.items() : std::vector{json}) {
    OperationScheduler scheduler(fabric, seed, with_library_keys(library, item));
    read_source(item, scheduler, source_seed++, round, sources);
  }
  return sources;
}

}  // namespace fabricscope
