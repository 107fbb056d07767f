#include "analysis/diagnosis/solver/evidence.h"

#include <algorithm>
#include <numeric>

namespace fabricscope::diagnosing {

float struck_share(const Crossing& crossing, std::uint32_t trials) {
  // A burst lasts for a packet or a few, each of which must take this very site.
  constexpr float packets_per_burst = 2;
  return trials == 1 ? 1 : std::min(1.0F, packets_per_burst * crossing.chance);
}

Evidence::Evidence(std::uint32_t site_count, std::uint32_t window_rounds)
    : site_count_(site_count),
      window_(window_rounds),
      exposures_(std::size_t{site_count} * window_rounds),
      link_trials_(window_rounds) {}

void Evidence::begin_round(Tick tick) {
  now_ = tick;
  if (tick < window_) return;
  std::ranges::fill(std::span(exposures_).subspan(tick % window_ * site_count_, site_count_),
                    Exposure());
  link_trials_[tick % window_] = 0;
  hits_.erase(hits_.begin(), std::ranges::lower_bound(hits_, oldest(), {}, &Hit::tick));
}

void Evidence::expose(std::span<const Crossing> crossings, std::uint32_t trials, double link_count,
                      Tick tick, float sign) {
  const std::uint32_t slot = tick % window_;
  for (const Crossing& crossing : crossings) {
    Exposure& exposure = exposures_[slot * site_count_ + crossing.site];
    // Rounding must leave no negative rest.
    exposure.trials =
        std::max(0.0F, exposure.trials + sign * static_cast<float>(trials) * crossing.count);
    exposure.trains = std::max(0.0F, exposure.trains + sign * struck_share(crossing, trials));
  }
  link_trials_[slot] += double{sign} * trials * link_count;
}

void Evidence::add_clean(std::span<const Crossing> crossings, std::uint32_t trials,
                         double link_count) {
  expose(crossings, trials, link_count, now_, 1);
}

bool Evidence::discard(const std::function<bool(const Hit&)>& is_void) {
  return std::erase_if(hits_, [&](const Hit& hit) {
           if (!is_void(hit)) return false;
           expose(hit.crossings, hit.trials, hit.link_count, hit.tick, -1);
           return true;
         }) > 0;
}

void Evidence::add(std::span<const Crossing> crossings, Hit hit) {
  add_clean(crossings, hit.trials, hit.link_count);
  hit.tick = now_;
  hit.crossings.assign(crossings.begin(), crossings.end());
  hits_.push_back(std::move(hit));
}

Exposure Evidence::exposure(SiteId site, Tick first, Tick last) const {
  Exposure sum;
  for (Tick tick = first; tick <= last; ++tick) {
    sum.trials += exposure(site, tick).trials;
    sum.trains += exposure(site, tick).trains;
  }
  return sum;
}

double Evidence::link_trials() const {
  return std::accumulate(link_trials_.begin(), link_trials_.end(), 0.0);
}

}  // namespace fabricscope::diagnosing
