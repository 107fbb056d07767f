#pragma once

#include <functional>
#include <optional>

#include "model/probing/probe_backend.h"

namespace fabricscope {

/// Some endpoints of another backend, in an order that stays while that one's list changes. An
/// endpoint that it no longer lists is down.
class EndpointView final : public ProbeBackend {
 public:
  /// Sees each trace, with the names of its two ends.
  using Tap = std::function<void(const std::string& src, const std::string& dst, const Trace&)>;

  EndpointView(ProbeBackend& inner, std::vector<EndpointInfo> chosen, Tap tap);
  /// Finds the endpoints anew in the other backend's list.
  void refresh();

  Capabilities capabilities() const override { return inner_.capabilities(); }
  std::vector<EndpointInfo> endpoints() override;
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override;
  std::vector<ProbeResult> run(std::span<const Probe> probes, const BatchTiming& timing) override;
  std::vector<CounterSample> read_counters() override;
  Instant now() const override { return inner_.now(); }
  void wait_until(Instant moment) override { inner_.wait_until(moment); }

 private:
  template <typename Request, typename Send>
  auto pass_on(std::span<const Request> requests, const Send& send);

  ProbeBackend& inner_;
  std::vector<EndpointInfo> chosen_;
  Tap tap_;
  /// Each one's place in the other backend's list, and the reverse.
  std::vector<std::optional<std::uint32_t>> inner_places_;
  std::vector<std::optional<std::uint32_t>> own_places_;
};

}  // namespace fabricscope
