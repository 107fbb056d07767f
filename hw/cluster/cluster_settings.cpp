#include "hw/cluster/cluster_settings.h"

#include <cstdlib>

#include "hw/metrics/url.h"
#include "hw/net/datagram.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

template <typename T>
void read_bounded(const JsonValue& object, std::string_view key, T& target, std::int64_t low,
                  std::int64_t high) {
  if (const auto value = object.find(key)) target = static_cast<T>(value->integer(low, high));
}

void read_bounded(const JsonValue& object, std::string_view key,
                  std::optional<std::uint8_t>& target, std::int64_t low, std::int64_t high) {
  if (object.find(key)) read_bounded(object, key, target.emplace(), low, high);
}

void read_texts(const JsonValue& object, std::string_view key, std::vector<std::string>& target) {
  if (const auto list = object.find(key))
    for (const JsonValue& item : list->items()) target.push_back(item.text());
}

void read_paths(const JsonValue& object, DeploySettings& deploy) {
  if (const auto path = object.find("from_path")) deploy.from_path = local_path_of(*path);
  if (const auto path = object.find("to_path")) {
    deploy.to_path = path->string();
    if (deploy.to_path.empty())
      path->fail("expected a folder on the hosts, such as ~/.fabricscope");
  }
}

void read_deploy(const JsonValue& object, DeploySettings& deploy) {
  object.allow_keys({"to_path", "from_path", "default_ssh_port", "default_timeout", "user",
                     "ssh_key", "password_env", "ssh_options", "agent_arguments", "environment",
                     "host_to_user_pair", "controller", "control_topo"});
  read_paths(object, deploy);
  read_bounded(object, "default_timeout", deploy.connect_timeout, 1, 3600);
  read_texts(object, "ssh_options", deploy.ssh_options);
  read_texts(object, "agent_arguments", deploy.agent_arguments);
  read_texts(object, "environment", deploy.environment);
  for (const std::string& entry : deploy.environment)
    if (entry.find('=') == std::string::npos ||
        std::isalpha(static_cast<unsigned char>(entry[0])) == 0)
      object.at("environment").fail("expected entries such as LD_LIBRARY_PATH=/opt/cann/lib64");
}

void read_port_range(const JsonValue& object, ProbeSettings& probe) {
  read_bounded(object, "sport_begin", probe.first_port, first_source_port, UINT16_MAX);
  probe.port_count = 0x10000 - probe.first_port;
  read_bounded(object, "sport_count", probe.port_count, 1, probe.port_count);
  object.allow_keys({"sport_begin", "sport_count", "tree_probe_sport_count", "topology_optimized",
                     "l2_path_aware", "output_subdir", "allpath_output", "l2_path_output"});
  std::vector<std::string> idle;
  for (const auto& [key, value] : object.members())
    if (!key.starts_with("sport_")) idle.push_back(key);
  if (!idle.empty())
    log_warning(object.place() + ": " + join(idle, ", ") + (idle.size() == 1 ? " has" : " have") +
                " no effect, since discovery sizes itself and -o says where results go");
}

void read_pingpong(const JsonValue& object, ProbeSettings& probe) {
  object.allow_keys({"times", "turns", "payload_len", "interval_ms"});
  if (const auto times = object.find("times")) probe.packets_per_probe = times->count(1, 100'000);
  if (const auto turns = object.find("turns")) probe.rounds = turns->count(1, 1'000'000);
  if (const auto interval = object.find("interval_ms"))
    probe.packets_per_second = static_cast<std::uint32_t>(1000 / interval->number(0.01, 1000));
  if (const auto size = object.find("payload_len")) {
    probe.payload_bytes = size->count(0, payload_limit_bytes);
    if (probe.payload_bytes >= Datagram::size_bytes) return;
    probe.payload_bytes = Datagram::size_bytes;
    log_warning(size->place() + ": raised to " + std::to_string(probe.payload_bytes) +
                " bytes, the size of a probe's header");
  }
}

void read_probe(const JsonValue& object, ProbeSettings& probe) {
  object.allow_keys({"scope", "topology", "pingpong", "traffic_class", "service_level",
                     "payload_bytes", "packets_per_second", "trace_timeout_ms", "max_hops",
                     "traces_per_second", "agent_timeout_ms"});
  if (const auto ports = object.find("topology")) read_port_range(*ports, probe);
  if (const auto pingpong = object.find("pingpong")) {
    read_pingpong(*pingpong, probe);
    for (const auto& [old, own] :
         {std::pair{"payload_len", "payload_bytes"}, {"interval_ms", "packets_per_second"}})
      if (pingpong->find(old) && object.find(own))
        object.at(own).fail(std::string("pingpong.") + old + " sets this too; keep one of them");
  }
  read_bounded(object, "traffic_class", probe.traffic_class, 0, 255);
  read_bounded(object, "service_level", probe.service_level, 0, 15);
  read_bounded(object, "payload_bytes", probe.payload_bytes, Datagram::size_bytes,
               payload_limit_bytes);
  read_bounded(object, "packets_per_second", probe.packets_per_second, 1, 1'000'000);
  read_bounded(object, "trace_timeout_ms", probe.trace_timeout, 1, 60'000);
  read_bounded(object, "max_hops", probe.max_hops, 1, 64);
  read_bounded(object, "traces_per_second", probe.traces_per_second, 1, 100'000);
  read_bounded(object, "agent_timeout_ms", probe.agent_timeout, 100, 600'000);
}

}  // namespace

std::string local_path_of(const JsonValue& value) {
  const std::string path = value.string();
  const char* home = std::getenv("HOME");
  if (home && path.starts_with("~/")) return home + path.substr(1);
  return path_beside(value.file_name(), path);
}

void read_cluster_settings(const JsonValue& root, Cluster& cluster) {
  if (const auto backend = root.find("backend"))
    cluster.probe.transport = static_cast<TransportKind>(backend->choice(transport_names));
  const auto tls = root.find("tls");
  if (tls && tls->is_string())
    cluster.tls_directory = local_path_of(*tls);
  else if (!tls || tls->boolean())
    cluster.tls_directory = path_beside(root.file_name(), "fabricscope-tls");
  if (const auto fabric = root.find("fabric"))
    cluster.fabric = is_url(fabric->string()) ? fabric->string() : local_path_of(*fabric);
  read_texts(root, "retired_links", cluster.retired_links);
  read_paths(root, cluster.deploy);
  if (const auto deploy = root.find("deploy")) read_deploy(*deploy, cluster.deploy);
  if (const auto probe = root.find("probe")) read_probe(*probe, cluster.probe);
  if (const auto old = root.find("probe_topo")) {
    old->allow_keys({"tracert"});
    read_port_range(old->at("tracert"), cluster.probe);
  }
  if (const auto old = root.find("probe_controller")) {
    old->allow_keys({"pingpong"});
    read_pingpong(old->at("pingpong"), cluster.probe);
  }
  cluster.may_mean_npus =
      !root.find("backend") &&
      (root.find("schema_version") || root.find("probe_scope") || root.find("host_to_user_pair"));
}

}  // namespace fabricscope::hw
