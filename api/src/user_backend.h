#pragma once

#include <fabricscope/probing.h>

#include "model/probing/probe_backend.h"

namespace fabricscope {

/// Shows a user's backend as one of our own, and refuses with InputError what cannot be true.
class UserBackend final : public ProbeBackend {
 public:
  explicit UserBackend(v1::Backend& backend);

  Capabilities capabilities() const override { return {.traces_may_mislead = true}; }
  std::vector<EndpointInfo> endpoints() override { return endpoints_; }
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override;
  std::vector<ProbeResult> run(std::span<const Probe> probes, const BatchTiming& timing) override;
  std::vector<CounterSample> read_counters() override;
  Instant now() const override { return from_epoch_ns(backend_.now_ns()); }
  void wait_until(Instant moment) override { backend_.wait_until_ns(epoch_ns(moment)); }

 private:
  v1::Backend& backend_;
  std::vector<EndpointInfo> endpoints_;
};

}  // namespace fabricscope
