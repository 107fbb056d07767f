#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/probing/probe_backend.h"
#include "model/routing/path_space.h"
#include "sim/backend/sim_options.h"
#include "sim/faults/fault.h"

namespace fabricscope {

struct BackgroundTraffic;

/// Carries probes over a simulated fabric, on SimGrid's clock. Endpoints are listed in the order of
/// Topology::endpoints(). A process may use several of these, one after the other.
class SimBackend final : public ProbeBackend {
 public:
  explicit SimBackend(const Fabric& fabric, const SimOptions& options = {});
  ~SimBackend() override;

  /// The fabric with the addresses that traces return: the one to give to the analysis.
  const Fabric& fabric() const;

  /// False for congestion on a link that the fault's flows cannot overload.
  bool can_inject(const Fault& fault) const;
  /// Schedules faults that can be injected, with round 0 starting now.
  void inject(std::span<const Fault> faults);
  /// Runs traffic beside the probes, with its round 0 starting now.
  void start_traffic(const BackgroundTraffic& traffic);

  /// The links on which traffic has held a standing queue or a pause so far, ascending. This is
  /// part of the truth, and not for the analysis.
  std::vector<LinkId> congested_links() const;
  /// For each link, the largest share of either direction that traffic has used. Empty where there
  /// has been no traffic.
  const std::vector<double>& peak_utilisations() const;

  Capabilities capabilities() const override;
  std::vector<EndpointInfo> endpoints() override;
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override;
  std::vector<ProbeResult> run(std::span<const Probe> probes, const BatchTiming& timing) override;
  /// A port without a name, on an endpoint with several, goes by the name of its link.
  std::vector<CounterSample> read_counters() override;
  Instant now() const override;
  void wait_until(Instant moment) override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fabricscope
