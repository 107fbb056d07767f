#include "hw/metrics/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

namespace fabricscope::hw {

std::string metrics_text(std::span<const Metric> metrics) {
  using prometheus::MetricType;
  std::vector<prometheus::MetricFamily> families;
  for (const Metric& metric : metrics) {
    if (metric.samples.empty()) continue;
    const auto type = metric.name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    families.push_back({metric.name, metric.help, type});
    for (const MetricSample& sample : metric.samples) {
      prometheus::ClientMetric& series = families.back().metric.emplace_back();
      for (const auto& [name, value] : sample.labels) series.label.push_back({name, value});
      series.counter.value = series.gauge.value = sample.value;
    }
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace fabricscope::hw
