#include "sim/world/transport.h"

namespace fabricscope {

std::optional<Transport> transport_preset(std::string_view name) {
  Transport transport{.name = std::string(name)};
  if (name == "roce-pfc") {
    transport.dcqcn.reset();
  } else if (name == "lossy") {
    transport.has_pfc = false;
    transport.recovery = Recovery::selective;
    transport.early_timeout = std::chrono::milliseconds(1);
  } else if (name == "c2c") {
    transport.port_buffer_bytes = 128 << 10;
    transport.pause_response = {};
    transport.ecn.reset();
    transport.dcqcn.reset();
    transport.recovery = Recovery::selective;
    transport.window_bytes = 16 << 20;
    transport.early_timeout = std::chrono::milliseconds(10);
  } else if (name != "roce") {
    return std::nullopt;
  }
  return transport;
}

Transport usual_transport(const Topology& topology) {
  return transport_preset(topology.data().routing.kind == "cle" ? "c2c" : "roce").value();
}

}  // namespace fabricscope
