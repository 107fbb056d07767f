#include "hw/metrics/metrics_server.h"

#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <mutex>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

class MetricSnapshot : public prometheus::Collectable {
 public:
  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::scoped_lock lock(mutex_);
    return families_;
  }

  void replace(std::vector<prometheus::MetricFamily> families) {
    const std::scoped_lock lock(mutex_);
    families_.swap(families);
  }

 private:
  mutable std::mutex mutex_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace

struct MetricsServer::Parts {
  explicit Parts(const std::string& listen) : exposer(listen) {
    exposer.RegisterCollectable(snapshot);
  }

  std::shared_ptr<MetricSnapshot> snapshot = std::make_shared<MetricSnapshot>();
  prometheus::Exposer exposer;
};

MetricsServer::MetricsServer(const std::string& listen) {
  try {
    parts_ = std::make_unique<Parts>(parse_integer(listen) ? "127.0.0.1:" + listen : listen);
  } catch (const std::exception&) {
    throw InputError("cannot serve metrics on " + quote(listen) +
                     "; give a free PORT, or ADDRESS:PORT with an address of this host");
  }
}

MetricsServer::~MetricsServer() = default;

int MetricsServer::port() const { return parts_->exposer.GetListeningPorts().at(0); }

void MetricsServer::publish(const std::vector<Metric>& metrics) {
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
  parts_->snapshot->replace(std::move(families));
}

}  // namespace fabricscope::hw
