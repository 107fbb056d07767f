#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fabricscope::hw {

struct MetricSample {
  std::vector<std::pair<std::string, std::string>> labels;
  double value = 0;
};

/// A name that ends in `_total` is a counter, and any other a gauge.
struct Metric {
  std::string name;
  std::string help;
  std::vector<MetricSample> samples;
};

/// Serves the latest metrics to Prometheus at /metrics.
class MetricsServer {
 public:
  /// Listens on ADDRESS:PORT, or on loopback for a bare port. Throws InputError where it cannot.
  explicit MetricsServer(const std::string& listen);
  ~MetricsServer();
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

  int port() const;
  /// Replaces all series at once.
  void publish(const std::vector<Metric>& metrics);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fabricscope::hw
