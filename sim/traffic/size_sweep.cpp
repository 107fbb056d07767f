#include "sim/traffic/size_sweep.h"

#include <fmt/core.h>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/text_table.h"

namespace fabricscope {

std::vector<std::uint64_t> swept_sizes(std::uint64_t first, std::uint64_t last,
                                       std::uint32_t factor) {
  if (last < first)
    throw InputError(fmt::format("the sweep ends at {}, below its start of {}; swap the two",
                                 format_size(last), format_size(first)));
  std::vector<std::uint64_t> sizes{first};
  while (sizes.back() <= last / factor) sizes.push_back(sizes.back() * factor);
  return sizes;
}

SweepRow sweep_row(std::uint64_t size_bytes, const TrafficReport& report) {
  return {size_bytes,
          std::string(report.algorithm()),
          report.result.completion,
          report.result.bound,
          report.bandwidths(),
          report.bottleneck(),
          std::string(report.protocol())};
}

void write_sweep(JsonWriter& json, const std::vector<SweepRow>& rows) {
  json.objects(rows, [&](const SweepRow& row) {
    json.field("bytes", row.size_bytes);
    json.field_if_set("algorithm", row.algorithm);
    json.field_if_set("protocol", row.protocol);
    json.field("completion_ns", row.time);
    json.field("bound_ns", row.bound);
    const auto& rates = row.bandwidths;
    json.field("algbw_gbytes_per_s", rates ? std::optional(rates->algorithm) : std::nullopt);
    json.field("busbw_gbytes_per_s", rates ? std::optional(rates->bus) : std::nullopt);
    json.field_if_set("bottleneck", row.bottleneck);
  });
}

std::string sweep_text(const std::vector<SweepRow>& rows, const TrafficReport& last) {
  const auto us_of = [](std::optional<Duration> time) {
    return time ? fmt::format("{:.2f}", to_ns(*time) / 1e3) : "-";
  };
  std::vector<std::vector<std::string>> cells{{"size (B)", "time (us)", "algbw (GB/s)",
                                               "busbw (GB/s)", "bound (us)", "algorithm",
                                               "bottleneck"}};
  for (const SweepRow& row : rows) {
    const auto& rates = row.bandwidths;
    cells.push_back(
        {std::to_string(row.size_bytes), us_of(row.time),
         rates ? fmt::format("{:.2f}", rates->algorithm) : "-",
         rates ? fmt::format("{:.2f}", rates->bus) : "-", us_of(row.bound),
         row.algorithm.empty() ? "-" : std::string(trim(row.algorithm + " " + row.protocol)),
         row.bottleneck});
  }
  const std::string range = last.seed_range();
  return format_table(cells) +
         fmt::format("All times are simulated, with the library {}.\n", last.library()) +
         (range.empty() ? "" : fmt::format("Hash seeds at the last size: {}.\n", range));
}

}  // namespace fabricscope
