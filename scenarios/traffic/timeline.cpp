#include "scenarios/traffic/timeline.h"

#include <algorithm>
#include <array>
#include <map>

namespace fabricscope {
namespace {

/// Of more lanes, those that end last are kept.
constexpr std::size_t lane_limit = 256;
constexpr int timeline_resolution = 1000;

enum class SpanState { computing, sending, stalled };
constexpr std::array<std::string_view, 3> span_state_names{"computing", "sending", "stalled"};

struct LaneSpan {
  SpanState state = SpanState::sending;
  Duration start{};
  Duration end{};
};

struct TimelineLane {
  std::string_view name;
  std::vector<LaneSpan> spans;
  Duration start = never;
  Duration end{};

  void add(SpanState state, Duration from, Duration until) {
    if (until <= from && state != SpanState::stalled) return;
    spans.push_back({state, from, until});
    start = std::min(start, from);
    end = std::max(end, until);
  }

  void close_gaps(Duration longest) {
    std::ranges::sort(spans, {}, [](const LaneSpan& span) {
      return std::tuple(span.state, span.start, span.end);
    });
    std::vector<LaneSpan> merged;
    for (const LaneSpan& span : spans) {
      if (merged.empty() || merged.back().state != span.state ||
          span.start > merged.back().end + longest)
        merged.push_back(span);
      merged.back().end = std::max(merged.back().end, span.end);
    }
    spans = std::move(merged);
  }
};

std::vector<TimelineLane> lanes_of(const TrafficReport& report, Duration end) {
  std::map<std::string_view, TimelineLane> by_name;
  const auto add = [&](std::string_view name, Duration compute, std::optional<Duration> start,
                       std::optional<Duration> finish) {
    if (!start) return;
    TimelineLane& lane = by_name.try_emplace(name, TimelineLane{name}).first->second;
    lane.add(SpanState::computing, std::max(*start - compute, Duration()), *start);
    lane.add(finish ? SpanState::sending : SpanState::stalled, *start, finish.value_or(end));
  };
  for (std::size_t index = 0; index < report.result.outcomes.size(); ++index) {
    const Phase& phase = report.program.phases[index];
    const PhaseOutcome& outcome = report.result.outcomes[index];
    // Groups that only compute end at different times, and send nothing in between.
    const bool sends = !phase.exchange->schedule.runs.empty();
    const std::optional<Duration> start = sends ? outcome.start : outcome.finish;
    add(phase.name,
        phase.compute + (sends || !start ? Duration() : *start - outcome.start.value_or(*start)),
        start, outcome.finish);
  }
  if (report.program.phases.empty())
    for (const FlowRecord& record : report.result.flows)
      add(report.topology.node(record.flow.src).name, {}, record.start, record.finish);
  std::vector<TimelineLane> lanes;
  for (auto& [name, lane] : by_name)
    if (!lane.spans.empty()) lanes.push_back(std::move(lane));
  return lanes;
}

}  // namespace

Duration last_moment(const TrafficResult& result) {
  Duration last = result.completion.value_or(Duration());
  for (const PhaseOutcome& outcome : result.outcomes)
    last = std::max({last, outcome.start.value_or(last), outcome.finish.value_or(last)});
  for (const FlowRecord& record : result.flows)
    last = std::max({last, record.start.value_or(last), record.finish.value_or(last)});
  return last;
}

void write_timeline(JsonWriter& json, const TrafficReport& report) {
  const Duration end = last_moment(report.result);
  std::vector<TimelineLane> lanes = lanes_of(report, end);
  const std::size_t lane_count = lanes.size();
  std::ranges::stable_sort(lanes, std::greater{}, &TimelineLane::end);
  lanes.resize(std::min(lane_count, lane_limit));
  if (!report.program.phases.empty()) std::ranges::stable_sort(lanes, {}, &TimelineLane::start);
  for (TimelineLane& lane : lanes) lane.close_gaps(end / timeline_resolution);
  json.object([&] {
    json.field("of", report.program.phases.empty() ? "sender" : "phase");
    json.field("lane_count", lane_count);
    json.field("end_ns", end);
    json.key("lanes").objects(lanes, [&](const TimelineLane& lane) {
      json.field("name", lane.name);
      json.key("spans").objects(lane.spans, [&](const LaneSpan& span) {
        json.field("state", span_state_names.at(static_cast<std::size_t>(span.state)));
        json.field("start_ns", span.start);
        json.field("end_ns", span.end);
      });
    });
  });
}

}  // namespace fabricscope
