#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "hw/host/devices.h"
#include "hw/host/sysfs.h"
#include "model/probing/probe.h"

namespace fabricscope::hw {

/// Readings by `SOURCE/NAME`, where NAME is the driver's own.
using RawCounters = std::map<std::string, std::uint64_t>;

/// Among them, where the kernel tells it: the port's rate in Mb/s, and 0 while it is down.
inline constexpr std::string_view port_rate_reading = "port/rate_mbps";

/// The members of Counters in the order of the protocol.
inline constexpr std::array<std::uint64_t Counters::*, 8> counter_members{
    &Counters::cnp_sent,   &Counters::cnp_received,   &Counters::ecn_marked,
    &Counters::pause_sent, &Counters::pause_received, &Counters::discards,
    &Counters::crc_errors, &Counters::link_downs};

/// Adds the known counters among the `name: value` lines that hccn_tool and ethtool print.
void parse_counter_lines(std::string_view text, const std::string& source, RawCounters& counters);

/// From sysfs and ethtool. A source that fails is left out.
RawCounters read_raw_counters(const Device& device, const Sysfs& sysfs);

/// The share of all received bits that forward error correction has mended, where the NIC tells.
std::optional<double> corrected_bit_share(const RawCounters& readings);

/// Turns one device's raw readings into totals that only rise, whatever its counters do.
class CounterTotals {
 public:
  /// A name's first reading counts as zero.
  const Counters& update(const RawCounters& readings, std::chrono::steady_clock::time_point now);
  /// The frames that have arrived, where the driver counts them at the port.
  std::optional<std::uint64_t> received_count() const { return received_count_; }
  /// Between the latest two readings that were far enough apart to tell.
  const PortLoad& load() const { return load_; }

 private:
  void measure_load(std::chrono::steady_clock::time_point now);

  RawCounters last_;
  std::optional<std::uint64_t> received_count_;
  Counters totals_;
  PortLoad load_;
  /// Since the load was last measured.
  std::optional<std::chrono::steady_clock::time_point> measured_at_;
  std::uint64_t received_bytes_ = 0;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace fabricscope::hw
