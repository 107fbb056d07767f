#include "hw/cluster/cluster_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "hw/cluster/cluster_settings.h"
#include "hw/cluster/host_list.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

std::uint16_t port_or(const JsonValue& object, std::string_view key, std::uint16_t fallback) {
  const auto port = object.find(key);
  return port ? static_cast<std::uint16_t>(port->count(1, UINT16_MAX)) : fallback;
}

std::string checked_user(const std::string& user, const JsonValue& place) {
  if (user.empty() || user[0] == '-' || user.find_first_of(" \t\r\n'\"`$;&|<>(){}:") != user.npos)
    place.fail("not a user name");
  return user;
}

/// HCCL's cluster probe takes each of these in two spellings.
std::optional<JsonValue> find_either(const JsonValue& object, const char* key, const char* other) {
  const auto value = object.find(key);
  if (value && object.find(other))
    object.at(other).fail(fmt::format("{} sets this too; keep one of them", key));
  return value ? value : object.find(other);
}

void read_login(const JsonValue& object, SshLogin& login) {
  if (const auto user = find_either(object, "user", "User"))
    login.user = checked_user(user->string(), *user);
  if (const auto key = find_either(object, "ssh_key", "key_filename");
      key && !key->string().empty())
    login.key_file = local_path_of(*key);
  if (const auto name = object.find("password_env")) login.password_env = name->string();
  if (const auto password = find_either(object, "password", "Password"))
    login.password = password->text();
  if (const auto unused = object.find("su_password"))
    log_warning(
        unused->place() +
        ": has no effect; agents run as the user who logs in, and NPUs trace only for root");
}

/// Some keys may stand at the top, or under `deploy`.
std::optional<JsonValue> find_deployed(const JsonValue& root, const char* key) {
  const auto deploy = root.find("deploy");
  auto below = deploy ? deploy->find(key) : std::nullopt;
  if (below && root.find(key))
    below->fail("the top of the file has this key too; keep one of them");
  return below ? below : root.find(key);
}

class HostReader {
 public:
  HostReader(const JsonValue& root, std::vector<ClusterHost>& hosts) : root_(root), hosts_(hosts) {
    defaults_.agent_port = port_or(root, "agent_port", default_agent_port);
    defaults_.ssh.port = port_or(root, "default_ssh_port", 0);
    if (const auto deploy = root.find("deploy")) {
      defaults_.ssh.port = port_or(*deploy, "default_ssh_port", defaults_.ssh.port);
      read_login(*deploy, defaults_.ssh);
    }
  }

  void read() {
    const auto list = root_.find("hosts");
    const auto tree = find_deployed(root_, "control_topo");
    const auto probe = root_.find("probe");
    const auto scope =
        probe && probe->find("scope") ? probe->find("scope") : root_.find("probe_scope");
    if (!list && !tree && !scope)
      root_.fail(
          "expected `hosts` or `control_topo`; `fabricscope cluster init` writes such a file");
    if (list)
      for (const JsonValue& host : list->items()) read_host(host);
    may_add_hosts_ = !list;
    if (tree) read_tree(*tree, std::nullopt);
    may_add_hosts_ = !list && root_.find("probe_scope");
    if (scope) read_scope(*scope);
    may_add_hosts_ = false;
    if (const auto logins = find_deployed(root_, "host_to_user_pair")) read_logins(*logins);
    give_default_devices(list && !scope);
    if (const auto controller = find_deployed(root_, "controller")) bypass_controller(*controller);
    drop_idle_hosts();
    refuse_shared_agents();
  }

 private:
  std::size_t add_host(const std::string& name, const std::string& address,
                       const JsonValue& place) {
    place.located([&] {
      require_host_name(name);
      require_host_name(address);
    });
    if (hosts_.size() == max_host_count)
      place.fail(fmt::format("more than {} hosts", max_host_count));
    if (!by_name_.try_emplace(name, hosts_.size()).second)
      place.fail("the host " + quote(name) + " is listed twice");
    by_address_.try_emplace(address, hosts_.size());
    ClusterHost& host = hosts_.emplace_back(defaults_);
    host.name = name;
    host.address = address;
    return hosts_.size() - 1;
  }

  std::optional<std::size_t> find_host(const std::string& word) const {
    for (const auto* index : {&by_name_, &by_address_})
      if (const auto found = index->find(word); found != index->end()) return found->second;
    return std::nullopt;
  }

  std::size_t host_named(const std::string& word, const JsonValue& place) {
    if (const auto host = find_host(word)) return *host;
    if (may_add_hosts_) return add_host(word, word, place);
    std::vector<std::string_view> names;
    for (const ClusterHost& host : hosts_) names.push_back(host.name);
    place.fail(fmt::format("{} is not among the hosts; did you mean {}?", quote(word),
                           quote(nearest(word, names))));
  }

  void read_host(const JsonValue& object) {
    if (!object.is_object()) object.fail(R"(expected an object such as {"id": "gpu001"})");
    object.allow_keys({"id", "ip", "user", "ssh_key", "password_env", "password", "ssh_port",
                       "agent_port", "devices", "User", "Password", "key_filename", "su_password"});
    const std::string name =
        object.at(object.find("ip") && !object.find("id") ? "ip" : "id").text();
    const std::size_t index = add_host(name, object.text_or("ip", name), object);
    ClusterHost& host = hosts_[index];
    host.agent_port = port_or(object, "agent_port", host.agent_port);
    host.ssh.port = port_or(object, "ssh_port", host.ssh.port);
    read_login(object, host.ssh);
    if (const auto devices = object.find("devices")) {
      has_own_devices_.insert(index);
      add_devices(*devices, host);
    }
  }

  static void add_devices(const JsonValue& value, ClusterHost& host) {
    if (value.is_array()) {
      for (const JsonValue& item : value.items()) add_devices(item, host);
      return;
    }
    const std::string list = value.text();
    if (!host.devices) host.devices.emplace();
    for (std::string& device : value.located([&] { return expand_device_list(list); }))
      host.devices->push_back(std::move(device));
    if (host.devices->size() > 1024) value.fail("more than 1024 devices on one host");
  }

  /// Under a host, numbers are its devices, and anything else is a host that it relays to.
  void read_tree(const JsonValue& value, std::optional<std::size_t> parent) {
    if (value.is_object()) {
      for (const auto& [name, below] : value.members())
        read_tree(below, attach(name, parent, below));
    } else if (value.is_array()) {
      for (const JsonValue& item : value.items()) read_tree(item, parent);
    } else if (const std::string word = value.text(); is_number_list(word)) {
      if (!parent) value.fail("devices belong under a host");
      add_devices(value, hosts_[*parent]);
    } else if (!word.empty()) {
      for (const std::string& name : value.located([&] { return expand_host_list(word); }))
        attach(name, parent, value);
    }
  }

  std::size_t attach(const std::string& name, std::optional<std::size_t> parent,
                     const JsonValue& place) {
    const std::size_t host = host_named(name, place);
    if (!parent) return host;
    if (hosts_[host].relay && hosts_[host].relay != parent)
      place.fail(quote(name) + " is below two relays; keep it below one");
    for (std::optional above = parent; above; above = hosts_[*above].relay)
      if (above == host)
        place.fail(quote(name) + " would relay to itself; relays must form a tree");
    hosts_[host].relay = parent;
    hosts_[*parent].is_relay = true;
    return host;
  }

  void read_logins(const JsonValue& logins) {
    const auto require_shape = [](const JsonValue& value, bool is_right) {
      if (!is_right) value.fail(R"(expected {"HOST": {"USER": "PASSWORD"}}, one user a host)");
    };
    require_shape(logins, logins.is_object());
    for (const auto& [name, login] : logins.members()) {
      const bool has_keys = login.is_object() && (login.find("User") || login.find("Password") ||
                                                  login.find("key_filename"));
      require_shape(login, has_keys || (login.is_object() && login.members().size() == 1));
      const auto host = find_host(name);
      if (!host) {
        log_warning(login.place() + ": left out, since control_topo does not name this host");
        continue;
      }
      if (has_keys) {
        login.allow_keys({"User", "Password", "key_filename", "su_password"});
        hosts_[*host].ssh.user = "root";
        read_login(login, hosts_[*host].ssh);
        continue;
      }
      const auto [user, password] = login.members().front();
      hosts_[*host].ssh.user = checked_user(user, login);
      hosts_[*host].ssh.password = password.is_null() ? "" : password.text();
    }
  }

  void read_scope(const JsonValue& scope) {
    for (const auto& [name, entry] : scope.members()) {
      ClusterHost& host = hosts_[host_named(name, entry)];
      if (entry.is_array()) {
        add_devices(entry, host);
        continue;
      }
      entry.allow_keys({"device_range", "devices"});
      if (const auto devices = entry.find("devices")) add_devices(*devices, host);
      if (const auto range = entry.find("device_range")) {
        const auto bounds = range->items();
        if (bounds.size() != 2) range->fail("expected the first and the last device, as in [0, 7]");
        if (!host.devices) host.devices.emplace();
        const std::uint32_t first = bounds[0].count(0, 1023);
        for (std::uint32_t number = first; number <= bounds[1].count(first, 1023); ++number)
          host.devices->push_back(std::to_string(number));
      }
      if (!host.devices) host.devices.emplace();
    }
  }

  /// In a bare tree, a host with nothing below it has all its devices, and a relay has none.
  void give_default_devices(bool is_for_all) {
    const auto common = root_.find("devices");
    for (std::size_t index = 0; index < hosts_.size(); ++index) {
      ClusterHost& host = hosts_[index];
      if (host.devices || has_own_devices_.contains(index)) continue;
      if (!is_for_all && (host.is_relay || root_.find("hosts") || root_.find("probe_scope")))
        continue;
      host.devices.emplace();
      if (common) add_devices(*common, host);
    }
  }

  /// The controller reaches the hosts below its own machine directly.
  void bypass_controller(const JsonValue& controller) {
    if (controller.is_object() && controller.members().size() != 1)
      controller.fail("expected the name of one host");
    const auto own =
        find_host(controller.is_object() ? controller.members().front().first : controller.text());
    if (!own) return;
    hosts_[*own].is_relay = false;
    hosts_[*own].relay.reset();
    for (ClusterHost& host : hosts_)
      if (host.relay == own) host.relay.reset();
  }

  void drop_idle_hosts() {
    drop_hosts_without_work(hosts_);
    if (hosts_.empty()) root_.fail("no host has a device to probe; list at least one");
  }

  void refuse_shared_agents() const {
    std::map<std::string, const ClusterHost*> owners;
    for (const ClusterHost& host : hosts_) {
      const auto [owner, is_new] =
          owners.try_emplace(host_and_port(host.address, host.agent_port), &host);
      if (!is_new)
        root_.fail(fmt::format("{} and {} are both at {}; give each host its own ip or agent_port",
                               owner->second->name, host.name, owner->first));
    }
  }

  const JsonValue& root_;
  std::vector<ClusterHost>& hosts_;
  ClusterHost defaults_;
  std::map<std::string, std::size_t> by_name_;
  std::map<std::string, std::size_t> by_address_;
  std::set<std::size_t> has_own_devices_;
  bool may_add_hosts_ = false;
};

}  // namespace

void drop_hosts_without_work(std::vector<ClusterHost>& hosts) {
  std::vector<ClusterHost> kept;
  std::vector<std::size_t> new_indexes;
  for (ClusterHost& host : hosts) {
    new_indexes.push_back(kept.size());
    if (host.devices || host.is_relay) kept.push_back(std::move(host));
  }
  for (ClusterHost& host : kept)
    if (host.relay) host.relay = new_indexes[*host.relay];
  hosts = std::move(kept);
}

Cluster read_cluster(const TextFile& file) {
  const JsonValue root = JsonValue::parse(file);
  root.check_format("fabricscope.cluster");
  root.allow_keys({"format",
                   "version",
                   "schema_version",
                   "backend",
                   "tls",
                   "agent_port",
                   "devices",
                   "hosts",
                   "control_topo",
                   "controller",
                   "deploy",
                   "probe",
                   "host_to_user_pair",
                   "default_ssh_port",
                   "from_path",
                   "to_path",
                   "probe_scope",
                   "probe_topo",
                   "probe_controller",
                   "fabric",
                   "retired_links"});
  if (const auto version = root.find("schema_version")) version->count(1, 2);
  Cluster cluster;
  read_cluster_settings(root, cluster);
  HostReader(root, cluster.hosts).read();
  return cluster;
}

Cluster load_cluster(const std::string& path, const std::string& backend) {
  Cluster cluster = read_cluster(read_text_file(path, 64 << 20));
  if (!backend.empty()) cluster.probe.transport = transport_named(backend);
  if (backend.empty() && cluster.may_mean_npus)
    log_warning(path +
                " is a file of HCCL's cluster probe, and names no backend: its numbers are taken "
                "for the hosts' RDMA NICs; for NPUs add --backend ascend");
  return cluster;
}

}  // namespace fabricscope::hw
