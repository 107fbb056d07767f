#include "sim/traffic/jobs/job_runner.h"

#include <algorithm>

namespace fabricscope {
namespace {

/// Jobs side by side drift against each other, so they are watched for this many iterations of the
/// slowest, or for fewer once that has taken this many flows.
constexpr std::int64_t watched_iteration_count = 64;
constexpr std::uint64_t watched_flow_count = 1'000'000;
/// The others end their iterations without the slowest, which must count for little.
constexpr std::int64_t least_joint_repeat_count = 4;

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
  stage_.entries.at(time, [this, &player] { go_on(player); });
}

void JobRunner::go_on(Player& player) {
  player.runner.reset();
  if (world_.now() - origin_ >= player.job.end) {
    player.has_retired = true;
    player.window = {};
    ++retired_count_;
    return;
  }
  if (const auto resumes_at = std::exchange(player.resumes_at, std::nullopt))
    return go_on_at(player, log_repeats(player, world_.now(), *resumes_at));
  if (player.window.mark == mark() && sit_out(player)) return;
  if (player.window.mark != mark()) {
    const bool is_alone = std::ranges::count_if(players_, &Player::is_playing) == 1;
    player.window = {mark(),
                     is_alone || stage_.tolerance() > 0 ? world_.network().record() : nullptr,
                     ledger_.simulated_count};
  }
  player.started_at = world_.now();
  player.runner.emplace(stage_, player.job.program, [this, &player] { end_iteration(player); });
}

void JobRunner::end_iteration(Player& player) {
  const Duration start = player.started_at;
  const Duration completion = player.runner.value().completion();
  if (const auto resumes_at = std::exchange(player.resumes_at, std::nullopt))
    return go_on_at(player, std::max(completion, log_repeats(player, start, *resumes_at)));

  const Duration length = std::max(completion - start, Duration(1));
  const Duration tick = player.job.interval.value_or(length);
  const Duration period = tick * ((length + tick - Duration(1)) / tick);
  player.log.push_back({start - origin_, length, period});
  ++player.window.count;
  player.window.lengths += length;
  player.window.periods += period;
  go_on_at(player, start + period);
}

/// Whether every job that plays has shown its pace, and none is much slower than this one.
bool JobRunner::is_pace_known(const Player& leader) const {
  const Window& lead = leader.window;
  const bool is_seen_enough = lead.count >= watched_iteration_count ||
                              ledger_.simulated_count - lead.first_flow_count >= watched_flow_count;
  return lead.stretch && std::ranges::all_of(players_, [&](const Player& other) {
           return &other == &leader || !other.is_playing() ||
                  (is_seen_enough && other.window.mark == mark() && other.window.count > 0 &&
                   other.window.mean({}).period <= 2 * lead.mean({}).period);
         });
}

bool JobRunner::sit_out(Player& leader) {
  if (!is_pace_known(leader)) return false;
  const Duration now = world_.now();
  const Duration period = leader.window.mean(now).period;
  const std::int64_t count = (world_.agenda().next_change() - now) / period;
  const bool is_alone = std::ranges::count_if(players_, &Player::is_playing) == 1;
  if (count < (is_alone ? 1 : least_joint_repeat_count)) return false;
  if (!leader.window.stretch->close()) {
    leader.window.stretch.reset();
    return false;
  }
  leader.window.stretch->repeat(period * count);
  const Duration until = log_repeats(leader, now, now + period * count);
  go_on_at(leader, until);
  for (Player& other : players_) {
    if (&other == &leader || !other.is_playing()) continue;
    other.window.mark = UINT64_MAX;
    other.window.stretch.reset();
    other.resumes_at = until;
  }
  return true;
}

Duration JobRunner::log_repeats(Player& player, Duration from, Duration until) const {
  Iterations repeats = std::exchange(player.window, {}).mean(from - origin_);
  repeats.count = std::max<std::int64_t>((until - from) / repeats.period, 1);
  player.log.push_back(repeats);
  return from + repeats.period * repeats.count;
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
  world_.run_until([&] { return std::ranges::all_of(players_, is_done); },
                   [&] {
                     return std::ranges::all_of(players_, [&](const Player& player) {
                       return is_done(player) || player.is_stuck();
                     });
                   });
  std::vector<JobLog> logs;
  for (const Player& player : players_) logs.push_back({player.log, !is_done(player)});
  return logs;
}

}  // namespace fabricscope
