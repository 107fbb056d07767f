#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/io/json_reader.h"
#include "model/io/json_writer.h"

namespace fabricscope {

inline constexpr std::uint32_t max_qp_count = 128;

enum class GpuKind { volta, ampere, hopper, blackwell };
inline constexpr std::array<std::string_view, 4> gpu_kind_names{"volta", "ampere", "hopper",
                                                                "blackwell"};

/// NCCL counts on 20.6 of an NVLink's 25 GB/s.
inline constexpr double nvlink_efficiency = 20.6 / 25;

/// What hosts and GPUs add to the network's own time. The defaults are the figures that NCCL plans
/// with (src/graph/tuning.cc and topo.h at 2.30), and none is fitted. Times are those of the
/// protocol LL; the other protocols keep NCCL's proportions to it.
struct NcclSettings {
  /// These two change only NCCL's choice of algorithm and protocol.
  GpuKind gpu = GpuKind::hopper;
  bool has_ll128 = true;
  bool has_pxn = true;

  /// Starting a kernel, and ending it.
  double launch_ns = 6600;
  /// A hop between two GPUs of a server.
  double local_hop_ns = 600;
  /// What the two hosts add to a hop over the network: NCCL's 5 us, less one switch and its cables.
  double network_hop_ns = 3600;
  /// The least time of a ring's step with all channels at work, as the host posts each message.
  double post_ns = 1000;
  /// How many times longer that takes under the protocol Simple.
  double simple_post_ratio = 3;
  /// Posting to one more peer in another server, in point-to-point patterns.
  double peer_ns = 1000;

  /// The shares of a NIC's and of the scale-up network's payload rate that a host can feed.
  double nic_efficiency = 1;
  double scale_up_efficiency = nvlink_efficiency;
  /// Further factors on the rate: of NICs in point-to-point patterns, of trees, and of LL.
  double pair_rate_ratio = 1;
  double tree_rate_ratio = 1;
  double ll_rate_ratio = 1;
};

/// A number of NcclSettings, as files and the fit know it.
struct NcclParameter {
  std::string_view key;
  double NcclSettings::*value;
  double low;
  double high;
  /// By what factor clusters are expected to differ from the default.
  double spread;
};
std::span<const NcclParameter> nccl_parameters();

/// What turns operations into flows.
struct Library {
  /// `ideal`, `nccl` or the name of a file.
  std::string name = "ideal";
  /// Absent for `ideal`, which takes no time of its own.
  std::optional<NcclSettings> nccl;
  /// Connections between two ranks, each hashed apart.
  std::uint32_t qp_count = 1;
};

/// `ideal`, `nccl` or a library file, which is relative to the file `beside`. Throws InputError.
Library load_library(const std::string& name, const std::string& beside = {});
/// Changes a library by an object's keys `library` and `qp_count`. Throws InputError.
Library with_library_keys(Library library, const JsonValue& json);

NcclSettings read_nccl_settings(const JsonValue& json);
void write_nccl_settings(JsonWriter& json, const NcclSettings& settings);
std::string library_file_text(const NcclSettings& settings, std::string_view description);

}  // namespace fabricscope
