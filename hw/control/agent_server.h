#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "hw/agent/agent.h"
#include "hw/control/tls_identity.h"

namespace fabricscope::hw {

inline constexpr std::uint16_t default_agent_port = 7791;

struct ServerOptions {
  /// HOST:PORT. Port 0 takes any free port.
  std::string listen;
  /// Without one, anybody may call.
  std::optional<TlsIdentity> identity;
  /// Whether requests for other agents are passed on.
  bool is_relay = false;
};

/// Offers an agent over gRPC until it is destroyed, which also stops the agent.
class AgentServer {
 public:
  /// Throws RunError where it cannot listen. The agent must outlive the server.
  AgentServer(Agent& agent, const ServerOptions& options);
  ~AgentServer();
  AgentServer(const AgentServer&) = delete;
  AgentServer& operator=(const AgentServer&) = delete;

  std::uint16_t port() const;

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace fabricscope::hw
