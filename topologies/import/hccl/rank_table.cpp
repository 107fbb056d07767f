#include "topologies/import/hccl/rank_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope::hccl {
namespace {

constexpr std::size_t max_addresses_per_layer = 24;
constexpr std::size_t max_ports_per_address = 16;
constexpr std::array<std::string_view, 3> address_types{"IPv4", "IPv6", "EID"};
constexpr std::array<std::string_view, 2> net_types{"CLOS", "TOPO_FILE_DESC"};

RankAddress read_rank_address(const JsonValue& json) {
  const JsonValue text = json.at("addr");
  RankAddress address{to_lower(trim(text.string())), read_ports(json.at("ports")),
                      json.text_or("plane_id", "0")};
  if (!is_address(address.address))
    text.fail(quote(text.string()) + " is not an IPv4 or IPv6 address or an EID of 32 hex digits");
  if (const auto type = json.find("addr_type")) type->choice(address_types);
  if (address.ports.size() > max_ports_per_address)
    json.at("ports").fail(fmt::format("{} ports are beyond the limit of {} an address",
                                      address.ports.size(), max_ports_per_address));
  return address;
}

Level read_level(const JsonValue& json) {
  if (!json.find("net_layer") && json.find("level"))
    json.fail(
        "the keys level, id and fabric_type are from a draft of rank table 2.0 that has no "
        "ports; write net_layer, net_instance_id and rank_addr_list");
  Level level{json.at("net_layer").count(0, max_layer), json.at("net_instance_id").text()};
  if (const auto type = json.find("net_type"); type && !type->string().empty())
    type->choice(net_types);
  const auto list = json.find("rank_addr_list");
  if (!list) return level;
  const std::vector<JsonValue> items = list->items();
  if (items.size() > max_addresses_per_layer)
    list->fail(fmt::format("{} addresses are beyond the limit of {} a layer", items.size(),
                           max_addresses_per_layer));
  level.addresses.reserve(items.size());
  for (const JsonValue& item : items) level.addresses.push_back(read_rank_address(item));
  return level;
}

Rank read_rank(const JsonValue& json, std::uint32_t index) {
  if (index == max_rank_count) json.fail("the table is beyond the limit of 65,536 ranks");
  // A host's rootinfo file has no rank ids.
  const auto id = json.find("rank_id");
  Rank rank{.id = id ? id->count() : index,
            .index = index,
            .local_id = json.at("local_id").count(0, spare_local_id),
            .device_id = json.text_or("device_id", json.text_or("local_id")),
            .host_address = json.text_or("host_ip")};
  if (const auto replaced = json.find("replaced_local_id");
      replaced && rank.local_id == spare_local_id)
    rank.replaced_local_id = replaced->count(0, spare_local_id - 1);
  for (const JsonValue& item : json.at("level_list").items()) {
    Level level = read_level(item);
    if (rank.level(level.layer) != nullptr)
      item.fail(fmt::format("net_layer {} is listed twice for this rank", level.layer));
    rank.levels.push_back(std::move(level));
  }
  return rank;
}

void sort_ranks(const JsonValue& table, std::vector<Rank>& ranks) {
  std::stable_sort(ranks.begin(), ranks.end(),
                   [](const Rank& left, const Rank& right) { return left.id < right.id; });
  for (std::size_t i = 1; i < ranks.size(); ++i)
    if (ranks[i].id == ranks[i - 1].id)
      table.fail(fmt::format("rank_list[{}] and rank_list[{}] both have rank_id {}",
                             ranks[i - 1].index, ranks[i].index, ranks[i].id));
  if (ranks.back().id != ranks.size() - 1)
    log_warning(fmt::format("{}: the rank ids are not 0 to {}, which HCCL would refuse",
                            table.place(), ranks.size() - 1));
}

}  // namespace

const Level* Rank::level(std::uint32_t layer) const {
  for (const Level& candidate : levels)
    if (candidate.layer == layer) return &candidate;
  return nullptr;
}

std::string Rank::server() const { return level(0) != nullptr ? level(0)->instance : ""; }

Document parse_document(const TextFile& file) {
  std::vector<Rank> ranks;
  const JsonValue json = JsonValue::parse_streaming(file, "rank_list", [&](const JsonValue& item) {
    ranks.push_back(read_rank(item, static_cast<std::uint32_t>(ranks.size())));
  });
  const auto list = json.find("rank_list");
  if (!list) return {json};
  check_status(json);
  if (ranks.empty()) list->fail("expected an array of at least one rank");
  check_count(json, "rank_count", ranks.size());
  sort_ranks(json, ranks);
  return {json, std::move(ranks)};
}

Inventory inventory_of(const std::vector<Rank>& ranks) {
  Inventory inventory{.format = "HCCL rank table 2.0"};
  for (const Rank& rank : ranks) {
    InventoryDevice device{fmt::format("rank{}", rank.id), rank.server(), rank.host_address,
                           rank.device_id};
    for (const Level& level : rank.levels)
      for (const RankAddress& address : level.addresses)
        device.addresses.push_back(address.address);
    inventory.devices.push_back(std::move(device));
  }
  return inventory;
}

}  // namespace fabricscope::hccl
