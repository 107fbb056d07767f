#include "sim/traffic/run/composition.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <queue>
#include <utility>

#include "model/basics/error.h"
#include "model/basics/progress.h"
#include "sim/traffic/run/overlap.h"
#include "sim/traffic/run/phase_runner.h"

namespace fabricscope::traffic {
namespace {

template <typename T>
using EarliestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// One exchange: what it did alone, and the groups that are at it now. They share a clock, which
/// runs slow while others use their links.
struct Lane {
  PhaseOutcome alone;
  std::vector<Duration> group_times;

  struct Passage {
    Duration end_on_clock;
    Part part;
    Duration start;

    bool operator>(const Passage& other) const {
      return end_on_clock != other.end_on_clock ? end_on_clock > other.end_on_clock
                                                : other.part < part;
    }
  };
  EarliestFirst<Passage> passages;
  Duration clock{};
  Duration clock_read_at{};
  double speed = 1;
  Duration due = never;

  void wind_to(Duration now) {
    clock += Duration(std::llround(static_cast<double>((now - clock_read_at).count()) * speed));
    clock_read_at = now;
  }
};

class Composer {
 public:
  Composer(const TrafficProgram& program, bool in_lockstep)
      : program_(program), order_(program, in_lockstep), in_lockstep_(in_lockstep) {}

  bool simulate_exchanges(World& world, Ledger& ledger) {
    std::map<const Exchange*, std::uint32_t> numbers;
    std::vector<std::pair<Phase, std::uint64_t>> uses;
    for (const Phase& phase : program_.phases) {
      lane_numbers_.push_back(no_lane);
      if (phase.exchange->schedule.runs.empty()) continue;
      const auto [place, is_new] = numbers.try_emplace(phase.exchange.get(), uses.size());
      if (is_new) uses.push_back({{.exchange = phase.exchange}, 0});
      uses[lane_numbers_.back() = place->second].second += phase.repeat_count;
    }
    Progress progress("simulating", "exchange", uses.size());
    for (const auto& [phase, count] : uses) {
      if (!simulate_alone(world, phase, count, ledger)) return false;
      progress.advance();
    }
    return true;
  }

  Composition play() {
    ready_ = order_.first_parts();
    for (;;) {
      for (const Part part : std::exchange(ready_, {}))
        starts_.emplace(later_by(now_, program_.phases[part.phase].compute), part);
      if (next_event() > now_) {
        set_speeds();
        if (order_.is_finished()) break;
        if ((now_ = next_event()) >= clock_horizon)
          throw InputError("the workload would run for months; use smaller sizes or fewer repeats");
      }
      if (!starts_.empty() && starts_.top().first == now_) {
        const Part part = starts_.top().second;
        starts_.pop();
        start(part);
      } else {
        const std::uint32_t lane = dues_.top().second;
        dues_.pop();
        if (lanes_[lane].due == now_) end_due_parts(lane);
      }
    }
    return {order_.outcomes(), order_.last_end(), order_.chain_bound(), has_shared_links_};
  }

 private:
  static constexpr std::uint32_t no_lane = UINT32_MAX;

  bool simulate_alone(World& world, const Phase& phase, std::uint64_t use_count, Ledger& ledger) {
    Ledger own;
    Stage stage(world, own);
    std::int64_t active_count = 0;
    PhaseRunner runner(stage, phase, phase.exchange->schedule, 0, active_count, [] {});
    runner.time_groups();
    runner.begin();
    world.run_until([&] { return runner.outcome().finish.has_value(); },
                    [&] { return active_count == 0; });
    if (!runner.outcome().finish) return false;
    lanes_.push_back({runner.outcome(), runner.group_times()});
    if (in_lockstep_) lanes_.back().group_times = {runner.outcome().time};
    overlap_.add(world.state().resources().busy_ns(own.load), runner.outcome().time);
    ledger.load.add(own.load, static_cast<double>(use_count));
    ledger.durations.add(own.durations, use_count);
    ledger.finished_count += own.finished_count * use_count;
    ledger.simulated_count += own.simulated_count;
    return true;
  }

  Duration next_event() const {
    return std::min(starts_.empty() ? never : starts_.top().first,
                    dues_.empty() ? never : dues_.top().first);
  }

  void start(Part part) {
    const std::uint32_t number = lane_numbers_[part.phase];
    if (number == no_lane) return order_.end(part, {now_, now_}, ready_);
    Lane& lane = lanes_[number];
    lane.wind_to(now_);
    lane.passages.push({later_by(lane.clock, lane.group_times[part.group],
                                 program_.phases[part.phase].repeat_count),
                        part, now_});
    note_change(number);
  }

  void end_due_parts(std::uint32_t number) {
    Lane& lane = lanes_[number];
    lane.due = never;
    lane.wind_to(now_);
    lane.clock = std::max(lane.clock, lane.passages.top().end_on_clock);
    for (; !lane.passages.empty() && lane.passages.top().end_on_clock <= lane.clock;
         lane.passages.pop()) {
      const auto& [end_on_clock, part, start] = lane.passages.top();
      // The bound is that of the slowest groups, and says nothing of faster ones.
      const Duration own = lane.group_times[part.group];
      const Duration bound =
          own + own / 1000 >= lane.alone.bound ? std::min(lane.alone.bound, own) : Duration();
      order_.end(part,
                 {start, now_, now_ - start, bound * program_.phases[part.phase].repeat_count,
                  lane.alone.bottleneck},
                 ready_);
    }
    note_change(number);
  }

  void note_change(std::uint32_t number) {
    const Lane& lane = lanes_[number];
    overlap_.set_count(number, static_cast<double>(lane.passages.size()) /
                                   static_cast<double>(lane.group_times.size()));
    if (changed_.empty() || changed_.back() != number) changed_.push_back(number);
  }

  /// Once all that happens at one moment has happened.
  void set_speeds() {
    for (const auto& [number, speed] : overlap_.new_speeds()) {
      lanes_[number].wind_to(now_);
      lanes_[number].speed = speed;
      has_shared_links_ = has_shared_links_ || speed < 0.99;
      changed_.push_back(number);
    }
    for (const std::uint32_t number : changed_) {
      Lane& lane = lanes_[number];
      Duration due = never;
      if (!lane.passages.empty())
        due = later_by(now_,
                       from_ns(std::max(to_ns(lane.passages.top().end_on_clock - lane.clock), 0.0) /
                               lane.speed));
      if (due != never && due != lane.due) dues_.emplace(due, number);
      lane.due = due;
    }
    changed_.clear();
  }

  const TrafficProgram& program_;
  GroupOrder order_;
  bool in_lockstep_;
  /// By phase.
  std::vector<std::uint32_t> lane_numbers_;
  std::vector<Lane> lanes_;
  Overlap overlap_;
  bool has_shared_links_ = false;

  Duration now_{};
  std::vector<Part> ready_;
  EarliestFirst<std::pair<Duration, Part>> starts_;
  /// Entries that are out of date stay until they reach the top.
  EarliestFirst<std::pair<Duration, std::uint32_t>> dues_;
  std::vector<std::uint32_t> changed_;
};

}  // namespace

std::optional<Composition> compose(World& world, const TrafficProgram& program, bool in_lockstep,
                                   Ledger& ledger) {
  Composer composer(program, in_lockstep);
  if (!composer.simulate_exchanges(world, ledger)) return std::nullopt;
  return composer.play();
}

}  // namespace fabricscope::traffic
