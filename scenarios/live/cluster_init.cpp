#include "scenarios/live/cluster_init.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "hw/cluster/host_list.h"
#include "hw/net/ip_address.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "topologies/import/inventory.h"

namespace fabricscope {
namespace {

struct OutlinedHost {
  std::string name;
  std::string address;
  std::vector<std::string> devices;
};

template <typename Expand>
std::vector<std::string> expand_option(const char* option, const std::string& list, Expand expand) {
  try {
    return expand(list);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", option, error.what()));
  }
}

std::vector<std::string> listed_hosts(const std::string& list) {
  return expand_option("--hosts", list, [](const std::string& text) {
    std::vector<std::string> names = hw::expand_host_list(text);
    for (const std::string& name : names) hw::require_host_name(name);
    return names;
  });
}

/// A server's id is free text, and a host's name is not.
std::string host_name_for(std::string server, std::size_t index) {
  if (hw::IpAddress::parse(server)) return server;
  std::replace_if(
      server.begin(), server.end(),
      [](unsigned char letter) { return !std::isalnum(letter) && letter != '.' && letter != '-'; },
      '_');
  if (server.empty()) return fmt::format("server{}", index);
  const bool starts_well = std::isalnum(static_cast<unsigned char>(server[0])) != 0;
  return starts_well && !hw::is_number_list(server) ? server : "server" + server;
}

/// Only under the ascend backend is a number in a cluster file an NPU's id. Of several
/// addresses, the last is that of the highest layer.
std::optional<std::string> probed_address(const InventoryDevice& device) {
  const auto last = std::find_if(
      device.addresses.rbegin(), device.addresses.rend(),
      [](const Address& address) { return hw::IpAddress::parse(address).has_value(); });
  return last != device.addresses.rend() ? std::optional(*last) : std::nullopt;
}

std::vector<OutlinedHost> ranked_hosts(const std::string& path, const ClusterOutline& outline) {
  std::vector<OutlinedHost> hosts;
  std::map<std::string, std::size_t> index_of_server;
  std::vector<std::string> numbered;
  for (const InventoryDevice& device : read_inventory(path).devices) {
    const auto [entry, is_new] = index_of_server.try_emplace(device.server, hosts.size());
    if (is_new) hosts.push_back({host_name_for(device.server, hosts.size()), device.host_address});
    const auto address = probed_address(device);
    if (!address) numbered.push_back(device.name);
    const std::string selector = address.value_or(device.device_id);
    auto& devices = hosts[entry->second].devices;
    if (!selector.empty() && std::count(devices.begin(), devices.end(), selector) == 0)
      devices.push_back(selector);
  }
  if (!numbered.empty() && !outline.devices && outline.backend != "ascend")
    log_warning(fmt::format(
        "{} gives no IP address for {}, such as {}, so their device_id is taken as a position "
        "among the host's NICs; unless it is one, add --devices",
        path, count_of(numbered.size(), "NPU"), numbered.front()));
  if (outline.hosts) {
    const std::vector<std::string> given = listed_hosts(*outline.hosts);
    if (given.size() != hosts.size())
      throw InputError(fmt::format("--hosts names {}, but {} has {}",
                                   count_of(given.size(), "host"), path,
                                   count_of(hosts.size(), "server")));
    for (std::size_t i = 0; i < hosts.size(); ++i) hosts[i].address = given[i];
  }
  const auto unplaced = std::find_if(hosts.begin(), hosts.end(), [](const OutlinedHost& host) {
    return host.address.empty() && !hw::IpAddress::parse(host.name);
  });
  if (unplaced != hosts.end())
    log_warning(fmt::format("{} gives no address for {}; unless that is its host name, add --hosts",
                            path, unplaced->name));
  return hosts;
}

void write_relays(JsonWriter& json, const std::vector<OutlinedHost>& hosts,
                  std::size_t group_size) {
  for (std::size_t first = 0; first + 1 < hosts.size(); first += group_size)
    json.key(hosts[first].name).array([&] {
      for (std::size_t i = first + 1; i < std::min(first + group_size, hosts.size()); ++i)
        json.value(hosts[i].name);
    });
}

}  // namespace

std::string cluster_file_text(const ClusterOutline& outline) {
  std::vector<OutlinedHost> hosts;
  if (outline.rank_table)
    hosts = ranked_hosts(*outline.rank_table, outline);
  else if (outline.hosts)
    for (std::string& name : listed_hosts(*outline.hosts)) hosts.push_back({std::move(name)});
  else
    throw InputError("give --hosts, such as 'gpu[001-512]', or --rank-table");
  return json_object([&](JsonWriter& json) {
    json.format("fabricscope.cluster");
    json.field("backend", outline.backend);
    if (outline.devices)
      json.field("devices", expand_option("--devices", *outline.devices, hw::expand_device_list));
    if (!outline.user.empty() || !outline.ssh_key.empty())
      json.key("deploy").object([&] {
        json.field_if_set("user", outline.user);
        json.field_if_set("ssh_key", outline.ssh_key);
      });
    if (outline.traffic_class)
      json.key("probe").object([&] { json.field("traffic_class", *outline.traffic_class); });
    json.key("hosts").objects(hosts, [&](const OutlinedHost& host) {
      json.field("id", host.name);
      json.field_if_set("ip", host.address);
      if (!outline.devices && !host.devices.empty()) json.field("devices", host.devices);
    });
    if (outline.hosts_per_relay)
      json.key("control_topo").object([&] { write_relays(json, hosts, *outline.hosts_per_relay); });
  });
}

}  // namespace fabricscope
