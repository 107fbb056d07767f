#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace fabricscope {

/// Scrambles 64 bits (the SplitMix64 finaliser).
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Hashes a pair; also derives the seed of an independent stream from a seed and a stream number.
constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  return mix(mix(seed + 0x9e3779b97f4a7c15) ^ value);
}

/// A seeded generator that is cheap enough to make one per probe.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed)) {}

  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }
  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// In [0, bound), for a positive bound.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  bool chance(double probability) { return uniform() < probability; }
  double log_uniform(double low, double high);
  double exponential(double mean) { return -mean * std::log(1 - uniform()); }
  double normal(double mean, double deviation);
  std::uint32_t binomial(std::uint32_t trial_count, double probability) {
    if (probability <= 0 || trial_count == 0) return 0;
    // Rare events are found by inversion, which nearly always ends at its first comparison.
    const double mean = trial_count * probability;
    if (mean >= 1) return frequent_count(trial_count, probability);
    const double lot = uniform();
    return lot < 1 - mean ? 0 : rare_count(trial_count, probability, lot);
  }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (auto count = items.size(); count > 1; --count)
      std::swap(items[count - 1], items[below(count)]);
  }

 private:
  std::uint32_t frequent_count(std::uint32_t trial_count, double probability);
  static std::uint32_t rare_count(std::uint32_t trial_count, double probability, double lot);

  std::uint64_t state_;
};

}  // namespace fabricscope
