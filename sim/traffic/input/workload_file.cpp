#include "sim/traffic/input/workload_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/text.h"
#include "sim/traffic/input/matrix_file.h"
#include "sim/traffic/workloads/model_iteration.h"
#include "sim/traffic/workloads/program_builder.h"
#include "sim/traffic/workloads/simai_workload.h"

namespace fabricscope {
namespace {

constexpr std::size_t max_phase_count = 10'000;
constexpr std::uint32_t max_repeat_count = 10'000;

/// Names in the order of their definition.
class NameList {
 public:
  explicit NameList(std::string_view what) : what_(what) {}

  void define(const JsonValue& json) {
    if (!indices_.try_emplace(json.text(), indices_.size()).second)
      json.fail(fmt::format("another {} is named {}; rename one", what_, quote(json.text())));
  }

  /// Takes a name or a list of names.
  std::vector<std::uint32_t> indices_of(const JsonValue& json) const {
    std::vector<std::uint32_t> indices;
    for (const JsonValue& name : json.is_array() ? json.items() : std::vector{json}) {
      const auto found = indices_.find(name.text());
      if (found == indices_.end()) fail_unknown(name);
      if (std::ranges::count(indices, found->second) == 0) indices.push_back(found->second);
    }
    return indices;
  }

 private:
  [[noreturn]] void fail_unknown(const JsonValue& name) const {
    std::vector<std::string_view> names;
    for (const auto& [known, index] : indices_) names.push_back(known);
    name.fail(fmt::format("no {} is named {}; {}", what_, quote(name.text()),
                          names.empty() ? "define it first" : suggest(name.text(), names)));
  }

  std::string_view what_;
  std::map<std::string, std::uint32_t> indices_;
};

/// The ranks as a grid with one axis for each kind of parallelism, the first innermost.
class RankGrid {
 public:
  RankGrid(const std::optional<JsonValue>& json, std::span<const NodeId> ranks) : ranks_(ranks) {
    if (!json || json->items().empty()) return;
    const auto groups = json->items();
    std::uint64_t count = 1;
    for (const JsonValue& group : groups) {
      group.allow_keys({"name", "size"});
      names_.define(group.at("name"));
      const bool fills = &group == &groups.back() && !group.find("size");
      sizes_.push_back(fills ? std::max<std::uint64_t>(ranks.size() / count, 1)
                             : group.at("size").count(1, max_node_count));
      count *= sizes_.back();
      if (count > ranks.size())
        group.fail(
            fmt::format("the groups so far multiply to {} ranks, and there is room for {}; "
                        "use a larger fabric or smaller groups",
                        count, ranks.size()));
    }
    ranks_ = ranks.first(count);
  }

  std::size_t rank_count() const { return ranks_.size(); }

  /// For phases that only compute, in which no rank waits for another.
  std::shared_ptr<const Exchange> each_alone() {
    if (each_alone_) return each_alone_;
    // With fewer than two axes, every other phase joins all ranks anyway.
    return each_alone_ =
               no_exchange(strided_groups(ranks_, sizes_.size() > 1 ? 1 : ranks_.size(), 1));
  }

  /// The sets of ranks that differ only along the named axes; all ranks where none is named.
  RankGroups groups(const std::optional<JsonValue>& named) const {
    if (!named) return {{ranks_.begin(), ranks_.end()}};
    const auto axes = names_.indices_of(*named);
    RankGroups sets;
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
      std::size_t set = 0;
      std::size_t set_stride = 1;
      for (std::size_t axis = 0, rest = rank; axis < sizes_.size(); rest /= sizes_[axis++]) {
        if (std::ranges::count(axes, axis) > 0) continue;
        set += rest % sizes_[axis] * set_stride;
        set_stride *= sizes_[axis];
      }
      sets.resize(set_stride);
      sets[set].push_back(ranks_[rank]);
    }
    return sets;
  }

 private:
  std::span<const NodeId> ranks_;
  NameList names_{"group"};
  std::vector<std::uint64_t> sizes_;
  std::shared_ptr<const Exchange> each_alone_;
};

std::shared_ptr<const Exchange> matrix_exchange(const JsonValue& json, const RankGroups& groups,
                                                OperationScheduler& scheduler) {
  json.allow_keys({"name", "after", "compute_ns", "pattern", "group", "matrix", "repeat_count"});
  if (const auto pattern = json.find("pattern"); pattern && pattern->text() != "all-to-all")
    pattern->fail("a matrix describes an uneven all-to-all; use that pattern, or give 'bytes'");
  const JsonValue name = json.at("matrix");
  const std::string path = path_beside(json.file_name(), name.string());
  return name.located([&] {
    const auto size = static_cast<std::uint32_t>(groups.front().size());
    return scheduler.exchange(read_matrix_file(read_text_file(path), size), groups);
  });
}

Operation read_operation(const JsonValue& json, std::uint32_t group_size, std::uint64_t seed) {
  Operation operation{static_cast<Pattern>(json.at("pattern").choice(pattern_names()))};
  const Pattern pattern = operation.pattern;
  std::vector<std::string_view> keys{"name",  "after", "compute_ns",  "pattern",
                                     "group", "bytes", "repeat_count"};
  if (is_collective(pattern)) keys.emplace_back("algorithm");
  if (pattern == Pattern::pair || pattern == Pattern::broadcast) keys.emplace_back("src");
  if (pattern == Pattern::pair || pattern == Pattern::incast) keys.emplace_back("dst");
  if (pattern == Pattern::send_next || pattern == Pattern::send_previous) keys.emplace_back("wrap");
  json.allow_keys(keys);

  const std::uint64_t size_bytes = json.at("bytes").size_bytes();
  operation.size_bytes =
      json.at("bytes").located([&] { return checked_message_bytes(size_bytes); });
  if (const auto name = json.find("algorithm"))
    operation.algorithm = static_cast<Algorithm>(name->choice(algorithm_names()));
  if (const auto src = json.find("src")) operation.src = src->count(0, group_size - 1);
  if (const auto dst = json.find("dst")) operation.dst = dst->count(0, group_size - 1);
  if (const auto wrap = json.find("wrap")) operation.wraps = wrap->boolean();
  operation.seed = seed;
  return operation;
}

Phase read_phase(const JsonValue& json, RankGrid& grid, OperationScheduler& scheduler,
                 std::uint64_t seed) {
  json.allow_keys({"name", "after", "compute_ns", "pattern", "group", "bytes", "matrix",
                   "algorithm", "src", "dst", "wrap", "repeat_count"});
  Phase phase{json.at("name").text()};
  if (const auto compute = json.find("compute_ns")) phase.compute = compute->nanoseconds();
  if (json.find("compute_ns") && json.members().size() == (json.find("after") ? 3U : 2U)) {
    phase.exchange = grid.each_alone();
    return phase;
  }

  const RankGroups groups = grid.groups(json.find("group"));
  if (json.find("matrix")) {
    if (const auto bytes = json.find("bytes")) bytes->fail("give 'bytes' or 'matrix', not both");
    phase.exchange = matrix_exchange(json, groups, scheduler);
  } else {
    const Operation operation =
        read_operation(json, static_cast<std::uint32_t>(groups.front().size()), seed);
    phase.exchange = json.located([&] { return scheduler.exchange(operation, groups); });
  }
  if (const auto repeat = json.find("repeat_count"))
    phase.repeat_count = repeat->count(1, max_repeat_count);
  return phase;
}

/// Refuses phases that wait for each other, and compute times beyond the clock's range.
void check_phase_order(const std::vector<Phase>& phases, const std::vector<JsonValue>& items) {
  std::vector<std::vector<std::uint32_t>> followers(phases.size());
  std::vector<std::size_t> waits(phases.size());
  std::vector<std::uint32_t> ready;
  double compute_ns = 0;
  for (std::uint32_t i = 0; i < phases.size(); ++i) {
    for (const std::uint32_t earlier : phases[i].after) followers[earlier].push_back(i);
    if ((waits[i] = phases[i].after.size()) == 0) ready.push_back(i);
    if ((compute_ns += to_ns(phases[i].compute)) > 1e15)
      items[i].at("compute_ns").fail("the phases so far compute for over 11 days; lower the times");
  }
  for (std::size_t i = 0; i < ready.size(); ++i)
    for (const std::uint32_t follower : followers[ready[i]])
      if (--waits[follower] == 0) ready.push_back(follower);
  if (ready.size() == phases.size()) return;

  // Walking back through waiting phases for long enough ends on the cycle.
  const auto is_waiting = [&](std::size_t i) { return waits[i] > 0; };
  std::size_t stuck =
      std::ranges::find_if(waits, [](auto count) { return count > 0; }) - waits.begin();
  for (std::size_t i = 0; i < phases.size(); ++i)
    stuck = *std::ranges::find_if(phases[stuck].after, is_waiting);
  items[stuck].at("after").fail(fmt::format(
      "phase {} waits for itself in a cycle, and would never start; remove one of the waits",
      quote(phases[stuck].name)));
}

TrafficProgram read_phases(const JsonValue& json, std::span<const NodeId> ranks,
                           OperationScheduler& scheduler, std::uint64_t seed) {
  json.check_format("fabricscope.workload");
  json.allow_keys({"format", "version", "description", "groups", "phases"});
  RankGrid grid(json.find("groups"), ranks);
  const std::vector<JsonValue> items = json.at("phases").items();
  if (items.empty() || items.size() > max_phase_count)
    json.at("phases").fail(fmt::format("give from 1 to {} phases", max_phase_count));
  NameList names("phase");
  for (const JsonValue& item : items) names.define(item.at("name"));

  TrafficProgram program{.rank_count = static_cast<std::uint32_t>(grid.rank_count())};
  std::uint64_t held_count = 0;
  for (const JsonValue& item : items) {
    Phase& phase = program.phases.emplace_back(read_phase(item, grid, scheduler, seed));
    if (const auto after = item.find("after")) phase.after = names.indices_of(*after);
    for (const auto& step : phase.exchange->schedule.steps) held_count += step.size();
    if (held_count > 4 * max_step_flow_count)
      item.fail(
          fmt::format("the phases so far have over {} distinct flows; use fewer ranks, or "
                      "'repeat_count' in place of equal phases",
                      4 * max_step_flow_count));
  }
  check_phase_order(program.phases, items);
  return program;
}

}  // namespace

TrafficProgram read_workload(const TextFile& file, std::span<const NodeId> ranks,
                             OperationScheduler& scheduler, std::uint64_t seed) {
  if (is_simai_workload(file)) return read_simai_workload(file, ranks, scheduler);
  const JsonValue json = JsonValue::parse(file);
  if (!is_model_description(json)) return read_phases(json, ranks, scheduler, seed);
  const ModelDescription model = read_model_description(json, ranks.size());
  return json.located([&] { return model_iteration(model, ranks, scheduler); });
}

}  // namespace fabricscope
