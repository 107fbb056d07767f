#include "scenarios/campaign/campaign.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "model/basics/log.h"
#include "model/basics/progress.h"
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
    if (!options.directory) return;
    for (const PreparedPoint& point : points_) {
      check_writable_folder(point.folder);
      make_directory(point.folder);
    }
  }

  std::size_t count() const { return texts_.size(); }

  /// Reads every `step`th trial from `first` that the folder holds, and returns the others.
  std::vector<std::size_t> load(std::size_t first = 0, std::size_t step = 1) {
    Progress progress("reading", "trial");
    std::vector<std::size_t> missing;
    for (std::size_t number = first; number < count(); number += step) {
      if (texts_[number].empty()) texts_[number] = kept_text(number);
      if (texts_[number].empty()) missing.push_back(number);
      progress.advance();
    }
    return missing;
  }

  /// How many trials have no file yet. It opens none, since every shard asks.
  std::size_t unfiled_count() const {
    std::size_t unfiled = 0;
    for (std::size_t number = 0; number < count(); ++number)
      unfiled += texts_[number].empty() && !path_exists(file_of(number)) ? 1 : 0;
    return unfiled;
  }

  void run(const std::vector<std::size_t>& numbers) {
    Progress progress("running", "trial", numbers.size());
    std::vector<std::string> texts = run_in_processes(
        numbers.size(), options_.job_count,
        [&](std::size_t task) { return run_one(numbers[task]); },
        [&](std::size_t) { progress.advance(); });
    for (std::size_t task = 0; task < numbers.size(); ++task)
      texts_[numbers[task]] = std::move(texts[task]);
  }

  Campaign merge() const {
    Campaign campaign{.scenario_file = options_.scenario_file,
                      .solver = options_.solver ? join(options_.solver->words(), " ") : ""};
    for (const PreparedPoint& point : points_) campaign.points.push_back(point.point);
    for (std::size_t number = 0; number < count(); ++number)
      campaign.points[number / options_.trial_count].trials.push_back(
          read_trial(JsonValue::parse({"trial", texts_[number]})));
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

  /// Empty where the folder lacks the trial. A damaged one is removed, so that it is run again.
  std::string kept_text(std::size_t number) const {
    if (!options_.directory || !path_exists(file_of(number))) return {};
    try {
      TextFile file = read_text_file(file_of(number));
      const JsonValue json = JsonValue::parse(file);
      const Trial trial = read_trial(json);
      if (trial.seed != seed_of(number))
        json.at("seed").fail(fmt::format("expected {}, found {}", seed_of(number), trial.seed));
      if (trial.builtin_score.has_value() != options_.solver.has_value())
        json.fail("it was scored for another solver");
      return std::move(file.text);
    } catch (const InputError& error) {
      log_warning(fmt::format("a damaged trial is run again: {}", error.what()));
      std::remove(file_of(number).c_str());
      return {};
    }
  }

  /// Runs in a child process. Another shard may have finished the trial meanwhile.
  std::string run_one(std::size_t number) const {
    if (std::string text = kept_text(number); !text.empty()) return text;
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

std::vector<std::string> Campaign::warnings() const {
  std::map<std::string_view, std::size_t> counts;
  for (const CampaignPoint& point : points)
    for (const Trial& trial : point.trials)
      for (const std::string& warning : trial.warnings) ++counts[warning];
  std::vector<std::string> lines;
  lines.reserve(counts.size());
  for (const auto& [warning, count] : counts)
    lines.push_back(fmt::format("in {}: {}", count_of(count, "trial"), warning));
  return lines;
}

std::optional<Campaign> run_campaign(const CampaignOptions& options) {
  const Shard& shard = options.shard;
  if (shard.count > 1 && !options.directory)
    throw InputError(
        fmt::format("{} shards need -o DIR, in a folder that they all share", shard.count));
  TrialRunner runner(options);
  const std::vector<std::size_t> own = runner.load(shard.index, shard.count);
  if (own.size() < runner.count() && shard.count == 1)
    log_info(fmt::format("resuming: {} of {} already done", runner.count() - own.size(),
                         count_of(runner.count(), "trial")));
  runner.run(own);
  if (shard.is_gang && shard.index > 0) return std::nullopt;

  if (const std::size_t left_count = shard.is_gang ? 0 : runner.unfiled_count(); left_count > 0) {
    log_info(fmt::format("shard {}/{} is done. Others have {} left, and the last to finish reports",
                         shard.index, shard.count, count_of(left_count, "trial")));
    return std::nullopt;
  }
  // The shard that reports runs the damaged trials of all. The first of a gang does not wait for
  // the others, which may have died. It takes their trials from the far end, so that little is done
  // twice.
  std::vector<std::size_t> missing = runner.load();
  std::ranges::reverse(missing);
  runner.run(missing);
  return runner.merge();
}

}  // namespace fabricscope
