#pragma once

#include "hw/transport/transport.h"

namespace fabricscope::hw {

struct GidEntry {
  std::uint32_t index = 0;
  IpAddress address;
  bool is_roce_v2 = false;
  std::string netdev;
};

enum class LinkLayer { ethernet, infiniband, other };

struct PortFacts {
  LinkLayer link_layer = LinkLayer::ethernet;
  bool is_active = true;
  std::uint32_t mtu_bytes = 1024;
  NicClock clock;
};

struct HandleSpec {
  IpAddress peer;
  std::uint32_t gid_index = 0;
  std::uint32_t flow_label = 0;
  std::uint8_t traffic_class = 0;
  std::uint8_t service_level = 0;
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 trips over the generated comparison
  friend auto operator<=>(const HandleSpec&, const HandleSpec&) = default;
};

class AddressHandle {
 public:
  virtual ~AddressHandle() = default;
};

struct Completion {
  std::uint64_t work_id = 0;
  std::uint32_t queue = 0;
  bool succeeded = true;
  /// Of a receive, with the 40 bytes of GRH.
  std::uint32_t size_bytes = 0;
  std::uint64_t nic_ticks = 0;
};

/// One port of an RDMA device: the few libibverbs calls that probing needs, with no policy, so that
/// a fake can stand in. Set-up calls throw std::system_error.
class VerbsPort {
 public:
  virtual ~VerbsPort() = default;

  virtual PortFacts facts() = 0;
  virtual std::vector<GidEntry> gids() = 0;

  /// Makes the completion queue, and returns registered memory. Call it once, before all below.
  virtual std::span<std::uint8_t> start(std::size_t buffer_bytes, std::uint32_t depth) = 0;
  /// Returns the number of a new UD queue pair that is ready to send.
  virtual std::uint32_t create_queue(std::uint32_t send_depth, std::uint32_t receive_depth) = 0;
  /// Makes a queue pair ready again after an error. True if that dropped its posted work.
  virtual bool recover(std::uint32_t queue) = 0;
  /// Null where the next hop does not answer, which takes a second to find out. Throws where the
  /// cause lies in this host.
  virtual std::shared_ptr<AddressHandle> create_handle(const HandleSpec& spec) = 0;

  virtual bool post_receive(std::uint32_t queue, std::uint64_t work_id,
                            std::span<std::uint8_t> buffer) = 0;
  virtual bool post_send(std::uint32_t queue, std::uint64_t work_id,
                         std::span<const std::uint8_t> payload, const AddressHandle& handle,
                         std::uint32_t peer_queue) = 0;
  /// Readable once there is a completion that `poll` has not returned.
  virtual int descriptor() const = 0;
  /// Appends all completions. False once the device is gone.
  virtual bool poll(std::vector<Completion>& completions) = 0;
  /// False after a reset, or while the device is being removed. Safe from any thread.
  virtual bool is_present() const = 0;
};

struct VerbsPortName {
  std::string device;
  std::uint8_t port = 1;
};

/// The ports of this host's RDMA devices. Throws RunError where it has no libibverbs.
std::vector<VerbsPortName> list_verbs_ports();
std::unique_ptr<VerbsPort> open_verbs_port(const VerbsPortName& name);

}  // namespace fabricscope::hw
