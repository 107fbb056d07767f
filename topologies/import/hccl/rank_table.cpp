#include "topologies/import/hccl/rank_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/text.h"
#include "topologies/import/hccl/table_checks.h"

namespace fabricscope::hccl {
namespace {

constexpr std::size_t max_addresses_per_layer = 24;
constexpr std::size_t max_ports_per_address = 16;
constexpr std::size_t max_backups_per_address = 16;
constexpr std::size_t max_id_length = 1024;
constexpr std::uint32_t max_device_id = 64;

/// Takes a table rank by rank, and checks what can be seen in one of them.
class TableReader {
 public:
  explicit TableReader(const std::string& file_name) : table_{file_name} {}

  void add_rank(const JsonValue& json) {
    const auto index = static_cast<std::uint32_t>(table_.ranks.size());
    if (index == max_rank_count) json.fail("the table is beyond the limit of 65,536 ranks");
    // A host's rootinfo file has no rank ids.
    const auto id = json.find("rank_id");
    if (!id && !first_without_id_) first_without_id_ = json;
    Rank rank{.id = id ? fields_.number(*id, UINT32_MAX) : index,
              .index = index,
              .local_id = fields_.number(json.at("local_id"), spare_local_id),
              .host_address = json.text_or("host_ip")};
    if (rank.local_id == spare_local_id)
      if (const auto replaced = fields_.expected(json, "replaced_local_id"))
        rank.replaced_local_id = fields_.number(*replaced, spare_local_id - 1);
    read_settings(json, rank);
    for (const JsonValue& item : json.at("level_list").items()) {
      Level level = read_level(item);
      if (rank.level(level.layer) != nullptr)
        item.fail(fmt::format("net_layer {} is listed twice for this rank; keep one", level.layer));
      if (!rank.levels.empty() && rank.levels.back().layer > level.layer)
        warnings_.add("level order", item,
                      fmt::format("net_layer {} follows {}, which HCCL would refuse; list the "
                                  "layers in ascending order",
                                  level.layer, rank.levels.back().layer));
      rank.levels.push_back(std::move(level));
    }
    table_.ranks.push_back(std::move(rank));
  }

  RankTable finish(const JsonValue& json) {
    check_status(json);
    if (table_.ranks.empty()) json.at("rank_list").fail("expected an array of at least one rank");
    fields_.check_version(json, std::array<std::string_view, 1>{"2.0"});
    if (fields_.expected(json, "rank_count"))
      fields_.check_count(json, "rank_count", table_.ranks.size());
    if (first_without_id_ && !json.find("topo_file_path"))
      fields_.expected(*first_without_id_, "rank_id");
    if (const auto detour = json.find("detour")) table_.has_detours = read_detour(*detour);
    sort_ranks(json);
    check_table(table_, warnings_);
    warnings_.log();
    return std::move(table_);
  }

 private:
  void read_settings(const JsonValue& json, Rank& rank) {
    const auto device = fields_.expected(json, "device_id");
    rank.device_id = device ? device->text() : std::to_string(rank.local_id);
    fields_.check_range(json, "device_id", 0, max_device_id);
    fields_.check_tcp_port(json, "device_port");
    fields_.check_tcp_port(json, "host_port");
    for (const char* key : {"device_port", "host_port", "host_ip", "control_plane"})
      if (const auto value = json.find(key))
        rank.settings[key] = value->is_string() ? value->string() : value->dump();
  }

  Level read_level(const JsonValue& json) {
    if (!json.find("net_layer") && json.find("level"))
      json.fail(
          "the keys level, id and fabric_type are from a draft of rank table 2.0 that has no "
          "ports; write net_layer, net_instance_id and rank_addr_list");
    Level level{fields_.number(json.at("net_layer"), max_layer), json.at("net_instance_id").text()};
    fields_.check_length(json, "net_instance_id", 1, max_id_length);
    level.type = read_net_type(json, level);
    if (const auto note = json.find("net_attr"))
      level.note = note->is_string() ? note->string() : note->dump();
    const auto list = fields_.expected(json, "rank_addr_list");
    if (!list) return level;
    const std::vector<JsonValue> items = list->items();
    if (items.size() > max_addresses_per_layer)
      list->fail(fmt::format("{} addresses are beyond the limit of {} a layer", items.size(),
                             max_addresses_per_layer));
    level.addresses.reserve(items.size());
    for (std::uint32_t index = 0; index < items.size(); ++index)
      add_address(items[index], read_address(items[index], index), level);
    return level;
  }

  NetType read_net_type(const JsonValue& json, const Level& level) {
    const NetType usual = level.layer == 0 ? NetType::topo_file : NetType::clos;
    NetType type = usual;
    const auto given = json.find("net_type");
    if (given && !given->string().empty())
      type = static_cast<NetType>(fields_.choice(*given, net_type_names));
    else if (given)
      warnings_.add("empty net_type", *given, "HCCL would refuse an empty net_type; fill it in");
    else if (level.layer == 0)
      warnings_.add("no net_type", json,
                    "'net_type' is missing, so HCCL would assume CLOS and use no direct link; "
                    "reading it as TOPO_FILE_DESC, which layer 0 should say");
    if (type != usual)
      warnings_.add(level.layer == 0 ? "CLOS server" : "described upper layer", *given,
                    level.layer == 0
                        ? "layer 0 should be TOPO_FILE_DESC: under CLOS, HCCL uses no direct link"
                        : "HCCL would refuse TOPO_FILE_DESC above layer 0; write CLOS");
    const NetType first = types_.at(level.layer).try_emplace(level.instance, type).first->second;
    if (type != first)
      warnings_.add("mixed net_type", json,
                    fmt::format("an earlier rank gives instance {} another net_type, which HCCL "
                                "would not join; using the earlier one",
                                quote(level.instance)));
    return first;
  }

  RankAddress read_address(const JsonValue& json, std::uint32_t index) {
    const JsonValue text = json.at("addr");
    RankAddress address{.index = index,
                        .address = to_lower(trim(text.string())),
                        .ports = fields_.ports(json.at("ports")),
                        .plane = json.text_or("plane_id", "0")};
    const auto value = address_value(address.address);
    if (!value)
      text.fail(quote(text.string()) +
                " is not an IPv4 or IPv6 address or an EID of 32 hex digits");
    address.value = *value;
    if (const auto type = fields_.expected(json, "addr_type");
        type && static_cast<AddressType>(fields_.choice(*type, address_type_names)) != value->type)
      warnings_.add(
          "addr_type", *type,
          fmt::format("HCCL would refuse {} as an address of type {}; write '{}'",
                      quote(address.address), quote(type->string()), name_of(value->type)));
    if (!address.is_assigned())
      warnings_.add("unassigned", text,
                    "HCCL links no fabric to 0.0.0.0; give the port its address");
    if (address.ports.size() > max_ports_per_address)
      json.at("ports").fail(fmt::format("{} ports are beyond the limit of {} an address",
                                        address.ports.size(), max_ports_per_address));
    if (address.ports.empty())
      warnings_.add("no port", json.at("ports"),
                    "HCCL would refuse an address with no port, and it gives no link; add one");
    if (address.plane.size() > max_id_length)
      fields_.check_length(json, "plane_id", 0, max_id_length);
    if (const auto backups = json.find("backup_addr")) read_backups(*backups, address);
    return address;
  }

  void read_backups(const JsonValue& json, RankAddress& address) {
    bool is_valid = json.is_array();
    for (const JsonValue& item : json.is_array() ? json.items() : std::vector{json}) {
      address.backups.push_back(item.is_string() ? item.string() : item.dump());
      const auto value = address_value(address.backups.back());
      is_valid &= value && value->type == address.value.type && value->type != AddressType::eid;
    }
    if (!is_valid || address.backups.size() > max_backups_per_address)
      warnings_.add("backup_addr", json,
                    fmt::format("HCCL would refuse this; list up to {} IP addresses of the same "
                                "type as addr",
                                max_backups_per_address));
  }

  void add_address(const JsonValue& json, RankAddress address, Level& level) {
    for (const RankAddress& earlier : level.addresses) {
      if (earlier.value == address.value && earlier.ports == address.ports &&
          earlier.plane == address.plane) {
        warnings_.add(
            "repeated entry", json,
            fmt::format("this is a duplicate of rank_addr_list[{}]; dropped it", earlier.index));
        return;
      }
      for (const std::string& port : address.ports)
        if (holds(earlier.ports, port))
          warnings_.add("shared port", json,
                        fmt::format("port {} has two addresses on layer {}, {} and {}; a port may "
                                    "have only one",
                                    quote(port), level.layer, earlier.address, address.address));
    }
    level.addresses.push_back(std::move(address));
  }

  bool read_detour(const JsonValue& json) {
    const std::string word = json.is_string() ? json.string() : json.dump();
    if (!json.is_string() || (word != "true" && word != "false" && !word.empty()))
      warnings_.add(
          "detour", json,
          fmt::format(R"(HCCL would refuse {}; write "true" or "false", in quotes)", quote(word)));
    return to_lower(word) == "true";
  }

  void sort_ranks(const JsonValue& json) {
    std::vector<Rank>& ranks = table_.ranks;
    const auto by_id = [](const Rank& left, const Rank& right) { return left.id < right.id; };
    if (const auto late = std::is_sorted_until(ranks.begin(), ranks.end(), by_id);
        late != ranks.end()) {
      warnings_.add("rank order",
                    fmt::format("{}: rank_id {} follows {}, but HCCL looks a rank's addresses up "
                                "by its position; sort the list by rank_id",
                                table_.place(*late), late->id, (late - 1)->id));
      std::stable_sort(ranks.begin(), ranks.end(), by_id);
    }
    std::vector<std::uint32_t> ids{ranks.front().id};
    for (std::size_t i = 1; i < ranks.size(); ++i) {
      if (ranks[i].id == ids.back())
        json.fail(fmt::format("rank_list[{}] and rank_list[{}] both have rank_id {}; renumber one",
                              ranks[i - 1].index, ranks[i].index, ranks[i].id));
      ids.push_back(ranks[i].id);
    }
    fields_.check_rank_ids(json, ids);
  }

  RankTable table_;
  Warnings warnings_;
  FieldReader fields_{warnings_};
  /// By layer and instance.
  std::array<std::map<std::string, NetType>, max_layer + 1> types_;
  std::optional<JsonValue> first_without_id_;
};

}  // namespace

const Level* Rank::level(std::uint32_t layer) const {
  for (const Level& candidate : levels)
    if (candidate.layer == layer) return &candidate;
  return nullptr;
}

std::string Rank::server() const { return level(0) != nullptr ? level(0)->instance : ""; }

std::string RankTable::place(const Rank& rank, const Level* level,
                             const RankAddress* address) const {
  std::string text = fmt::format("{}: rank_list[{}]", file_name, rank.index);
  if (level != nullptr) text += fmt::format(".level_list[{}]", level - rank.levels.data());
  if (address != nullptr) text += fmt::format(".rank_addr_list[{}]", address->index);
  return text;
}

Document parse_document(const TextFile& file) {
  TableReader reader(file.name);
  const JsonValue json = JsonValue::parse_streaming(
      file, "rank_list", [&](const JsonValue& item) { reader.add_rank(item); });
  if (!json.find("rank_list")) return {json};
  return {json, reader.finish(json)};
}

Inventory inventory_of(const RankTable& table) {
  Inventory inventory{.format = "HCCL rank table 2.0"};
  for (const Rank& rank : table.ranks) {
    InventoryDevice device{fmt::format("rank{}", rank.id), rank.server(), rank.host_address,
                           rank.device_id};
    for (const Level& level : rank.levels)
      for (const RankAddress& address : level.addresses)
        if (address.is_assigned()) device.addresses.push_back(address.address);
    inventory.devices.push_back(std::move(device));
  }
  return inventory;
}

}  // namespace fabricscope::hccl
