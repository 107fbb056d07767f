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

  void add(Duration length, std::int64_t added_count) {
    count += static_cast<double>(added_count);
    total_ns += static_cast<double>(added_count) * to_ns(length);
  }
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

/// The iterations that lie wholly within a span. Of those that start at `end` or later, at most one
/// counts.
IterationSum sum_within(const JobLog& log, TimeSpan span, Duration end) {
  IterationSum sum;
  for (const Iterations& run : log.iterations) {
    const std::int64_t first = count_before(run, span.from);
    const std::int64_t last = count_before(run, span.until - run.length + Duration(1));
    const std::int64_t in_run = std::max(count_before(run, end), sum.count == 0 ? first + 1 : 0);
    sum.add(run.length, std::max<std::int64_t>(std::min(last, in_run) - first, 0));
  }
  return sum;
}

/// The lengths of the iterations, at most two, that reach over a span's start or end.
std::vector<Duration> lengths_across(const JobLog& log, TimeSpan span) {
  std::vector<Duration> lengths;
  for (const Iterations& run : log.iterations) {
    std::int64_t taken_count = 0;
    for (const Duration edge : {span.from, span.until}) {
      const std::int64_t count = count_before(run, edge);
      if (count == taken_count || run.start + run.period * (count - 1) + run.length <= edge)
        continue;
      lengths.push_back(run.length);
      taken_count = count;
    }
  }
  return lengths;
}

/// An iteration that a fault catches halfway would water the mean down, unless it is the one that
/// took a stall. So it counts where it is longer than the others, or where there are none.
IterationSum sum_under_faults(const JobLog& log, std::span<const TimeSpan> spans, Duration end) {
  IterationSum all;
  for (const TimeSpan& span : spans) {
    const IterationSum within = sum_within(log, span, end);
    all.count += within.count;
    all.total_ns += within.total_ns;
    for (const Duration length : lengths_across(log, span))
      if (length > within.mean()) all.add(length, 1);
  }
  return all;
}

std::optional<Duration> mean_iteration(const JobLog& log, std::span<const TimeSpan> spans,
                                       Duration end) {
  if (log.ending != JobLog::Ending::complete) return std::nullopt;
  const IterationSum sum = sum_under_faults(log, spans, end);
  return sum.count > 0 ? sum.mean() : sum_within(log, {}, end).mean();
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
               .library = job.program.library,
               .iteration_count = count_ended_by(log, end),
               .healthy_iteration_count = count_ended_by(healthy, end),
               .ending = log.ending};
  if (job.start >= end) return cost;
  cost.has_met_faults = sum_under_faults(log, spans, end).count > 0;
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
    json.field("library", cost.library);
    json.field("iteration_ns", cost.iteration);
    json.field("healthy_iteration_ns", cost.healthy_iteration);
    json.field("slowdown", cost.slowdown());
    json.field("longest_iteration_ns", cost.longest_iteration);
    json.field("iteration_count", cost.iteration_count);
    json.field("healthy_iteration_count", cost.healthy_iteration_count);
    json.field("stalled", cost.ending == JobLog::Ending::stalled);
  });
}

std::string describe(std::span<const JobCost> costs) {
  if (costs.empty()) return "";
  const auto time = [](std::optional<Duration> length) {
    return length ? format_duration(*length) : "-";
  };
  std::vector<std::vector<std::string>> rows{
      {"  job", "healthy", "with faults", "slowdown", "longest", "iterations done", "library"}};
  for (const JobCost& cost : costs) {
    const std::optional<double> slowdown = cost.slowdown();
    rows.push_back({"  " + cost.name, time(cost.healthy_iteration),
                    cost.ending == JobLog::Ending::stalled   ? "stalled"
                    : cost.iteration && !cost.has_met_faults ? "met none"
                                                             : time(cost.iteration),
                    slowdown ? fmt::format("{:.3f}", *slowdown) : "-", time(cost.longest_iteration),
                    fmt::format("{} of {}", cost.iteration_count, cost.healthy_iteration_count),
                    cost.library});
  }
  return "Time of an iteration, simulated:\n" + format_table(rows);
}

}  // namespace fabricscope
