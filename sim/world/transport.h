#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/basics/units.h"
#include "model/graph/topology.h"

namespace fabricscope {

/// When a queue marks the frames that leave it.
struct EcnRamp {
  std::uint64_t min_bytes = 400'000;
  std::uint64_t max_bytes = 1'600'000;
  /// The chance at `max_bytes`. Above that, every frame is marked.
  double max_probability = 0.2;

  double probability(double queued_bytes) const {
    const auto low = static_cast<double>(min_bytes);
    const auto high = static_cast<double>(max_bytes);
    if (queued_bytes <= low) return 0;
    return queued_bytes > high ? 1 : max_probability * (queued_bytes - low) / (high - low);
  }
};

/// The defaults are those of HPCC's published scripts (Li et al., SIGCOMM 2019) at 100 Gb/s.
struct DcqcnSettings {
  double gain = 1.0 / 256;
  Duration alpha_period = std::chrono::microseconds(1);
  Duration cut_gap = std::chrono::microseconds(4);
  Duration cnp_gap{};
  Duration increase_period = std::chrono::microseconds(300);
  std::uint32_t fast_recovery_count = 1;
  double additive_gbps = 0.02;
  double hyper_gbps = 0.2;
  double min_rate_gbps = 1;
  /// Whether every cut lowers the target, as in the DCQCN paper, or only the first one after an
  /// increase, as on NVIDIA's NICs.
  bool clamps_target = false;
};

enum class Recovery { go_back_n, selective };

/// How switches hold frames, and how NICs send them. The defaults are the preset `roce`, and
/// docs/transports.md gives the reason for each.
struct Transport {
  /// The preset or the file, as the user named it.
  std::string name = "roce";

  /// Of each node that forwards, shared by its ports. Headroom comes on top.
  std::uint64_t buffer_bytes = std::uint64_t{32} << 20;
  /// Gives each input this much of its own, in place of the shared buffer.
  std::optional<std::uint64_t> port_buffer_bytes;
  /// One port may hold this many times what is free of the shared buffer.
  double alpha = 0.125;
  bool has_pfc = true;
  /// For each input. Absent: as much as can arrive until a pause holds.
  std::optional<std::uint64_t> headroom_bytes;
  /// How long a sender takes to heed a pause that has arrived.
  Duration pause_response = std::chrono::microseconds(1);
  std::optional<EcnRamp> ecn = EcnRamp();
  std::optional<DcqcnSettings> dcqcn = DcqcnSettings();

  Recovery recovery = Recovery::go_back_n;
  /// Whether the receiver of a sprayed message tells a late frame from a lost one.
  bool takes_reordering = true;
  /// The frames that one ACK covers.
  std::uint32_t ack_frame_count = 16;
  /// The most that a connection leaves unacknowledged.
  std::uint64_t window_bytes = std::uint64_t{64} << 20;
  Duration ack_timeout = std::chrono::milliseconds(4295);
  /// A shorter first timeout, which doubles up to the full one and uses up no retry.
  std::optional<Duration> early_timeout;
  std::uint32_t retry_count = 7;

  Duration first_timeout() const { return early_timeout.value_or(ack_timeout); }
};

inline constexpr std::array<std::string_view, 4> transport_preset_names{"roce", "roce-pfc", "lossy",
                                                                        "c2c"};

/// Nothing where no preset has this name.
std::optional<Transport> transport_preset(std::string_view name);

/// `c2c` on SG2262, and otherwise `roce`.
Transport usual_transport(const Topology& topology);

/// The time for which one PFC frame can hold a sender: 65,535 quanta of 512 bits.
constexpr double longest_pause_ns(double rate_gbps) { return 65535.0 * 512 / rate_gbps; }

}  // namespace fabricscope
