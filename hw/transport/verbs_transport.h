#pragma once

#include "hw/transport/verbs_port.h"

namespace fabricscope::hw {

struct VerbsSettings {
  IpAddress address;
  Steering steering = Steering::flow_label;
  std::uint32_t max_payload_bytes = 1024;
  /// The source ports to offer under Steering::queue_pool.
  std::uint32_t pool_size = 64;
  /// The interface of the GID to use, and the cables below it.
  std::string netdev;
  std::uint32_t cable_count = 1;
};

/// UD datagrams over RoCE v2, from the GID that has the given address.
std::unique_ptr<Transport> open_verbs_transport(std::unique_ptr<VerbsPort> port,
                                                const VerbsSettings& settings);

/// The memory that one such transport locks for its buffers.
std::size_t verbs_buffer_bytes(std::uint32_t max_payload_bytes);

/// By the name of the kernel driver.
Steering steering_of_driver(std::string_view driver);

/// The label from which mlx5, hns and erdma derive this port. Never 0, which means a random port.
constexpr std::uint32_t flow_label_for(SourcePort port) {
  return (port & 0x3fff) == 0 ? 0x4001 : port & 0x3fff;
}

/// The source port that Soft-RoCE gives a queue pair.
constexpr SourcePort rxe_source_port(std::uint32_t queue) {
  return static_cast<SourcePort>(0xc000 + (queue * 0x61c88647U >> 18));
}

}  // namespace fabricscope::hw
