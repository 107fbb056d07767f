#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "sim/traffic/jobs/sources.h"
#include "sim/traffic/run/program_runner.h"

namespace fabricscope {

/// Iterations of one length, one after the other.
struct Iterations {
  Duration start{};
  Duration length{};
  /// From the start of one to that of the next.
  Duration period{};
  std::int64_t count = 1;
};

/// What became of a job. Times count from round 0.
struct JobLog {
  /// In order. The last may reach into the future.
  std::vector<Iterations> iterations;
  enum class Ending { complete, stalled, too_slow };
  /// Anything but complete: its last iteration did not end, and is not in the log.
  Ending ending = Ending::complete;
};

/// Keeps a scenario's traffic running, with round 0 starting at its construction. A job that has
/// shown its pace sits out until something changes, and the network repeats the stretch that it
/// recorded. That is exact for a job that has the network to itself. Jobs that share it sit out
/// together, at their mean pace.
class JobRunner {
 public:
  /// Both must outlive it, and it must live for as long as the world is run.
  JobRunner(World& world, const TrafficSources& sources);

  /// Runs the world on until each job that has begun by now has ended the iteration that it is in,
  /// and one that began at `since` or later, or until that proves hopeless. Returns a log for each.
  std::vector<JobLog> finish(Duration since);

 private:
  /// A job's iterations since the mark last changed.
  struct Window {
    std::uint64_t mark = UINT64_MAX;
    std::unique_ptr<Stretch> stretch;
    std::uint64_t first_flow_count = 0;
    std::int64_t count = 0;
    Duration lengths{};
    Duration periods{};

    bool is_too_short() const { return stretch && stretch->likeness() == Stretch::Likeness::none; }
    Iterations mean(Duration start) const { return {start, lengths / count, periods / count}; }
  };
  struct Player {
    explicit Player(const Job& played) : job(played) {}

    const Job& job;
    std::vector<Iterations> log;
    bool has_begun = false;
    bool has_retired = false;
    Duration started_at{};
    std::optional<traffic::ProgramRunner> runner;
    /// How many of the stage's entries were its own.
    std::uint64_t entry_count = 0;
    /// Since it last had to share the network, and since the world last changed.
    Window lone;
    Window joint;
    /// Set where the jobs have begun to sit out during this one's iteration: when it goes on.
    std::optional<Duration> resumes_at;

    bool is_stuck() const { return runner && runner->is_stuck(); }
    bool is_on_network() const { return runner && !is_stuck() && runner->is_on_network(); }
    bool is_playing() const { return has_begun && !has_retired && !is_stuck(); }
  };

  std::uint64_t lone_mark(const Player& player) const {
    return stage_.change_count() - player.entry_count;
  }
  std::uint64_t joint_mark() const { return world_.agenda().change_count() + retired_count_; }
  void go_on_at(Player& player, Duration time);
  void go_on(Player& player);
  void begin_iteration(Player& player);
  void end_iteration(Player& player);
  void log(Player& player, const Iterations& iterations);
  /// Repeats a window's stretch in whole periods before a time, and returns where those end.
  std::optional<Duration> repeat(Player& player, Window& window, Duration limit,
                                 std::int64_t least_count);
  bool is_pace_known(const Player& leader) const;
  bool sit_out_together(Player& leader);
  /// Logs the mean iteration as often as it fits between two times, and goes on after the last.
  void follow_leader(Player& player, Duration from, Duration until);

  World& world_;
  Duration origin_;
  traffic::Ledger ledger_;
  traffic::Stage stage_;
  std::deque<Player> players_;
  std::uint64_t retired_count_ = 0;
  bool has_warned_ = false;
};

}  // namespace fabricscope
