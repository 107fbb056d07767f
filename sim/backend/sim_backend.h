#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/probing/probe_backend.h"
#include "model/routing/path_space.h"
#include "sim/backend/sim_options.h"

namespace fabricscope {

class World;

/// Carries probes through a simulated world of its own. Endpoints are listed in the order of
/// Topology::endpoints(). A process may use several of these, one after the other.
class SimBackend final : public ProbeBackend {
 public:
  explicit SimBackend(const Fabric& fabric, const SimOptions& options = {});
  ~SimBackend() override;

  /// The fabric with the addresses that traces return: the one to give to the analysis.
  const Fabric& fabric() const;

  /// For those who inject faults, run jobs and keep the truth; never for the analysis.
  World& world();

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
