#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fabricscope::hw {

using MetricLabels = std::vector<std::pair<std::string, std::string>>;

struct MetricSample {
  MetricLabels labels;
  double value = 0;
};

/// A name that ends in `_total` is a counter, and any other a gauge.
struct Metric {
  std::string name;
  std::string help;
  std::vector<MetricSample> samples;
};

/// As Prometheus scrapes them.
std::string metrics_text(std::span<const Metric> metrics);

}  // namespace fabricscope::hw
