#include "sim/traffic/jobs/job_runner.h"

#include <algorithm>

#include "model/basics/log.h"

namespace fabricscope {
namespace {

/// Jobs side by side drift against each other, so they are watched for this many iterations of the
/// slowest, or for fewer once that has taken this many flows.
constexpr std::int64_t watched_iteration_count = 64;
constexpr std::uint64_t watched_flow_count = 1'000'000;
/// The others end their iterations without the slowest, which must count for little.
constexpr std::int64_t least_joint_repeat_count = 4;
/// Jobs side by side that have cost this many flows with no end in sight get a word of advice.
constexpr std::uint64_t tiresome_flow_count = 10'000'000;
/// After the last round, jobs get at most this much time and this many changes of the world. They
/// may simulate twice as many flows again as before, and this many more.
constexpr Duration longest_overtime = std::chrono::days(1);
constexpr std::uint64_t most_overtime_changes = 50'000;
constexpr std::uint64_t spare_overtime_flow_count = 5'000'000;

}  // namespace

JobRunner::JobRunner(World& world, const TrafficSources& sources)
    : world_(world), origin_(world.now()), stage_(world, ledger_) {
  const auto plan = [&](Duration time, Engine::Callback callback) {
    if (later_by(origin_, time) != never) world.agenda().at(origin_ + time, std::move(callback));
  };
  for (const auto& [load, start, end] : sources.loads) {
    const auto id = std::make_shared<NetworkModel::LoadId>();
    plan(start, [&world, id, &steady = load] { *id = world.network().start(steady); });
    plan(end, [&world, id] { world.network().stop(*id); });
  }
  for (const Job& job : sources.jobs) {
    Player& player = players_.emplace_back(job);
    plan(job.start, [this, &player] {
      player.has_begun = true;
      go_on_at(player, world_.now());
    });
    // Nobody sits out beyond it.
    plan(job.end, [] {});
  }
  world.engine().advance_to(world.now());
}

void JobRunner::go_on_at(Player& player, Duration time) {
  // A job that will not start again is no reason for others to wait, once its flows have arrived.
  if (time - origin_ >= player.job.end && player.runner)
    time = std::min(time, player.runner->completion());
  stage_.entries.at(time, [this, &player] {
    ++player.entry_count;
    go_on(player);
  });
}

void JobRunner::go_on(Player& player) {
  player.runner.reset();
  const Duration now = world_.now();
  const Iterations last = player.log.empty() ? Iterations() : player.log.back();
  if (std::max(now - origin_, last.start + last.period * last.count) >= player.job.end) {
    player.has_retired = true;
    player.lone = {};
    player.joint = {};
    ++retired_count_;
    return;
  }
  if (const auto resumes_at = std::exchange(player.resumes_at, std::nullopt))
    return follow_leader(player, now, *resumes_at);
  if (player.joint.mark == joint_mark() && sit_out_together(player)) return;
  if (player.lone.mark == lone_mark(player) && repeat(player, player.lone, stage_.next_change(), 1))
    return;
  begin_iteration(player);
}

void JobRunner::begin_iteration(Player& player) {
  const auto fresh_window = [&](std::uint64_t mark, bool can_repeat) {
    return Window{mark, can_repeat ? world_.network().record() : nullptr, ledger_.simulated_count};
  };
  const bool has_company = std::ranges::count_if(players_, &Player::is_playing) > 1;
  // A window that is too short to be typical stays open.
  if (player.lone.mark != lone_mark(player) || !player.lone.is_too_short())
    player.lone =
        fresh_window(lone_mark(player), std::ranges::none_of(players_, &Player::is_on_network));
  if (player.joint.mark != joint_mark())
    player.joint = fresh_window(joint_mark(), has_company && stage_.tolerance() > 0);
  if (has_company &&
      ledger_.simulated_count - player.joint.first_flow_count > tiresome_flow_count &&
      !std::exchange(has_warned_, true))
    log_info(
        "jobs that share the network are simulated in full until the slowest has shown its pace, "
        "and at tolerance 0 always; a pattern without bytes is a steady load, which costs little");
  player.started_at = world_.now();
  player.runner.emplace(stage_, player.job.program, player.job.in_lockstep,
                        [this, &player] { end_iteration(player); });
  // Each part enters once before the mark is next read.
  player.entry_count += player.runner->entry_count();
}

void JobRunner::end_iteration(Player& player) {
  const Duration start = player.started_at;
  if (const auto resumes_at = std::exchange(player.resumes_at, std::nullopt))
    return follow_leader(player, start, *resumes_at);
  const Duration length = std::max(player.runner.value().completion() - start, Duration(1));
  const Duration tick = player.job.interval.value_or(length);
  const Duration period = tick * ((length + tick - Duration(1)) / tick);
  log(player, {start - origin_, length, period});
  go_on_at(player, start + period);
}

void JobRunner::log(Player& player, const Iterations& iterations) {
  player.log.push_back(iterations);
  for (Window* window : {&player.lone, &player.joint}) {
    window->count += iterations.count;
    window->lengths += iterations.length * iterations.count;
    window->periods += iterations.period * iterations.count;
  }
}

std::optional<Duration> JobRunner::repeat(Player& player, Window& window, Duration limit,
                                          std::int64_t least_count) {
  if (!window.stretch || window.is_too_short()) return std::nullopt;
  const Duration now = world_.now();
  Iterations repeats = window.mean(now - origin_);
  repeats.count = (std::min(limit, clock_horizon) - now) / repeats.period;
  if (repeats.count < least_count) return std::nullopt;
  const std::unique_ptr<Stretch> stretch = std::move(window.stretch);
  if (!stretch->close()) return std::nullopt;
  stretch->repeat(repeats.period * repeats.count);
  log(player, repeats);
  window = {};
  player.lone = {};
  go_on_at(player, now + repeats.period * repeats.count);
  return now + repeats.period * repeats.count;
}

/// Whether every job that plays has shown its pace, and none is much slower than this one.
bool JobRunner::is_pace_known(const Player& leader) const {
  const Window& lead = leader.joint;
  const bool is_seen_enough = lead.count >= watched_iteration_count ||
                              ledger_.simulated_count - lead.first_flow_count >= watched_flow_count;
  return is_seen_enough && std::ranges::all_of(players_, [&](const Player& other) {
           return !other.is_playing() ||
                  (other.joint.mark == joint_mark() && other.joint.count > 0 &&
                   other.joint.mean({}).period <= 2 * lead.mean({}).period);
         });
}

bool JobRunner::sit_out_together(Player& leader) {
  if (!is_pace_known(leader)) return false;
  const std::optional<Duration> until =
      repeat(leader, leader.joint, world_.agenda().next_change(), least_joint_repeat_count);
  if (!until) return false;
  for (Player& other : players_) {
    if (&other == &leader || !other.is_playing()) continue;
    other.joint.mark = UINT64_MAX;
    other.joint.stretch.reset();
    other.resumes_at = until;
  }
  return true;
}

void JobRunner::follow_leader(Player& player, Duration from, Duration until) {
  Iterations repeats = player.joint.mean(from - origin_);
  repeats.count = std::max<std::int64_t>((until - from) / repeats.period, 1);
  player.log.push_back(repeats);
  player.lone = {};
  player.joint = {};
  const Duration end = from + repeats.period * repeats.count;
  go_on_at(player, player.runner ? std::max(end, player.runner->completion()) : end);
}

std::vector<JobLog> JobRunner::finish(Duration since) {
  const Duration end = world_.now() - origin_;
  const auto is_done = [&](const Player& player) {
    if (player.job.start >= end || player.has_retired) return true;
    if (player.log.empty()) return false;
    const Iterations& last = player.log.back();
    const Duration last_start = last.start + last.period * (last.count - 1);
    return last_start >= since && last_start + last.period >= end;
  };
  const auto is_waiting = [&](const Player& player) {
    return is_done(player) || player.is_stuck();
  };
  const Duration last_time = world_.now() + longest_overtime;
  const std::uint64_t last_change = world_.agenda().change_count() + most_overtime_changes;
  // A job that is alone keeps nobody waiting, and may always end its iteration and run one more.
  const std::uint64_t own_flow_count =
      players_.size() == 1 ? 2 * players_.front().job.program.flow_count() : 0;
  const std::uint64_t last_flow =
      3 * ledger_.simulated_count + spare_overtime_flow_count + own_flow_count;
  world_.engine().at(last_time, [] {});
  world_.run_until(
      [&] {
        return std::ranges::all_of(players_, is_done) || world_.now() >= last_time ||
               world_.agenda().change_count() > last_change || ledger_.simulated_count > last_flow;
      },
      [&] { return std::ranges::all_of(players_, is_waiting); });

  // A job that is stalled for a moment when the time is up has not been given up on.
  const bool is_time_up = world_.agenda().change_count() > last_change;
  std::vector<JobLog> logs;
  for (const Player& player : players_) {
    using enum JobLog::Ending;
    const JobLog::Ending unfinished = player.is_stuck() && !is_time_up ? stalled : too_slow;
    logs.push_back({player.log, is_done(player) ? complete : unfinished});
  }
  return logs;
}

}  // namespace fabricscope
