#include "sim/engine/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "model/basics/error.h"
#include "sim/engine/simgrid_kernel.h"

namespace fabricscope {

bool Engine::fires_later(const Timer& a, const Timer& b) {
  return std::tie(a.time, a.order) > std::tie(b.time, b.order);
}

// SimGrid's own timers of equal date fire in no fixed order, so they are kept here.
void Engine::at(Duration time, Callback callback) {
  timers_.push_back({std::max(time, now_), timer_count_++, std::move(callback)});
  std::push_heap(timers_.begin(), timers_.end(), fires_later);
}

void Engine::advance_to(Duration time) {
  fire_due_timers();
  while (now_ < time) step(time);
}

void Engine::run(const std::function<bool()>& done) {
  fire_due_timers();
  while (!(done && done()) && step(std::nullopt)) {
  }
}

void Engine::fire_due_timers() {
  while (!timers_.empty() && timers_.front().time <= now_) {
    std::pop_heap(timers_.begin(), timers_.end(), fires_later);
    const Callback callback = std::move(timers_.back().callback);
    timers_.pop_back();
    callback();
  }
}

std::optional<Duration> Engine::next_event(std::optional<Duration> limit) {
  const auto consider = [&](std::optional<Duration> time) {
    if (time && (!limit || *time < *limit)) limit = std::max(*time, now_);
  };
  for (EngineModel* model : models_) consider(model->next_event(now_));
  if (!timers_.empty()) consider(timers_.front().time);
  for (EngineModel* model : models_) consider(model->run_ahead(limit));
  return limit;
}

bool Engine::step(std::optional<Duration> limit) {
  const std::optional<Duration> next = next_event(limit);
  const auto awaits = [](const EngineModel* model) { return model->awaits_simgrid(); };
  if (!next && std::none_of(models_.begin(), models_.end(), awaits)) return false;

  const Duration target = std::min(next.value_or(never), horizon_);
  const double wanted_s =
      std::max(0.0, static_cast<double>((target - now_).count()) - lead_ps_) * 1e-12;
  const double elapsed_s = simgrid_kernel::step(wanted_s);
  if (elapsed_s == wanted_s) {
    now_ = target;
    lead_ps_ = 0;
  } else {
    lead_ps_ += elapsed_s * 1e12;
    const Duration whole(std::llround(std::max(0.0, lead_ps_)));
    lead_ps_ -= static_cast<double>(whole.count());
    now_ = std::min(now_ + whole, target);
  }
  if (now_ == horizon_)
    throw InputError(fmt::format(
        "the simulation would take over {} days; shorten it, lower its sizes or raise the rates",
        horizon_ / std::chrono::days(1)));
  for (EngineModel* model : models_) model->advance(now_);
  fire_due_timers();
  return true;
}

}  // namespace fabricscope
