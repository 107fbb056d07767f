#include "analysis/diagnosis/detector/hiccups.h"

#include <algorithm>
#include <cmath>

namespace fabricscope::diagnosing {
namespace {

std::size_t size_class(double ns) {
  return static_cast<std::size_t>(std::clamp(std::log2(std::max(ns, 1.0)), 0.0, 31.0));
}

}  // namespace

void Hiccups::begin_round(std::size_t probe_count, std::size_t endpoint_count) {
  weight_ *= 1 + 1 / tuning_.hiccup_memory_rounds;
  if (weight_ > 1e6) {
    for (double& count : all_) count /= weight_;
    for (auto& [node, sizes] : endpoints_)
      for (double& count : sizes) count /= weight_;
    all_rounds_ /= weight_;
    endpoint_rounds_ /= weight_;
    weight_ = 1;
  }
  probe_count_ = static_cast<double>(probe_count);
  all_rounds_ += weight_ * probe_count_;
  endpoint_rounds_ += weight_ * 2 * probe_count_ / static_cast<double>(endpoint_count);
}

void Hiccups::add(NodeId src, NodeId dst, double excess_ns, std::uint32_t round_count,
                  bool has_lasted) {
  const std::size_t size = size_class(excess_ns);
  if (!has_lasted) all_[size] += weight_ * round_count;
  if (has_lasted && round_count > tuning_.longest_own_hiccup_rounds) return;
  for (const NodeId end : {src, dst}) endpoints_[end][size] += weight_ * round_count;
}

/// Stalls come in all sizes, and say nothing of a host's small swings.
double Hiccups::count_like(const Sizes& sizes, double excess_ns) const {
  const std::size_t last =
      excess_ns > tuning_.host_stall_ns ? sizes.size() - 1 : size_class(4 * excess_ns);
  double count = 0;
  for (std::size_t size = size_class(0.75 * excess_ns); size <= last; ++size) count += sizes[size];
  return count;
}

std::uint32_t Hiccups::rounds_needed(NodeId src, NodeId dst, double excess_ns) const {
  const auto rounds_at = [&](double rate, double probe_count) {
    if (rate <= 0) return 0.0;
    return std::log(tuning_.hiccup_chance / probe_count) /
           std::log(std::min(rate, tuning_.highest_hiccup_rate));
  };
  double count = rounds_at(count_like(all_, excess_ns) / all_rounds_, probe_count_);
  for (const NodeId end : {src, dst})
    if (const auto own = endpoints_.find(end); own != endpoints_.end())
      count = std::max(count, rounds_at(count_like(own->second, excess_ns) / endpoint_rounds_, 1));
  return static_cast<std::uint32_t>(std::ceil(count));
}

}  // namespace fabricscope::diagnosing
