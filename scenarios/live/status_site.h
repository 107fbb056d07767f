#pragma once

#include <mutex>

#include "analysis/report/live_report.h"
#include "hw/metrics/http_server.h"
#include "hw/metrics/metrics.h"
#include "scenarios/watch/recent_rounds.h"

namespace fabricscope {

/// What a monitor serves: its metrics, its report, and the wiring and diagnosis as files. Each is
/// made only when it is asked for.
class StatusSite {
 public:
  struct Status {
    RecentRounds rounds;
    Diagnosis diagnosis;
    /// The open ones. The diagnosis also lists suspects.
    std::vector<Finding> incidents;
    std::vector<hw::Metric> metrics;
    std::string run_json;
    Duration round_interval{};
  };

  /// As HttpServer.
  explicit StatusSite(const std::string& listen);
  /// After each round.
  void publish(Status status);

 private:
  struct Published {
    Status status;
    std::uint64_t edition = 0;
    std::chrono::steady_clock::time_point time;

    LiveState state() const;
  };

  std::shared_ptr<const Published> latest();
  std::string report(const Published& published);
  std::string wiring(const Published& published);
  std::vector<hw::HttpPage> pages();

  std::mutex mutex_;
  std::shared_ptr<const Published> published_;
  /// However many readers there are, a report is made once a round at most.
  std::mutex report_mutex_;
  std::optional<std::uint32_t> report_round_;
  std::string report_;
  /// Every `check` asks for the wiring.
  std::mutex wiring_mutex_;
  std::shared_ptr<const Topology> wiring_topology_;
  std::string wiring_;
  hw::HttpServer server_;
};

}  // namespace fabricscope
