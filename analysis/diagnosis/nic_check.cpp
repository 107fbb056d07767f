#include "analysis/diagnosis/nic_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/diagnosis/tuning.h"
#include "analysis/diagnosis/wording.h"
#include "model/basics/quantile.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// A loss of 2% passes one exchange 3 times in a thousand, and one of 5% once in 37 million.
constexpr std::uint32_t check_packet_count = 400;
constexpr std::uint32_t tolerated_loss_count = 1;
constexpr std::chrono::milliseconds check_timeout{200};
/// Most NICs pass with their first peer. The others get these too, lest a bad peer fail them.
constexpr std::size_t further_peer_count = 3;
constexpr std::size_t peer_count = 1 + further_peer_count;

const std::string& host_of(const Node& node) {
  return node.server.empty() ? node.name : node.server;
}

/// Breadth first, of those that `is_peer`, until there are enough.
template <typename IsPeer>
std::vector<NodeId> nearest_endpoints(const Topology& topology, NodeId from,
                                      const IsPeer& is_peer) {
  std::vector<NodeId> peers;
  std::vector<NodeId> queue{from};
  std::set<NodeId> seen{from};
  for (std::size_t next = 0; next < queue.size() && peers.size() < peer_count; ++next) {
    const auto arcs = topology.arcs_from(queue[next]);
    // Each starts elsewhere, so that no peer serves a whole leaf.
    const std::size_t first =
        std::ranges::find(arcs, from, [&](ArcId arc) { return topology.head(arc); }) - arcs.begin();
    for (std::size_t step = 0; step < arcs.size() && peers.size() < peer_count; ++step) {
      const NodeId node = topology.head(arcs[(first + step) % arcs.size()]);
      if (!seen.insert(node).second) continue;
      if (topology.is_endpoint(node) && is_peer(node)) peers.push_back(node);
      if (topology.forwards(node)) queue.push_back(node);
    }
  }
  return peers;
}

class NicChecker {
 public:
  NicChecker(ProbeBackend& backend, const Topology* topology, std::uint64_t seed)
      : backend_(backend), topology_(topology), endpoints_(backend.endpoints()), random_(seed) {
    for (std::uint32_t place = 0; place < endpoints_.size(); ++place)
      places_[endpoints_[place].name] = place;
  }

  std::vector<NicCheck> check(const std::set<std::string>& hosts,
                              std::span<const Finding> findings) {
    for (std::uint32_t place = 0; place < endpoints_.size(); ++place)
      if (hosts.contains(endpoints_[place].server)) trials_.push_back({place, peers_of(place)});
    exchange(0, 1);
    exchange(1, peer_count);
    for (const CounterSample& sample : backend_.read_counters())
      if (sample.rate_gbps && sample.switch_name.empty())
        rates_gbps_[sample.endpoint] = *sample.rate_gbps;
    std::vector<NicCheck> checks;
    for (const Trial& trial : trials_) {
      NicCheck& check = checks.emplace_back(judge(trial));
      if (check.is_healthy()) judge_rate(trial, check);
      if (check.is_healthy()) judge_findings(findings, check);
    }
    if (topology_ != nullptr)
      for (const NodeId id : topology_->endpoints())
        if (const Node& node = topology_->node(id);
            hosts.contains(host_of(node)) && !places_.contains(node.name))
          checks.push_back({host_of(node), node.name, "unprobed", "its agent does not offer it"});
    return checks;
  }

 private:
  struct Trial {
    std::uint32_t nic = 0;
    std::vector<std::uint32_t> peers;
    /// The whole exchange that lost least.
    std::optional<ProbeResult> best;
    std::uint32_t best_peer = 0;
    std::uint32_t tried_count = 0;

    bool is_clean() const { return best && best->sent - best->answered() <= tolerated_loss_count; }
  };

  std::vector<std::uint32_t> peers_of(std::uint32_t nic) const {
    std::vector<std::uint32_t> peers;
    if (const auto node =
            topology_ == nullptr ? std::nullopt : topology_->find_node(endpoints_[nic].name))
      for (const NodeId peer : nearest_endpoints(*topology_, *node, [&](NodeId other) {
             return places_.contains(topology_->node(other).name) &&
                    host_of(topology_->node(other)) != endpoints_[nic].server;
           }))
        peers.push_back(places_.at(topology_->node(peer).name));
    // Devices of one name are usually on one rail.
    for (const bool is_same_device : {true, false})
      for (std::size_t step = 1; step < endpoints_.size() && peers.size() < peer_count; ++step)
        if (const auto other = static_cast<std::uint32_t>((nic + step) % endpoints_.size());
            endpoints_[other].server != endpoints_[nic].server &&
            (endpoints_[other].device == endpoints_[nic].device) == is_same_device &&
            std::ranges::count(peers, other) == 0)
          peers.push_back(other);
    return peers;
  }

  void exchange(std::size_t first_peer, std::size_t end_peer) {
    std::vector<Probe> probes;
    std::vector<Trial*> owners;
    for (Trial& trial : trials_)
      for (std::size_t at = first_peer;
           at < std::min(end_peer, trial.peers.size()) && !trial.is_clean(); ++at) {
        const Interface& own = endpoints_[trial.nic].interfaces.at(0);
        const Interface& other = endpoints_[trial.peers[at]].interfaces.at(0);
        probes.push_back({{trial.nic, own.plane},
                          {trial.peers[at], other.plane},
                          any_port(own, random_),
                          any_port(other, random_),
                          check_packet_count});
        owners.push_back(&trial);
      }
    if (probes.empty()) return;
    const std::vector<ProbeResult> results = backend_.run(probes, {.timeout = check_timeout});
    for (std::size_t at = 0; at < results.size(); ++at) {
      Trial& trial = *owners[at];
      const ProbeResult& result = results[at];
      if (result.status != ProbeStatus::ok || result.sent < check_packet_count) continue;
      ++trial.tried_count;
      if (trial.best && trial.best->answered() >= result.answered()) continue;
      trial.best = result;
      trial.best_peer = probes[at].dst.endpoint;
    }
  }

  NicCheck judge(const Trial& trial) const {
    NicCheck check{endpoints_[trial.nic].server, endpoints_[trial.nic].name};
    check.lacks_peers = trial.peers.size() < 2 && !trial.is_clean();
    const auto say = [&](const char* verdict, std::string detail) {
      check.verdict = verdict;
      check.detail = std::move(detail);
      return check;
    };
    if (const auto rate = rates_gbps_.find(trial.nic);
        rate != rates_gbps_.end() && rate->second == 0)
      return say("dead", "it reports its port down");
    if (!trial.best)
      return say("unprobed", trial.peers.empty()
                                 ? "no other host offers a NIC to probe it from"
                                 : "it has no route, or an agent failed or was held up");
    const std::uint32_t lost_count = trial.best->sent - trial.best->answered();
    check.loss_rate = static_cast<double>(lost_count) / trial.best->sent;
    const std::string counts = fmt::format("{} of {} packets lost with {}", lost_count,
                                           trial.best->sent, endpoints_[trial.best_peer].name);
    if (trial.is_clean()) return say("healthy", counts);
    return say(trial.best->answered() == 0 ? "dead" : "lossy",
               trial.tried_count == 1
                   ? counts + ", its only peer, which may be the faulty one"
                   : fmt::format("{}, the best of {} peers", counts, trial.tried_count));
  }

  void judge_rate(const Trial& trial, NicCheck& check) const {
    const diagnosing::Tuning tuning;
    std::vector<double> rates_gbps;
    for (const auto& [nic, rate_gbps] : rates_gbps_)
      if (nic != trial.nic && rate_gbps > 0 &&
          endpoints_[nic].device == endpoints_[trial.nic].device)
        rates_gbps.push_back(rate_gbps);
    const auto own = rates_gbps_.find(trial.nic);
    if (own == rates_gbps_.end() || rates_gbps.size() < tuning.counters.least_rated_peer_count)
      return;
    const double usual_gbps = median(std::move(rates_gbps));
    if (own->second >= tuning.rate.healthy_share * usual_gbps) return;
    check.verdict = "slow";
    check.detail =
        fmt::format("it reports {:g} Gb/s, where its peers have {:g}", own->second, usual_gbps);
  }

  /// A cable that flaps, or loses little, passes so short a test.
  static void judge_findings(std::span<const Finding> findings, NicCheck& check) {
    for (const Finding& finding : findings) {
      const bool is_named =
          finding.node == check.endpoint ||
          (finding.cables.size() == 1 && (finding.cables[0].a.node == check.endpoint ||
                                          finding.cables[0].b.node == check.endpoint));
      const bool is_disproved =
          finding.kind == FindingKind::down || finding.kind == FindingKind::agent_down;
      const bool is_load =
          finding.kind == FindingKind::congestion || finding.kind == FindingKind::slow_host;
      if (!finding.open || !is_named || is_disproved || is_load) continue;
      check.verdict = "faulty";
      check.detail = "the monitor reports: " + headline(finding);
    }
  }

  ProbeBackend& backend_;
  const Topology* topology_;
  std::vector<EndpointInfo> endpoints_;
  std::map<std::string, std::uint32_t> places_;
  Random random_;
  std::vector<Trial> trials_;
  std::map<std::uint32_t, double> rates_gbps_;
};

}  // namespace

std::set<std::string> nearest_hosts(const Topology& topology, const std::set<std::string>& hosts) {
  std::set<std::string> names;
  for (const NodeId node : topology.endpoints()) {
    const std::string& host = host_of(topology.node(node));
    if (!hosts.contains(host)) continue;
    for (const NodeId peer : nearest_endpoints(
             topology, node, [&](NodeId other) { return host_of(topology.node(other)) != host; }))
      names.insert(host_of(topology.node(peer)));
  }
  return names;
}

std::vector<NicCheck> check_nics(ProbeBackend& backend, const std::set<std::string>& hosts,
                                 const Topology* topology, std::span<const Finding> findings,
                                 std::uint64_t seed) {
  return NicChecker(backend, topology, seed).check(hosts, findings);
}

}  // namespace fabricscope
