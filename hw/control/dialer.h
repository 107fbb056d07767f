#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hw/control/protocol.h"
#include "hw/control/tls_identity.h"

namespace fabricscope::hw {

struct AgentCall {
  /// HOST:PORT.
  std::string target;
  Envelope envelope;
  rpc::Answers answers;
  /// Empty where the agent answered.
  std::string error;
};

/// Makes calls to agents. Safe from any thread.
class Dialer {
 public:
  virtual ~Dialer() = default;
  /// Makes all calls at once, and returns when each has ended or reached its envelope's deadline.
  virtual void call(std::vector<AgentCall>& calls) = 0;
  /// Fails the calls under way as soon as it can, and all later ones.
  virtual void cancel() {}
};

/// Over gRPC, with mutual TLS unless there is no identity.
std::unique_ptr<Dialer> make_grpc_dialer(const std::optional<TlsIdentity>& identity);

}  // namespace fabricscope::hw
