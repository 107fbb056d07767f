#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fabricscope::sg2262 {

inline constexpr std::uint32_t port_count = 8;
inline constexpr std::uint32_t ports_per_die = 4;
inline constexpr std::uint32_t lanes_per_port = 4;
/// Of the one link to the host, which carries no traffic between chips.
inline constexpr std::uint32_t pcie_lane_count = 16;
inline constexpr std::uint32_t max_chip_count = 1024;
inline constexpr std::uint32_t mac_id_bits = 10;
/// Also the most chips in a cluster.
inline constexpr std::uint32_t max_table_entries = 32;
inline constexpr std::uint32_t max_entry_ports = 4;
inline constexpr std::array<std::uint32_t, 8> itlv_granularities{1, 2, 3, 4, 6, 8, 12, 16};

using PortSet = std::bitset<port_count>;

/// Ascending.
std::vector<std::uint32_t> port_numbers(PortSet ports);
/// `port 3`, `ports 0,1`.
std::string ports_text(PortSet ports);

/// An interleave: forwarding slots, dealt to some ports in turn.
struct Itlv {
  Itlv() = default;
  /// By default there is a slot for each port where that is an allowed granularity, and else 16.
  Itlv(PortSet members, std::optional<std::uint32_t> granularity);

  PortSet ports;
  /// The port of each slot.
  std::vector<std::uint32_t> slots;
  friend bool operator==(const Itlv&, const Itlv&) = default;
};

/// Throws InputError for a granularity that the chip lacks.
std::uint32_t parse_granularity(std::string_view text);

using MacId = std::uint32_t;

/// The fields of a MAC id from high to low: L2 (the cluster), L1 (the chip in it) and the die.
struct MacLayout {
  /// Throws InputError, with the arithmetic, for more chips than the hardware can address.
  static MacLayout fit(std::uint64_t cluster_count, std::uint64_t cluster_size, bool per_die);

  std::uint32_t l2_bits = 0;
  std::uint32_t l1_bits = 0;
  std::uint32_t die_bits = 0;

  MacId id(std::uint32_t cluster, std::uint32_t index, std::uint32_t die = 0) const {
    return (cluster << l1_bits | index) << die_bits | die;
  }
  std::uint32_t cluster_of(MacId id) const { return id >> (l1_bits + die_bits); }
  std::uint32_t index_of(MacId id) const { return id >> die_bits & ((1U << l1_bits) - 1); }
};

}  // namespace fabricscope::sg2262
