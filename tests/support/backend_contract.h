#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "model/probing/probe_backend.h"

namespace fabricscope {

/// A backend to hold to the contract of model/probing/probe_backend.h. Instantiate the suite with
///
///     INSTANTIATE_TEST_SUITE_P(Udp, BackendContract, testing::Values(subject),
///                              testing::PrintToStringParamName());
struct ContractSubject {
  /// Letters, digits and underscores.
  std::string name;
  /// Makes a backend on a healthy fabric where the first and the last endpoint can reach each other
  /// through their first interfaces. Null skips the tests, with `absence` as the reason.
  std::function<std::shared_ptr<ProbeBackend>()> make;
  std::string absence;
  Duration timeout = std::chrono::milliseconds(500);
  /// Stops the agent of the last endpoint, and not that of the first. May be empty.
  std::function<void(ProbeBackend&)> stop_last_agent;
};

/// Defined beside the tests, so that instantiating the suite links them in from their library.
std::ostream& operator<<(std::ostream& out, const ContractSubject& subject);

class BackendContract : public testing::TestWithParam<ContractSubject> {
 protected:
  void SetUp() override;

  ProbeBackend& backend() { return *backend_; }
  InterfaceRef first() const;
  InterfaceRef last() const;
  /// One of the ports that an interface says it can use.
  SourcePort port(const InterfaceRef& interface, std::size_t number = 0) const;
  Probe probe(const InterfaceRef& src, const InterfaceRef& dst, std::uint32_t packet_count) const;
  std::vector<ProbeResult> run(const std::vector<Probe>& probes);

 private:
  std::shared_ptr<ProbeBackend> backend_;
  std::vector<EndpointInfo> endpoints_;
};

}  // namespace fabricscope
