#pragma once

#include <set>

#include "model/probing/probe_backend.h"

namespace fabricscope {

/// Another backend, less the steering that has proved to be none.
class WaryBackend final : public ProbeBackend {
 public:
  explicit WaryBackend(ProbeBackend& inner) : inner_(inner) {}

  void distrust(const std::set<std::uint32_t>& endpoints) {
    distrusted_.insert(endpoints.begin(), endpoints.end());
  }
  void distrust_all() { distrusts_all_ = true; }

  Capabilities capabilities() const override {
    Capabilities capabilities = inner_.capabilities();
    capabilities.can_steer = capabilities.can_steer && !distrusts_all_;
    return capabilities;
  }
  std::vector<EndpointInfo> endpoints() override {
    std::vector<EndpointInfo> endpoints = inner_.endpoints();
    for (const std::uint32_t index : distrusted_)
      for (Interface& interface : endpoints[index].interfaces) interface.can_steer = false;
    return endpoints;
  }
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override {
    return inner_.trace(requests);
  }
  std::vector<ProbeResult> run(std::span<const Probe> probes, const BatchTiming& timing) override {
    return inner_.run(probes, timing);
  }
  std::vector<CounterSample> read_counters() override { return inner_.read_counters(); }
  Instant now() const override { return inner_.now(); }
  void wait_until(Instant moment) override { inner_.wait_until(moment); }

 private:
  ProbeBackend& inner_;
  std::set<std::uint32_t> distrusted_;
  bool distrusts_all_ = false;
};

}  // namespace fabricscope
