#include "sim/traffic/background.h"

#include <algorithm>

#include "sim/faults/fault_file.h"
#include "sim/traffic/input/placement.h"
#include "sim/traffic/input/request.h"
#include "sim/traffic/run/program_runner.h"

namespace fabricscope {
namespace {

/// Steady traffic without a size is that of large messages.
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
  if (const auto file = json.find("workload")) request.workload_files = {beside(*file)};
  if (const auto rule = json.find("placement"))
    request.placement = is_placement_rule(rule->string()) ? rule->string() : beside(*rule);
  if (const auto count = json.find("rank_count")) request.rank_count = count->count(2);
  if (const auto count = json.find("job_count")) request.job_count = count->count(1, max_job_count);
  return request;
}

BackgroundTraffic::Source read_source(const JsonValue& json, OperationScheduler& scheduler,
                                      std::uint64_t seed) {
  json.allow_keys({"pattern", "bytes", "algorithm", "src", "dst", "flows", "workload", "placement",
                   "rank_count", "job_count", "rate_gbps", "interval_ms", "from_round",
                   "until_round"});
  TrafficRequest request = read_request(json, seed);
  BackgroundTraffic::Source source;
  if (const auto interval = json.find("interval_ms"))
    source.interval = from_ns(interval->number(0.1, 3.6e6) * 1e6);
  source.is_steady = request.pattern && !source.interval;
  if (source.is_steady && !request.size_bytes) request.size_bytes = steady_bytes;
  if (const auto rate = json.find("rate_gbps")) {
    if (!source.is_steady) rate->fail("limits only a pattern without interval_ms; remove one");
    source.sender_gbps = rate->number(1e-3, 1e6);
  }
  if (const auto from = json.find("from_round"))
    source.from_round = from->count(0, max_round_count);
  if (const auto until = json.find("until_round"))
    source.until_round = until->count(source.from_round + 1, max_round_count + 1);
  source.program = std::make_shared<TrafficProgram>(
      json.located([&] { return build_program(request, scheduler); }));
  return source;
}

/// The flows of the step in which each phase moves most of its bytes.
std::vector<Flow> steady_flows(const TrafficProgram& program) {
  std::vector<Flow> flows;
  for (const Phase& phase : program.phases) {
    const Schedule& schedule = phase.schedule;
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

}  // namespace

BackgroundTraffic read_background_traffic(const JsonValue& json, const Fabric& fabric,
                                          std::uint64_t seed) {
  OperationScheduler scheduler(fabric, seed);
  BackgroundTraffic traffic;
  for (const JsonValue& item : json.is_array() ? json.items() : std::vector{json})
    traffic.sources.push_back(read_source(item, scheduler, seed + traffic.sources.size()));
  return traffic;
}

class BackgroundRunner::SourceRunner {
 public:
  SourceRunner(Engine& engine, FlowNetwork& network, BackgroundTraffic::Source source,
               Duration round_interval)
      : engine_(engine),
        network_(network),
        source_(std::move(source)),
        agenda_(engine),
        interval_(source_.interval.value_or(round_interval)) {
    const auto start_of = [&](std::int64_t round) {
      const bool is_in_range = round < (never - engine.now()) / round_interval;
      return is_in_range ? engine.now() + round_interval * round : never;
    };
    if (source_.until_round) end_ = start_of(*source_.until_round);
    engine.at(start_of(source_.from_round), [this] { source_.is_steady ? hold() : repeat(); });
  }

 private:
  static constexpr Duration never = Duration::max();

  void hold() {
    const auto id = network_.start_endless(steady_flows(*source_.program), source_.sender_gbps);
    if (end_ != never) engine_.at(end_, [this, id] { network_.stop(id); });
  }

  void repeat() {
    // Probes must meet every step, so none is skipped.
    if (!run_ || run_->is_finished())
      run_.emplace(traffic::Stage{engine_, network_, agenda_, ledger_, false}, *source_.program);
    if (end_ - engine_.now() > interval_) engine_.after(interval_, [this] { repeat(); });
  }

  Engine& engine_;
  FlowNetwork& network_;
  BackgroundTraffic::Source source_;
  traffic::Agenda agenda_;
  traffic::Ledger ledger_;
  Duration interval_;
  Duration end_ = never;
  std::optional<traffic::ProgramRunner> run_;
};

BackgroundRunner::BackgroundRunner(Engine& engine, FlowNetwork& network,
                                   const BackgroundTraffic& traffic, Duration round_interval) {
  for (const BackgroundTraffic::Source& source : traffic.sources)
    sources_.push_back(std::make_unique<SourceRunner>(engine, network, source, round_interval));
}

BackgroundRunner::~BackgroundRunner() = default;

}  // namespace fabricscope
