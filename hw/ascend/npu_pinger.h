#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "hw/ascend/rping_abi.h"
#include "hw/host/devices.h"

namespace fabricscope::hw {

/// Packets of one size to one peer, and what became of them.
struct NpuTrain {
  PeerSpec peer;
  std::uint32_t payload_bytes = 0;
  std::uint32_t packet_count = 0;

  /// 0 where the peer could not be connected to, which says nothing of the train's path.
  std::uint32_t sent_count = 0;
  std::uint32_t received_count = 0;
  /// Less the peer's turnaround.
  std::vector<double> times_ns;
};

struct NpuPace {
  std::chrono::milliseconds interval{1};
  std::chrono::milliseconds timeout{1};
  /// What all the connections that fail may take together.
  std::chrono::milliseconds setup{};
};

/// One NPU's end of HccnRping. It answers other NPUs for as long as it lives. Throws RunError.
class NpuPinger {
 public:
  /// `folder` holds CANN's libraries. Empty: wherever the loader finds them. The marking of
  /// `replies` holds for good.
  NpuPinger(const std::string& folder, const Device& device, const PeerSpec& replies);
  ~NpuPinger();
  NpuPinger(const NpuPinger&) = delete;
  NpuPinger& operator=(const NpuPinger&) = delete;

  /// Trains to different peers go together, and those to one peer in turn. Safe from any thread.
  void ping(std::span<NpuTrain> trains, const NpuPace& pace, const std::atomic<bool>& is_stopping);

 private:
  struct Library;
  class Wave;

  void enter() const;

  std::unique_ptr<const Library> library_;
  std::int32_t logical_id_ = 0;
  std::string address_;
  rping::Context context_ = nullptr;
  std::mutex mutex_;
};

}  // namespace fabricscope::hw
