#pragma once

#include <memory>

#include "hw/control/controller.h"
#include "hw/host/stop_signal.h"
#include "hw/metrics/switch_counters.h"

namespace fabricscope {

/// A cluster as a monitor sees it: the agents of a cluster file that may change, and the switches'
/// counters beside theirs.
class ClusterLink final : public ProbeBackend {
 public:
  /// Reads the file, and contacts nobody yet.
  ClusterLink(std::string file, std::string backend);

  const hw::Cluster& cluster() const { return controller_ ? controller_->cluster() : first_; }
  hw::Controller& controller() { return *controller_; }
  const hw::SwitchCounters* switch_counters() const { return switches_.get(); }
  void add_switch_counters(const std::string& url, hw::SwitchQueries queries);

  /// The endpoints of `known` are listed even while their agents are silent. It may be null.
  void connect(const std::shared_ptr<const Topology>& known);
  /// The wiring whose switches' ports are wanted.
  void set_topology(std::shared_ptr<const Topology> topology) { topology_ = std::move(topology); }
  /// Connects anew if the file has changed or `is_asked`, and returns whether it did. The list of
  /// endpoints is then another one. A file that cannot be used changes nothing, and leaves a note.
  bool reload(bool is_asked);
  std::vector<Note> notes() const;

  Capabilities capabilities() const override { return controller_->capabilities(); }
  std::vector<EndpointInfo> endpoints() override { return controller_->endpoints(); }
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override {
    return controller_->trace(requests);
  }
  std::vector<ProbeResult> run(std::span<const Probe> probes, const BatchTiming& timing) override {
    return controller_->run(probes, timing);
  }
  std::vector<CounterSample> read_counters() override;
  Instant now() const override { return controller_->now(); }
  void wait_until(Instant moment) override { controller_->wait_until(moment); }

 private:
  std::string file_;
  std::string backend_;
  /// The file's time and size when it was last read.
  std::string stamp_;
  hw::Cluster first_;
  std::string reload_failure_;
  Instant next_try_{};
  std::unique_ptr<hw::Controller> controller_;
  std::unique_ptr<hw::SwitchCounters> switches_;
  std::shared_ptr<const Topology> topology_;
};

}  // namespace fabricscope
