#include "model/basics/random.h"

#include <cmath>
#include <random>

namespace fabricscope {
namespace {

/// Lends a Random to the standard distributions.
struct BitSource {
  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }
  result_type operator()() { return random.next(); }
  Random& random;
};

}  // namespace

double Random::log_uniform(double low, double high) {
  return low * std::pow(high / low, uniform());
}

double Random::normal(double mean, double deviation) {
  BitSource bits{*this};
  return mean + deviation * std::normal_distribution<double>()(bits);
}

std::uint32_t Random::rare_count(std::uint32_t trial_count, double probability, double lot) {
  double mass = std::exp(trial_count * std::log1p(-probability));
  std::uint32_t count = 0;
  for (; count < trial_count && mass > 0 && lot >= mass; ++count) {
    lot -= mass;
    mass *= (trial_count - count) / (count + 1.0) * probability / (1 - probability);
  }
  return count;
}

std::uint32_t Random::frequent_count(std::uint32_t trial_count, double probability) {
  if (probability >= 1) return trial_count;
  BitSource bits{*this};
  return std::binomial_distribution<std::uint32_t>(trial_count, probability)(bits);
}

}  // namespace fabricscope
