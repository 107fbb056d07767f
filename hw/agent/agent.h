#pragma once

#include <cstdint>
#include <memory>

#include "hw/host/machine.h"

namespace fabricscope::rpc {
class Request;
class Response;
}  // namespace fabricscope::rpc

namespace fabricscope::hw {

inline constexpr std::uint32_t default_max_packets_per_second = 100'000;

/// Serves a controller's requests on one host. It keeps nothing from one batch to the next but its
/// open NICs, so any number of controllers may come and go.
class Agent {
 public:
  /// The cap holds for each NIC's requests within a batch, and for all replies together.
  explicit Agent(std::shared_ptr<const Machine> machine,
                 std::uint32_t max_packets_per_second = default_max_packets_per_second);
  ~Agent();
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  /// Safe from any thread. A failure becomes the response's error.
  rpc::Response serve(const rpc::Request& request);
  /// Ends the batches under way with an error.
  void stop();

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace fabricscope::hw
