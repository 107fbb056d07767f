#include "scenarios/run/job_cost.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/io/text_table.h"

namespace fabricscope {
namespace {

struct TimeSpan {
  Duration from{};
  Duration until = never;
};

struct IterationSum {
  double count = 0;
  double total_ns = 0;

  std::optional<Duration> mean() const {
    return count > 0 ? std::optional(from_ns(total_ns / count)) : std::nullopt;
  }
};

/// The times in which some fault that traffic can feel is in force, in order and apart.
std::vector<TimeSpan> spans_of(std::span<const Fault> faults) {
  std::vector<TimeSpan> each;
  for (const Fault& fault : faults)
    if (fault.touches_traffic()) each.push_back({fault.start, fault.end});
  std::ranges::sort(each, {}, &TimeSpan::from);
  std::vector<TimeSpan> spans;
  for (const TimeSpan& span : each) {
    if (spans.empty() || span.from > spans.back().until) spans.push_back(span);
    spans.back().until = std::max(spans.back().until, span.until);
  }
  return spans;
}

/// How many of these iterations start before a time.
std::int64_t count_before(const Iterations& run, Duration time) {
  return time <= run.start ? 0
                           : std::min(run.count, (time - run.start - Duration(1)) / run.period + 1);
}

/// The iterations that lie wholly within a span, or that overlap it. Of those that start at `end`
/// or later, at most one counts.
IterationSum sum_over(const JobLog& log, TimeSpan span, bool is_wholly, Duration end) {
  IterationSum sum;
  for (const Iterations& run : log.iterations) {
    const Duration reach = run.length - Duration(1);
    const std::int64_t first = count_before(run, is_wholly ? span.from : span.from - reach);
    const std::int64_t last = count_before(run, is_wholly ? span.until - reach : span.until);
    const std::int64_t in_run = std::max(count_before(run, end), sum.count == 0 ? first + 1 : 0);
    const auto count =
        static_cast<double>(std::max<std::int64_t>(std::min(last, in_run) - first, 0));
    sum.count += count;
    sum.total_ns += count * to_ns(run.length);
  }
  return sum;
}

/// An iteration that a fault catches halfway says less than one that it has all to itself.
std::optional<Duration> mean_iteration(const JobLog& log, std::span<const TimeSpan> spans,
                                       Duration end) {
  if (log.is_stuck) return std::nullopt;
  IterationSum all;
  for (const TimeSpan& span : spans) {
    IterationSum sum = sum_over(log, span, true, end);
    if (sum.count == 0) sum = sum_over(log, span, false, end);
    all.count += sum.count;
    all.total_ns += sum.total_ns;
  }
  return all.count > 0 ? all.mean() : sum_over(log, {}, true, end).mean();
}

std::int64_t count_ended_by(const JobLog& log, Duration end) {
  std::int64_t count = 0;
  for (const Iterations& run : log.iterations)
    count += count_before(run, end - run.length + Duration(1));
  return count;
}

}  // namespace

std::optional<double> JobCost::slowdown() const {
  if (!iteration || !healthy_iteration) return std::nullopt;
  return to_ns(*iteration) / to_ns(*healthy_iteration);
}

JobCost job_cost(const Job& job, const JobLog& log, const JobLog& healthy,
                 std::span<const Fault> faults, Duration end) {
  const std::vector<TimeSpan> spans = spans_of(faults);
  JobCost cost{.name = job.name,
               .rank_count = job.program.rank_count,
               .iteration_count = count_ended_by(log, end),
               .healthy_iteration_count = count_ended_by(healthy, end),
               .is_stuck = log.is_stuck};
  if (job.start >= end) return cost;
  cost.iteration = mean_iteration(log, spans, end);
  cost.healthy_iteration = mean_iteration(healthy, spans, end);
  if (cost.iteration)
    cost.longest_iteration = std::ranges::max(log.iterations, {}, &Iterations::length).length;
  return cost;
}

void write_job_costs(JsonWriter& json, std::span<const JobCost> costs) {
  json.objects(costs, [&](const JobCost& cost) {
    json.field("name", cost.name);
    json.field("rank_count", cost.rank_count);
    json.field("iteration_ns", cost.iteration);
    json.field("healthy_iteration_ns", cost.healthy_iteration);
    json.field("slowdown", cost.slowdown());
    json.field("longest_iteration_ns", cost.longest_iteration);
    json.field("iteration_count", cost.iteration_count);
    json.field("healthy_iteration_count", cost.healthy_iteration_count);
    json.field("stalled", cost.is_stuck);
  });
}

std::string describe(std::span<const JobCost> costs) {
  if (costs.empty()) return "";
  const auto time = [](std::optional<Duration> length) {
    return length ? format_duration(*length) : "-";
  };
  std::vector<std::vector<std::string>> rows{
      {"  job", "healthy", "with faults", "slowdown", "longest", "iterations done"}};
  for (const JobCost& cost : costs) {
    const std::optional<double> slowdown = cost.slowdown();
    rows.push_back({"  " + cost.name, time(cost.healthy_iteration),
                    cost.is_stuck ? "never ends" : time(cost.iteration),
                    slowdown ? fmt::format("{:.3f}", *slowdown) : "-", time(cost.longest_iteration),
                    fmt::format("{} of {}", cost.iteration_count, cost.healthy_iteration_count)});
  }
  return "Time of an iteration, simulated:\n" + format_table(rows);
}

}  // namespace fabricscope
