#include "topologies/import/hccl/server_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "model/basics/text.h"
#include "topologies/import/hccl/fields.h"

namespace fabricscope::hccl {
namespace {

constexpr std::array<std::string_view, 5> list_keys{
    "server_list", "group_list", "server_group_list", "prefill_device_list", "decode_device_list"};

std::vector<JsonValue> items_of(const JsonValue& owner, std::string_view key) {
  const auto list = owner.find(key);
  return list ? list->items() : std::vector<JsonValue>();
}

class DeviceCollector {
 public:
  /// Tables that join several jobs repeat rank ids, so their devices are numbered in order.
  explicit DeviceCollector(bool uses_rank_ids) : uses_rank_ids_(uses_rank_ids) {}

  void add_table(const JsonValue& table) {
    const std::vector<JsonValue> groups = items_of(table, "group_list");
    if (table.find("group_list"))
      fields_.check_count(table, "group_count", groups.size());
    else if (table.find("server_list"))
      add_servers(table);
    if (table.find("server_list") && table.find("version"))
      fields_.check_version(table, std::array<std::string_view, 3>{"1.0", "1.1", "1.2"});
    for (const JsonValue& group : items_of(table, "server_group_list")) add_servers(group);
    for (const JsonValue& group : groups) add_group(group);
    for (const std::string_view key : {"prefill_device_list", "decode_device_list"})
      for (const JsonValue& device : items_of(table, key))
        add(device, device, device.at("server_id").text());
  }

  std::vector<InventoryDevice> finish(const JsonValue& table) {
    if (devices_.empty()) table.fail("the rank table lists no devices");
    std::vector<std::uint32_t> ids;
    std::vector<InventoryDevice> devices;
    for (auto& [rank, device] : devices_) {
      ids.push_back(rank);
      devices.push_back(std::move(device));
    }
    fields_.check_rank_ids(table, ids);
    warnings_.log();
    return devices;
  }

 private:
  void add_servers(const JsonValue& table) {
    const std::vector<JsonValue> servers = items_of(table, "server_list");
    fields_.check_count(table, "server_count", servers.size());
    std::map<std::string, int> uses;
    for (const JsonValue& server : servers) uses[server.at("server_id").text()] = 0;
    add_super_pods(table, uses);
    for (const JsonValue& server : servers) {
      std::string name = server.at("server_id").text();
      if (const int use = ++uses[name]; use > 1) {
        warnings_.add("server_id", server,
                      fmt::format("server_id {} repeats, which HCCL would refuse; taking them as "
                                  "different servers",
                                  quote(name)));
        name += fmt::format("#{}", use);
      } else if (table.find("super_pod_list") && !super_pods_.contains(name)) {
        warnings_.add("no super pod", server,
                      fmt::format("HCCL would refuse server {}, which is in no super pod; add it "
                                  "to super_pod_list",
                                  quote(name)));
      }
      for (const JsonValue& device : items_of(server, "device")) add(device, server, name);
    }
  }

  void add_super_pods(const JsonValue& table, const std::map<std::string, int>& servers) {
    std::set<std::string> pods;
    std::set<std::string> placed;
    for (const JsonValue& pod : items_of(table, "super_pod_list")) {
      const std::string id = pod.text_or("super_pod_id");
      if (!pods.insert(id).second)
        warnings_.add("super_pod_id", pod,
                      fmt::format("super_pod_id {} repeats, which HCCL would refuse; taking them "
                                  "as one super pod",
                                  quote(id)));
      for (const JsonValue& server : items_of(pod, "server_list")) {
        const std::string name = server.at("server_id").text();
        super_pods_[name] = id;
        if (!servers.contains(name))
          warnings_.add("unknown server", server,
                        fmt::format("HCCL would refuse server_id {}, which is not in the table's "
                                    "server_list; correct it",
                                    quote(name)));
        else if (!placed.insert(name).second)
          warnings_.add("two super pods", server,
                        fmt::format("server {} is in a super pod already, which HCCL would "
                                    "refuse; taking the later one",
                                    quote(name)));
      }
    }
  }

  void add_group(const JsonValue& group) {
    const std::size_t count_before = devices_.size();
    const std::vector<JsonValue> instances = group.at("instance_list").items();
    std::set<std::string> servers;
    for (const JsonValue& instance : instances) {
      const std::string& server = *servers.insert(instance.at("server_id").text()).first;
      for (const JsonValue& device : instance.at("devices").items()) add(device, instance, server);
    }
    fields_.check_count(group, "instance_count", instances.size());
    fields_.check_count(group, "server_num", servers.size());
    for (const std::string_view key : {"device_count", "device_num"})
      fields_.check_count(group, key, devices_.size() - count_before);
  }

  /// `owner` is the object that describes the device's server.
  void add(const JsonValue& json, const JsonValue& owner, const std::string& server) {
    if (devices_.size() == max_rank_count)
      json.fail("the table is beyond the limit of 65,536 ranks");
    auto given = json.find("rank_id");
    if (!given && items_of(owner, "devices").size() == 1) given = owner.find("rank_id");
    const auto rank =
        given && uses_rank_ids_ ? given->count() : static_cast<std::uint32_t>(devices_.size());
    const auto pod = super_pods_.find(server);
    InventoryDevice device{
        .name = fmt::format("rank{}", rank),
        .server = server,
        .device_id = json.at("device_id").text(),
        .super_pod = json.text_or("super_pod_id", pod != super_pods_.end() ? pod->second : "")};
    add_addresses(json, device);
    for (const std::string_view key : {"host_ip", "server_ip", "server_id"})
      if (device.host_address.empty() && address_value(owner.text_or(key)))
        device.host_address = owner.text_or(key);
    fields_.check_range(json, "device_id", 0, UINT32_MAX);
    for (const std::string_view key : {"device_port", "backup_device_port", "host_port"})
      fields_.check_tcp_port(json, key);
    const auto port = json.find("device_port");
    if (!listeners_.emplace(server, device.device_id, port ? port->dump() : "").second)
      warnings_.add("repeated device", json,
                    fmt::format("server {} lists device_id {} twice; ranks that share an NPU need "
                                "a device_port each",
                                quote(server), quote(device.device_id)));
    if (!devices_.emplace(rank, std::move(device)).second)
      json.fail(fmt::format("rank_id {} is used twice; renumber one", rank));
  }

  void add_addresses(const JsonValue& json, InventoryDevice& device) {
    const auto given = json.find("device_ip");
    if (!given) return;
    for (const JsonValue& item : given->is_array() ? given->items() : std::vector{*given}) {
      const std::string text = item.string();
      for (const std::string_view piece : split(text, ',')) {
        const Address address(trim(piece));
        if (address.empty()) continue;
        const auto value = address_value(address);
        if (!value) {
          warnings_.add("placeholder", item,
                        quote(address) + " is not an address; left out this placeholder");
          continue;
        }
        device.addresses.push_back(address);
        if (const auto [first, is_new] = holders_.try_emplace(*value, device.name); !is_new)
          warnings_.add("repeated address", item,
                        fmt::format("the address {} is repeated, which HCCL would refuse: {} has "
                                    "it already",
                                    address, first->second));
      }
    }
  }

  bool uses_rank_ids_;
  std::map<std::uint32_t, InventoryDevice> devices_;
  std::map<std::string, std::string> super_pods_;
  std::map<AddressValue, std::string> holders_;
  /// Server, device and TCP port.
  std::set<std::tuple<std::string, std::string, std::string>> listeners_;
  Warnings warnings_;
  FieldReader fields_{warnings_};
};

std::string format_name(const JsonValue& json) {
  if (json.find("group_list")) return "HCCL rank table (group_list)";
  if (json.find("server_group_list")) return "MindIE rank table";
  if (!json.find("server_list")) return "vLLM Ascend rank table";
  return json.find("super_pod_list") || json.text_or("version") == "1.2" ? "HCCL rank table 1.2"
                                                                         : "HCCL rank table 1.0";
}

}  // namespace

bool is_server_list(const JsonValue& json) {
  return std::any_of(list_keys.begin(), list_keys.end(),
                     [&](std::string_view key) { return json.find(key).has_value(); });
}

Inventory read_server_list(const JsonValue& json) {
  check_status(json);
  DeviceCollector collector(!json.find("server_group_list") &&
                            items_of(json, "group_list").size() <= 1);
  collector.add_table(json);
  return {format_name(json), collector.finish(json)};
}

}  // namespace fabricscope::hccl
