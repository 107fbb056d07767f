#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "topologies/import/hccl/fields.h"
#include "topologies/import/inventory.h"

namespace fabricscope::hccl {

/// How HCCL finds the paths of an instance.
enum class NetType { clos, topo_file };
inline constexpr std::array<std::string_view, 2> net_type_names{"CLOS", "TOPO_FILE_DESC"};

struct RankAddress {
  /// Its position in rank_addr_list, for messages.
  std::uint32_t index = 0;
  Address address;
  AddressValue value;
  Ports ports;
  std::string plane;
  std::vector<Address> backups;

  /// 0.0.0.0 marks an address that is not assigned.
  bool is_assigned() const { return value != AddressValue{}; }
};

struct Level {
  std::uint32_t layer = 0;
  std::string instance;
  NetType type = NetType::clos;
  /// net_attr, which HCCL reserves.
  std::string note;
  std::vector<RankAddress> addresses;
};

struct Rank {
  std::uint32_t id = 0;
  /// Its position in rank_list, for messages.
  std::uint32_t index = 0;
  std::uint32_t local_id = 0;
  std::optional<std::uint32_t> replaced_local_id;
  std::string device_id;
  Address host_address;
  /// The members that do not shape the graph, such as device_port, as the file has them.
  Attributes settings;
  /// In the file's order.
  std::vector<Level> levels;

  const Level* level(std::uint32_t layer) const;
  /// The layer-0 instance, which one topology file describes.
  std::string server() const;
};

struct RankTable {
  std::string file_name;
  /// Ascending by id. All ranks of an instance have the same NetType.
  std::vector<Rank> ranks;
  bool has_detours = false;

  /// `FILE: rank_list[2].level_list[0].rank_addr_list[1]`, or as much of it as is given.
  std::string place(const Rank& rank, const Level* level = nullptr,
                    const RankAddress* address = nullptr) const;
};

/// A JSON file that may be a rank table 2.0.
struct Document {
  /// Its rank_list is left empty.
  JsonValue json;
  /// Present where the file has a rank_list.
  std::optional<RankTable> ranks;
};

/// Warns of all in a rank table that HCCL would refuse. Throws InputError.
Document parse_document(const TextFile& file);

Inventory inventory_of(const RankTable& table);

}  // namespace fabricscope::hccl
