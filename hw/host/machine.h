#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hw/ascend/hccn_tool.h"
#include "hw/host/counters.h"
#include "hw/host/devices.h"
#include "hw/host/sysfs.h"
#include "hw/net/tracer.h"

namespace fabricscope::hw {

inline constexpr std::uint16_t default_udp_port = 4792;

struct MachineOptions {
  /// The only devices to use, as choose_devices selects them. Empty: all.
  std::vector<std::string> devices;
  std::uint16_t udp_port = default_udp_port;
  std::uint32_t max_payload_bytes = 1024;
  std::uint32_t pool_size = 64;
  std::string hccn_tool = "/usr/local/Ascend/driver/tools/hccn_tool";
  /// Of CANN's libraries. Empty: wherever the loader finds them.
  std::string cann_folder;
  /// What hccn_tool's manual asks for between two traces.
  std::uint32_t npu_trace_pause_ms = 3000;
  Sysfs sysfs;
  Sysfs sysctl = Sysfs::settings();
  std::function<std::vector<Device>()> list_interfaces = list_network_devices;
  std::function<std::vector<VerbsPortName>()> list_ports = list_verbs_ports;
  std::function<std::unique_ptr<VerbsPort>(const VerbsPortName&)> open_port = open_verbs_port;
};

/// What an agent uses of the machine that it runs on. Safe from any thread.
class Machine {
 public:
  explicit Machine(MachineOptions options) : options_(std::move(options)) {}
  virtual ~Machine() = default;

  const MachineOptions& options() const { return options_; }
  HccnTool hccn_tool() const { return HccnTool(options_.hccn_tool); }

  /// Under the udp transport, a loopback address among the selectors is a device of its own, so
  /// that a cluster can be tried on one machine.
  virtual DeviceChoice choose(TransportKind kind, std::span<const std::string> selectors) const;
  /// Takes no NPU. Throws with the reason why the device cannot carry probes.
  virtual std::unique_ptr<Transport> open(TransportKind kind, const Device& device) const;
  virtual RawCounters counters(const Device& device) const {
    return read_raw_counters(device, options_.sysfs);
  }
  virtual std::vector<std::optional<Hops>> trace(std::span<const UdpFlow> flows,
                                                 const TraceSettings& settings) const {
    return trace_flows(flows, settings);
  }

 private:
  std::vector<Device> rdma_devices() const;
  std::vector<Device> devices_of(TransportKind kind) const;

  MachineOptions options_;
};

}  // namespace fabricscope::hw
