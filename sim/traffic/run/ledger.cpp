#include "sim/traffic/run/ledger.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/basics/quantile.h"

namespace fabricscope::traffic {

void DurationHistogram::add(Duration duration, std::uint64_t count) {
  // A double's exponent and first ten bits of mantissa order it on a logarithmic scale.
  const auto bits_of = [](double value) { return std::bit_cast<std::uint64_t>(value) >> 42; };
  const std::size_t index = bits_of(static_cast<double>(duration.count() + 1)) - bits_of(1);
  if (index >= bins_.size()) bins_.resize(index + 1);
  bins_[index].count += count;
  bins_[index].longest = std::max(bins_[index].longest, duration);
  count_ += count;
}

void DurationHistogram::add(const DurationHistogram& other, std::uint64_t count) {
  for (const Bin& bin : other.bins_)
    if (bin.count > 0) add(bin.longest, bin.count * count);
}

std::optional<Duration> DurationHistogram::percentile(double fraction) const {
  const std::uint64_t wanted = nearest_rank(count_, fraction);
  std::uint64_t seen = 0;
  for (const Bin& bin : bins_)
    if ((seen += bin.count) >= wanted) return bin.longest;
  return std::nullopt;
}

}  // namespace fabricscope::traffic
