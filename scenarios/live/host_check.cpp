#include "scenarios/live/host_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "analysis/history/history.h"
#include "hw/cluster/cluster_file.h"
#include "hw/control/controller.h"
#include "hw/metrics/http_client.h"
#include "hw/metrics/url.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/diagnosis_file.h"
#include "model/io/topology_file.h"

namespace fabricscope {
namespace {

constexpr std::chrono::seconds monitor_timeout{1};
/// What an older history or a stalled monitor has open may long be mended.
constexpr std::chrono::minutes longest_finding_age{5};
/// Where the wiring names too few neighbours, hosts next in the list stand in.
constexpr std::size_t least_peer_host_count = 4;
/// Where those are switched off too, this many more are asked.
constexpr std::size_t far_host_count = 32;

struct KnownFabric {
  std::shared_ptr<const Topology> topology;
  std::vector<Finding> findings;
};

bool is_sqlite(const std::string& path) {
  std::string start(6, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == "SQLite";
}

KnownFabric read_known_fabric(const std::string& source) {
  const auto topology_in = [](const JsonValue& json) {
    return std::make_shared<const Topology>(read_topology(json));
  };
  if (hw::is_url(source)) {
    const hw::HttpClient monitor(source, monitor_timeout);
    const auto read = [&](const std::string& path) {
      return JsonValue::parse({monitor.name() + path, monitor.get(path)});
    };
    return {topology_in(read("/fabric.json")), read_diagnosis(read("/findings.json")).findings};
  }
  if (!is_sqlite(source)) return {topology_in(JsonValue::read(source))};
  const History history(source, History::Access::read);
  if (!history.topology()) throw RunError(source + " has no round yet");
  return {history.topology(), history.findings()};
}

/// A monitor that is away must not keep jobs from starting.
KnownFabric known_fabric(const std::string& source, std::vector<std::string>& warnings) {
  std::string cause = "no fabric is named, by --fabric or in the cluster file";
  try {
    if (!source.empty()) {
      KnownFabric known = read_known_fabric(source);
      std::erase_if(known.findings, [](const Finding& finding) {
        return finding.last_time + longest_finding_age < std::chrono::system_clock::now();
      });
      return known;
    }
  } catch (const RunError& error) {
    cause = error.what();
  }
  warnings.push_back(cause +
                     ": peers are chosen without the wiring, and a NIC that has vanished from its "
                     "host is missed unless `devices` names it");
  return {};
}

/// Only these keep their devices, and only their relays stay.
void narrow(hw::Cluster& cluster, const std::set<std::string>& names) {
  std::vector<hw::ClusterHost>& hosts = cluster.hosts;
  for (hw::ClusterHost& host : hosts) host.is_relay = false;
  for (hw::ClusterHost& host : hosts) {
    if (!names.contains(host.name)) {
      host.devices.reset();
      continue;
    }
    for (auto relay = host.relay; relay; relay = hosts[*relay].relay) hosts[*relay].is_relay = true;
  }
  hw::drop_hosts_without_work(hosts);
}

/// The checked hosts with their peers.
std::set<std::string> hosts_to_ask(const hw::Cluster& cluster, const std::set<std::string>& checked,
                                   const Topology* topology, bool is_wide) {
  std::set<std::string> names = topology == nullptr ? checked : nearest_hosts(*topology, checked);
  names.insert(checked.begin(), checked.end());
  const std::vector<hw::ClusterHost>& hosts = cluster.hosts;
  const std::size_t first =
      std::ranges::find(hosts, *checked.begin(), &hw::ClusterHost::name) - hosts.begin();
  const std::size_t stride = is_wide ? hosts.size() / far_host_count + 1 : 1;
  for (std::size_t step = stride;
       step < hosts.size() && (is_wide || names.size() <= least_peer_host_count); step += stride)
    if (const hw::ClusterHost& host = hosts[(first + step) % hosts.size()]; host.devices)
      names.insert(host.name);
  return names;
}

std::set<std::string> hosts_named(const hw::Cluster& cluster,
                                  const std::vector<std::string>& words) {
  std::vector<std::string_view> known;
  for (const hw::ClusterHost& host : cluster.hosts)
    if (host.devices) known.push_back(host.name);
  std::ranges::sort(known);
  for (const std::string& word : words)
    if (!std::ranges::binary_search(known, word))
      throw InputError(
          fmt::format("--hosts: the cluster file has no host {} with devices; did you mean {}?",
                      quote(word), quote(nearest(word, known))));
  if (words.empty()) throw InputError("--hosts: name at least one host");
  return {words.begin(), words.end()};
}

/// Throws RunError where no agent answers.
std::vector<NicCheck> check_among(hw::Cluster cluster, const std::set<std::string>& checked,
                                  const KnownFabric& known, bool is_wide) {
  narrow(cluster, hosts_to_ask(cluster, checked, known.topology.get(), is_wide));
  hw::Controller controller(cluster);
  const auto seed = static_cast<std::uint64_t>(controller.now().time_since_epoch().count());
  std::vector<NicCheck> nics =
      check_nics(controller, checked, known.topology.get(), known.findings, seed);
  const std::vector<std::string> lacks = controller.lacks();
  for (std::size_t host = 0; host < lacks.size(); ++host)
    if (const std::string& name = cluster.hosts[host].name;
        checked.contains(name) && !lacks[host].empty())
      nics.push_back({name, "", "unprobed", lacks[host]});
  std::ranges::sort(nics, {}, [](const NicCheck& nic) { return std::tie(nic.host, nic.endpoint); });
  return nics;
}

}  // namespace

HostChecks check_hosts(const hw::Cluster& cluster, const std::vector<std::string>& hosts) {
  const std::set<std::string> checked = hosts_named(cluster, hosts);
  HostChecks result;
  const KnownFabric known = known_fabric(cluster.fabric, result.warnings);
  try {
    result.nics = check_among(cluster, checked, known, false);
    if (std::ranges::none_of(result.nics, &NicCheck::lacks_peers)) return result;
  } catch (const RunError& error) {
    log_debug(error.what());
  }
  result.nics = check_among(cluster, checked, known, true);
  return result;
}

}  // namespace fabricscope
