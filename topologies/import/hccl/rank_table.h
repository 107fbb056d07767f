#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topologies/import/hccl/fields.h"
#include "topologies/import/inventory.h"

namespace fabricscope::hccl {

struct RankAddress {
  Address address;
  Ports ports;
  std::string plane;
};

struct Level {
  std::uint32_t layer = 0;
  std::string instance;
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
  std::vector<Level> levels;

  const Level* level(std::uint32_t layer) const;
  /// The layer-0 instance, which one topology file describes.
  std::string server() const;
};

/// A JSON file that may be a rank table 2.0.
struct Document {
  /// Its rank_list is left empty.
  JsonValue json;
  /// Present where the file has a rank_list; ascending by id.
  std::optional<std::vector<Rank>> ranks;
};

Document parse_document(const TextFile& file);

Inventory inventory_of(const std::vector<Rank>& ranks);

}  // namespace fabricscope::hccl
