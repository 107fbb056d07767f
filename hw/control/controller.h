#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hw/cluster/cluster.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::hw {

class Dialer;

/// A batch under way cannot notice a hung agent, so a longer spread is cut to
/// a window of this length.
inline constexpr std::chrono::seconds longest_spread{5};

/// When that window opens: at a seeded place within the spread, so that rounds meet different
/// phases of a slow job.
Duration window_delay(const BatchTiming& timing);

/// Probes a real cluster through its agents. Each NIC is an endpoint named HOST/DEVICE, with one
/// interface in plane 0. Once a StopSignal has noted a signal, it neither waits nor spreads.
class Controller : public ProbeBackend {
 public:
  /// Contacts all agents, and goes on without those that are silent. `remembered` endpoints, from
  /// an earlier run, are listed all the same and join when their agents do. Throws RunError where
  /// no agent offers a NIC. Without a dialer it uses gRPC.
  explicit Controller(Cluster cluster, std::span<const EndpointInfo> remembered = {},
                      std::shared_ptr<Dialer> dialer = nullptr, bool heeds_stop = false);
  ~Controller() override;

  Capabilities capabilities() const override;
  std::vector<EndpointInfo> endpoints() override;
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override;
  std::vector<ProbeResult> run(std::span<const Probe> probes, const BatchTiming& timing) override;
  std::vector<CounterSample> read_counters() override;
  Instant now() const override;
  void wait_until(Instant moment) override;

  /// For each host of the cluster, whether its agent answered when last asked.
  std::vector<bool> agents_up() const;
  /// For each, why it may have NICs that are not among the endpoints. Empty where it has none.
  std::vector<std::string> lacks() const;
  const Cluster& cluster() const;
  /// From now on a StopSignal ends a call at once, which throws Stopped. The controller is of no
  /// use after that.
  void heed_stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fabricscope::hw
