#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "hw/host/machine.h"
#include "tests/support/files.h"

namespace fabricscope::hw {

struct FakePacket {
  IpAddress from;
  IpAddress to;
  SourcePort source_port = 0;
  std::uint8_t traffic_class = 0;
  std::uint8_t service_level = 0;
  std::size_t size_bytes = 0;
  std::uint32_t queue = 0;
};

/// RDMA devices that behave as the drivers' sources say, joined by a network in memory. Host i has
/// the device fake0. Change the public members only between batches.
class FakeRoce {
 public:
  /// Each way, on the NICs' clocks.
  static constexpr std::uint64_t wire_ns = 1600;

  explicit FakeRoce(std::string driver_name) : driver(std::move(driver_name)) {}

  IpAddress address(std::size_t host) const;
  std::shared_ptr<Machine> machine(std::size_t host);
  std::unique_ptr<VerbsPort> open(std::size_t host);
  /// Puts all queue pairs of a host into the error state, which flushes their receives.
  void break_queues(std::size_t host);

  /// As a reset does: all calls on the ports that are open fail, and their descriptors stay
  /// readable.
  void reset(std::size_t host);

  std::string driver;
  PortFacts facts{.mtu_bytes = 4096};
  bool is_v6 = false;
  /// Where the usable GID sits, among a RoCE v1 one, a link-local one and another container's.
  std::uint32_t gid_index = 3;
  std::set<IpAddress> behind_dead_gateway;
  /// The highest service level that a handle may have.
  std::uint8_t top_service_level = 15;
  /// This many of the next receive posts fail.
  std::uint32_t refused_receive_count = 0;
  std::atomic<std::uint64_t> poll_count = 0;
  std::function<bool(const FakePacket&)> drops;
  std::vector<FakePacket> packets;
  std::uint32_t handle_count = 0;
  /// Sends that used a stale GID index, or whose handle died before they completed.
  std::uint32_t misuse_count = 0;
  TempDir sysfs;

 private:
  class Port;

  std::mutex mutex_;
  std::map<IpAddress, Port*> started_;
  std::uint32_t next_queue_ = 17;
  std::uint64_t time_ns_ = 0;
};

}  // namespace fabricscope::hw
