#pragma once

#include <string>
#include <vector>

#include "sim/traffic/result_text.h"

namespace fabricscope {

/// One size of a pattern, as a row of nccl-tests.
struct SweepRow {
  std::uint64_t size_bytes = 0;
  std::string algorithm;
  std::optional<Duration> time;
  std::optional<Duration> bound;
  std::optional<Bandwidths> bandwidths;
  std::string bottleneck;
  std::string protocol;
};

/// From `first` by a factor, up to `last`. Throws InputError where `last` is the smaller.
std::vector<std::uint64_t> swept_sizes(std::uint64_t first, std::uint64_t last,
                                       std::uint32_t factor);

SweepRow sweep_row(std::uint64_t size_bytes, const TrafficReport& report);
void write_sweep(JsonWriter& json, const std::vector<SweepRow>& rows);
/// `last` is the report of the last row.
std::string sweep_text(const std::vector<SweepRow>& rows, const TrafficReport& last);

}  // namespace fabricscope
