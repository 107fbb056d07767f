#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "hw/host/counters.h"
#include "hw/net/tracer.h"

namespace fabricscope::hw {

/// The hops in the output of a traceroute, without the destination.
Hops parse_traceroute(std::string_view output, const IpAddress& destination);

/// The Ascend driver's program for the NPUs' ports. An NPU's id is its Device::number.
class HccnTool {
 public:
  /// What a trace may take, with a second for each silent hop.
  static std::chrono::milliseconds trace_time(std::uint32_t max_hops) {
    return std::chrono::seconds(max_hops + 2);
  }

  explicit HccnTool(std::string path) : path_(std::move(path)) {}

  /// Those that have an address. Throws RunError where the program is missing.
  std::vector<Device> npus() const;
  RawCounters counters(const Device& npu) const;
  /// Throws RunError.
  std::string lldp(const Device& npu) const;
  /// Nothing where the program failed.
  std::optional<Hops> trace(const Device& npu, const PeerSpec& flow, std::uint32_t max_hops) const;

 private:
  /// Nothing where it fails.
  std::optional<std::string> ask(std::vector<std::string> arguments,
                                 std::chrono::milliseconds timeout = std::chrono::seconds(3)) const;
  void read_950_counters(const std::string& id, RawCounters& counters) const;

  std::string path_;
};

}  // namespace fabricscope::hw
