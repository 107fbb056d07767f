#include "topologies/import/hccl/server_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/basics/log.h"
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

  void add_servers(const JsonValue& table) {
    for (const JsonValue& pod : items_of(table, "super_pod_list"))
      for (const JsonValue& server : items_of(pod, "server_list"))
        super_pods_[server.at("server_id").text()] = pod.text_or("super_pod_id");
    std::map<std::string, int> uses;
    for (const JsonValue& server : items_of(table, "server_list")) {
      std::string name = server.at("server_id").text();
      const int use = ++uses[name];
      if (use == 2)
        log_warning(fmt::format(
            "{}: server_id {} repeats, which HCCL would refuse; taking them as different servers",
            server.file_name(), quote(name)));
      if (use > 1) name += fmt::format("#{}", use);
      for (const JsonValue& device : items_of(server, "device")) add(device, server, name);
    }
  }

  /// `owner` is the object that describes the device's server.
  void add(const JsonValue& json, const JsonValue& owner, const std::string& server) {
    if (devices_.size() == max_rank_count)
      json.fail("the table is beyond the limit of 65,536 ranks");
    auto given = json.find("rank_id");
    if (!given && items_of(owner, "devices").size() == 1) given = owner.find("rank_id");
    const auto rank =
        given && uses_rank_ids_ ? given->count() : static_cast<std::uint32_t>(devices_.size());
    InventoryDevice device{.name = fmt::format("rank{}", rank),
                           .server = server,
                           .device_id = json.at("device_id").text(),
                           .addresses = addresses_of(json),
                           .super_pod = json.text_or("super_pod_id", super_pods_[server])};
    for (const std::string_view key : {"host_ip", "server_ip", "server_id"})
      if (device.host_address.empty() && is_address(owner.text_or(key)))
        device.host_address = owner.text_or(key);
    if (!devices_.emplace(rank, std::move(device)).second)
      json.fail(fmt::format("rank_id {} is used twice", rank));
  }

  std::vector<InventoryDevice> finish(const JsonValue& table) {
    if (devices_.empty()) table.fail("the rank table lists no devices");
    if (first_placeholder_)
      log_warning(fmt::format("{}: {} is not an address; left out {}", first_placeholder_->place(),
                              quote(first_placeholder_->string()),
                              count_of(placeholder_count_, "placeholder")));
    std::vector<InventoryDevice> devices;
    devices.reserve(devices_.size());
    for (auto& [rank, device] : devices_) devices.push_back(std::move(device));
    return devices;
  }

 private:
  std::vector<Address> addresses_of(const JsonValue& device) {
    std::vector<Address> addresses;
    const auto given = device.find("device_ip");
    if (!given) return addresses;
    for (const JsonValue& item : given->is_array() ? given->items() : std::vector{*given}) {
      const std::string text = item.string();
      for (const std::string_view piece : split(text, ',')) {
        const Address address(trim(piece));
        if (is_address(address))
          addresses.push_back(address);
        else if (!address.empty() && placeholder_count_++ == 0)
          first_placeholder_ = item;
      }
    }
    return addresses;
  }

  bool uses_rank_ids_;
  std::map<std::uint32_t, InventoryDevice> devices_;
  std::map<std::string, std::string> super_pods_;
  std::optional<JsonValue> first_placeholder_;
  std::size_t placeholder_count_ = 0;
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
  const bool has_groups = json.find("group_list").has_value();
  DeviceCollector collector(!json.find("server_group_list") &&
                            items_of(json, "group_list").size() <= 1);
  if (!has_groups) collector.add_servers(json);
  for (const JsonValue& group : items_of(json, "server_group_list")) collector.add_servers(group);
  for (const JsonValue& group : items_of(json, "group_list"))
    for (const JsonValue& instance : group.at("instance_list").items())
      for (const JsonValue& device : instance.at("devices").items())
        collector.add(device, instance, instance.at("server_id").text());
  for (const std::string_view key : {"prefill_device_list", "decode_device_list"})
    for (const JsonValue& device : items_of(json, key))
      collector.add(device, device, device.at("server_id").text());
  return {format_name(json), collector.finish(json)};
}

}  // namespace fabricscope::hccl
