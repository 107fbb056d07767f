#include "scenarios/campaign/campaign.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "model/basics/log.h"
#include "model/basics/random.h"
#include "model/basics/text.h"
#include "model/io/plan_file.h"
#include "scenarios/process_pool.h"
#include "scenarios/run/simulated_run.h"

namespace fabricscope {
namespace {

constexpr std::size_t max_point_count = 1000;

/// A point, ready to run.
struct PreparedPoint {
  CampaignPoint point;
  Scenario scenario;
  Plan plan;
  /// Where its trials are kept. The name is a hash of all that decides their results, so a changed
  /// scenario, solver or program never takes over stale ones.
  std::string folder;
};

std::uint64_t hash_text(std::uint64_t hash, std::string_view text) {
  return mix(hash, std::hash<std::string_view>()(text));
}

/// A name that is no file's counts by itself.
std::uint64_t hash_file(std::uint64_t hash, const std::string& name) {
  std::ostringstream content;
  content << std::ifstream(name, std::ios::binary).rdbuf();
  return hash_text(hash, content.view().empty() ? std::string_view(name) : content.view());
}

std::uint64_t hash_programs(const CampaignOptions& options) {
  std::uint64_t hash = hash_file(0, "/proc/self/exe");
  if (options.solver)
    for (const std::string& word : options.solver->words()) hash = hash_file(hash, word);
  return hash;
}

/// The plan's text stands for the fabric too.
std::uint64_t hash_inputs(const JsonValue& json, const Plan& plan) {
  std::uint64_t hash = hash_text(hash_text(0, json.dump()), plan_json(plan));
  if (const auto traffic = json.find("traffic"))
    for (const JsonValue& source : traffic->is_array() ? traffic->items() : std::vector{*traffic})
      for (const std::string_view key : {"flows", "workload"})
        if (const auto name = source.find(key); name && name->is_string())
          hash = hash_file(hash, path_beside(json.file_name(), name->string()));
  return hash;
}

std::vector<std::vector<Setting>> sweep_combinations(const CampaignOptions& options) {
  std::vector<std::vector<Setting>> combinations{{}};
  for (const std::vector<Setting>& sweep : options.sweeps) {
    const std::string& key = sweep.front().key;
    if (key == "seed")
      throw InputError("--sweep: each trial has a seed of its own; use --seed and --trials");
    if (std::ranges::count(combinations.front(), key, &Setting::key) > 0 ||
        std::ranges::count(options.settings, key, &Setting::key) > 0)
      throw InputError(
          fmt::format("--sweep: {} is given twice; list all its values once", quote(key)));
    std::vector<std::vector<Setting>> longer;
    for (const std::vector<Setting>& combination : combinations) {
      for (const Setting& setting : sweep) longer.emplace_back(combination).push_back(setting);
      if (longer.size() > max_point_count || longer.size() * options.trial_count > max_trial_count)
        throw InputError(fmt::format("--sweep: a campaign has at most {} points and {} trials",
                                     max_point_count, max_trial_count));
    }
    combinations = std::move(longer);
  }
  return combinations;
}

/// Validates every point before any trial runs.
std::vector<PreparedPoint> prepare_points(const CampaignOptions& options) {
  const JsonValue base = JsonValue::read(options.scenario_file);
  const std::uint64_t programs = options.directory ? hash_programs(options) : 0;
  std::vector<PreparedPoint> points;
  for (const std::vector<Setting>& swept : sweep_combinations(options)) {
    std::vector<Setting> settings = options.settings;
    settings.insert(settings.end(), swept.begin(), swept.end());
    if (options.solver) {
      if (const auto flag = with_settings(base, settings).find("follow_ups");
          flag && flag->boolean())
        log_warning(
            "follow_ups is turned off: with --solver both solvers get the same measurements");
      settings.push_back({"follow_ups", "false"});
    }
    const JsonValue json = with_settings(base, settings);
    Scenario scenario = read_scenario(json);
    if (options.first_seed) scenario.set_seed(*options.first_seed);
    if (scenario.simulator.seed > std::uint64_t{INT64_MAX} - options.trial_count)
      throw InputError("the last trial's seed would be too large; start from a smaller one");
    Plan plan = standing_plan(scenario, scenario.fabric);
    check_run_size(scenario, plan, options.solver.has_value());
    std::string folder;
    if (options.directory)
      folder = join_path(*options.directory,
                         fmt::format("trials/{:016x}", mix(programs, hash_inputs(json, plan))));
    points.push_back({{swept, settings, {}}, std::move(scenario), std::move(plan), folder});
  }
  return points;
}

/// Numbers the trials of all points in a row, and runs those that are asked for.
class TrialRunner {
 public:
  explicit TrialRunner(const CampaignOptions& options)
      : options_(options),
        points_(prepare_points(options)),
        texts_(points_.size() * options.trial_count) {
    for (const PreparedPoint& point : points_)
      if (options.directory) make_directory(point.folder);
  }

  std::size_t count() const { return texts_.size(); }

  /// The unfinished ones among every `step`th trial from `first`.
  std::vector<std::size_t> missing(std::size_t first = 0, std::size_t step = 1) const {
    std::vector<std::size_t> numbers;
    for (std::size_t number = first; number < count(); number += step)
      if (!is_finished(number)) numbers.push_back(number);
    return numbers;
  }

  void run(const std::vector<std::size_t>& numbers) {
    std::size_t done_count = 0;
    auto logged_at = std::chrono::steady_clock::now();
    const auto show_progress = [&](std::size_t) {
      ++done_count;
      if (std::chrono::steady_clock::now() - logged_at < std::chrono::seconds(10)) return;
      logged_at = std::chrono::steady_clock::now();
      log_info(fmt::format("{} of {} done", done_count, count_of(numbers.size(), "trial")));
    };
    std::vector<std::string> texts = run_in_processes(
        numbers.size(), options_.job_count,
        [&](std::size_t task) { return run_one(numbers[task]); }, show_progress);
    for (std::size_t task = 0; task < numbers.size(); ++task)
      texts_[numbers[task]] = std::move(texts[task]);
  }

  Campaign merge() const {
    Campaign campaign{.scenario_file = options_.scenario_file,
                      .solver = options_.solver ? join(options_.solver->words(), " ") : ""};
    for (const PreparedPoint& point : points_) campaign.points.push_back(point.point);
    for (std::size_t number = 0; number < count(); ++number)
      campaign.points[number / options_.trial_count].trials.push_back(
          read_trial(texts_[number].empty() ? JsonValue::read(file_of(number))
                                            : JsonValue::parse({"trial", texts_[number]})));
    return campaign;
  }

 private:
  const PreparedPoint& point_of(std::size_t number) const {
    return points_[number / options_.trial_count];
  }
  std::uint64_t seed_of(std::size_t number) const {
    return point_of(number).scenario.simulator.seed + number % options_.trial_count;
  }
  std::string file_of(std::size_t number) const {
    return join_path(point_of(number).folder, fmt::format("{}.json", seed_of(number)));
  }
  bool is_finished(std::size_t number) const {
    return !texts_[number].empty() || (options_.directory && path_exists(file_of(number)));
  }

  /// Runs in a child process. Returns nothing where another shard has finished the trial meanwhile.
  std::string run_one(std::size_t number) const {
    if (is_finished(number)) return {};
    const PreparedPoint& point = point_of(number);
    std::string text =
        trial_json(run_trial(point.scenario, point.plan, seed_of(number), options_.solver));
    if (options_.directory) write_file(file_of(number), text);
    return text;
  }

  const CampaignOptions& options_;
  std::vector<PreparedPoint> points_;
  std::vector<std::string> texts_;
};

}  // namespace

std::optional<Campaign> run_campaign(const CampaignOptions& options) {
  const Shard& shard = options.shard;
  if (shard.count > 1 && !options.directory)
    throw InputError(
        fmt::format("{} shards need -o DIR, in a folder that they all share", shard.count));
  TrialRunner runner(options);
  if (const std::size_t kept_count = runner.count() - runner.missing().size();
      kept_count > 0 && shard.count == 1)
    log_info(fmt::format("resuming: {} of {} already done", kept_count,
                         count_of(runner.count(), "trial")));
  runner.run(runner.missing(shard.index, shard.count));
  if (shard.is_gang && shard.index > 0) return std::nullopt;

  std::vector<std::size_t> missing = runner.missing();
  if (!shard.is_gang && !missing.empty()) {
    log_info(fmt::format("shard {}/{} is done. Others have {} left, and the last to finish reports",
                         shard.index, shard.count, count_of(missing.size(), "trial")));
    return std::nullopt;
  }
  // The first of a gang does not wait for the others, which may have died. It takes their trials
  // from the far end, so that little is done twice.
  std::ranges::reverse(missing);
  runner.run(missing);
  return runner.merge();
}

}  // namespace fabricscope
