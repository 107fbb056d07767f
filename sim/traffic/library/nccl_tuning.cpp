#include "sim/traffic/library/nccl_tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fabricscope::nccl {
namespace {

/// NCCL's planning figures for one protocol, from src/graph/tuning.cc and src/enqueue.cc at 2.30.
struct ProtocolFacts {
  double base_ns;
  /// For a ring, and for a tree.
  std::array<double, 2> local_hop_ns;
  std::array<double, 2> network_hop_ns;
  /// The share of Simple's rate that it reaches.
  std::array<double, 2> efficiency;
  double inflation;
  /// A channel is used only if it gets this much, and sends at most a chunk at a time.
  double least_channel_bytes;
  double chunk_bytes;
};

constexpr std::array<ProtocolFacts, 3> protocol_facts{{
    {6600, {600, 600}, {2700, 5000}, {0.5, 1 / 3.8}, 2, 4096, 32768},
    {14000, {1900, 1250}, {4000, 8500}, {0.92, 0.9375}, 128 / 120.0, 5120, 576000},
    {8400, {3400, 4000}, {14000, 14000}, {1, 1}, 1, 32768, 1048576},
}};

/// By protocol, the tenths of its rate that a tree reaches at 1 KiB, 2 KiB and so on, as it fills.
constexpr std::array<std::array<int, 19>, 3> tree_tenths{{
    {9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
    {10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
    {9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
}};

/// The wire's part in NCCL's network hops, for which the fabric's own latency stands in.
constexpr double assumed_wire_ns = 1400;
constexpr double tree_efficiency = 0.92;
/// Rates are in GB/s, on one, two and more servers. Those of LL across servers are for Intel hosts.
using ByServers = std::array<double, 3>;
struct GpuFacts {
  ByServers ll_rate;
  ByServers tree_channel_rate;
  double ll128_ring_channel_rate;
  ByServers ll128_tree_channel_rate;
  /// The factor on the latency that NCCL expects of a large ring all-reduce under Simple.
  double ring_plateau = 1.4;
};
constexpr std::array<GpuFacts, 4> gpu_facts{{
    {{39, 39, 20.4}, {26.5, 18.5, 10}, 20, {20, 20, 20}, 1.9},
    {{87.7, 39, 20.4}, {24, 23.6, 17.8}, 20, {20, 20, 20}},
    {{141, 39, 20.4}, {38.7, 41.4, 36}, 36.7, {36.7, 36.7, 29}},
    {{282, 39, 20.4}, {70, 42.8, 24}, 40, {55.6, 31.67, 20}},
}};

/// One algorithm and protocol on one group of ranks.
class Candidate {
 public:
  Candidate(const Operation& operation, const Shape& shape, GpuKind gpu)
      : shape_(shape),
        pattern_(operation.pattern),
        bytes_(static_cast<double>(operation.size_bytes)),
        protocol_(operation.protocol.value_or(Protocol::simple)),
        facts_(protocol_facts.at(static_cast<std::size_t>(protocol_))),
        gpu_(gpu_facts.at(static_cast<std::size_t>(gpu))),
        is_tree_(is_tree(operation)),
        spans_(shape.server_count > 1),
        reach_(static_cast<std::size_t>(std::min(shape.server_count, 3.0)) - 1) {}

  /// What NCCL expects.
  double planned_ns() const {
    const double post_ns = !spans_ || is_tree_ ? 0 : protocol_ == Protocol::simple ? 3000 : 1000;
    double latency_ns = facts_.base_ns +
                        local_hop_count() * std::max(facts_.local_hop_ns.at(column()), post_ns) +
                        network_hop_count() * network_hop_ns();
    if (!is_tree_ && spans_ && protocol_ == Protocol::simple && pattern_ == Pattern::all_reduce &&
        bytes_ >= 64 * channel_count() * shape_.rank_count)
      latency_ns *= gpu_.ring_plateau;
    return latency_ns + bus_bytes() / (planned_rate() * filling());
  }

  HostTime time(const Demand& demand, const NcclSettings& settings) const {
    const NcclSettings usual;
    double transfer_ns = feeding_ns(demand, settings, 1) / efficiency();
    if (is_tree_) transfer_ns /= tree_efficiency;
    if (protocol_ == Protocol::ll)
      transfer_ns =
          std::max(transfer_ns, bus_bytes() / gpu_.ll_rate.at(reach_)) / settings.ll_rate_ratio;
    if (is_tree_) transfer_ns /= filling() * settings.tree_rate_ratio;

    const double post_ns =
        !spans_ || is_tree_ ? 0
                            : settings.post_ns * used_channel_count() / channel_count() *
                                  (protocol_ == Protocol::simple ? settings.simple_post_ratio : 1);
    const double local_ns = std::max(
        facts_.local_hop_ns.at(column()) * settings.local_hop_ns / usual.local_hop_ns, post_ns);
    const double remote_ns = std::max(
        (network_hop_ns() - assumed_wire_ns) * settings.network_hop_ns / usual.network_hop_ns +
            demand.network_latency_ns,
        post_ns);
    const double launch_ns = settings.launch_ns + facts_.base_ns - usual.launch_ns;
    const double latency_ns =
        launch_ns + local_hop_count() * local_ns + network_hop_count() * remote_ns;
    if (is_tree_ || pattern_ == Pattern::broadcast) return {latency_ns + transfer_ns, transfer_ns};

    // A ring takes as long as one chunk's journey, or as its slowest connection.
    const double slow_share = spans_ ? network_hop_count() / step_count() : 1;
    const double chunk_share =
        std::min(1.0, facts_.chunk_bytes * channel_count() * shape_.rank_count / bytes_);
    return {std::max(latency_ns + transfer_ns * slow_share * chunk_share,
                     launch_ns + (spans_ ? remote_ns : local_ns) + transfer_ns),
            transfer_ns};
  }

  HostTime wire_time(const Demand& demand) const {
    const double transfer_ns = feeding_ns(demand, {.scale_up_efficiency = 1}, 1);
    const double latency_ns = local_hop_count() * demand.local_latency_ns +
                              network_hop_count() * demand.network_latency_ns;
    if (is_tree_ || pattern_ == Pattern::broadcast) return {latency_ns + transfer_ns, transfer_ns};
    return {std::max(latency_ns, demand.longest_latency_ns + transfer_ns), transfer_ns};
  }

  /// Sends and receives, which all start at once.
  HostTime point_to_point_time(const Demand& demand, const NcclSettings& settings) const {
    const double transfer_ns = feeding_ns(demand, settings, settings.pair_rate_ratio);
    const double hop_ns = demand.peer_count > 0
                              ? settings.network_hop_ns + demand.network_latency_ns
                              : settings.local_hop_ns;
    // Posting and sending overlap, but not fully.
    return {
        settings.launch_ns + hop_ns + std::hypot(demand.peer_count * settings.peer_ns, transfer_ns),
        transfer_ns};
  }

 private:
  std::size_t column() const { return is_tree_ ? 1 : 0; }
  double efficiency() const {
    if (is_tree_ && !spans_ && protocol_ == Protocol::ll128) return 7 / 9.0;
    // A lone rank cannot share the work of a tree's node with another in its server.
    const bool is_lone = is_tree_ && shape_.rank_count == shape_.server_count;
    return facts_.efficiency.at(column()) * (is_lone ? 0.85 : 1);
  }
  double lap_count() const { return pattern_ == Pattern::all_reduce ? 2 : 1; }
  double step_count() const { return lap_count() * (shape_.rank_count - 1); }
  double bus_bytes() const {
    if (pattern_ == Pattern::broadcast) return bytes_;
    return is_tree_ ? 2 * bytes_ : bytes_ * step_count() / shape_.rank_count;
  }

  double network_hop_count() const {
    return lap_count() *
           (is_tree_ ? std::floor(std::log2(shape_.server_count)) : shape_.server_count - 1);
  }
  double local_hop_count() const {
    return is_tree_ ? 2 * (std::ceil(shape_.rank_count / shape_.server_count) - 1)
                    : step_count() - network_hop_count();
  }
  /// With one rank a server, nothing hides any of a ring's hop.
  double network_hop_ns() const {
    return facts_.network_hop_ns.at(shape_.rank_count == shape_.server_count ? 1 : column());
  }

  /// NCCL plans a channel for each 25 GB/s or so, and then runs each one twice.
  double planned_channel_count() const {
    return std::max(1.0, spans_ ? shape_.nic_count * std::ceil(shape_.nic_rate / 25)
                                : std::round(shape_.local_rate / 36));
  }
  double channel_count() const { return 2 * planned_channel_count(); }
  double used_channel_count() const {
    const double least_bytes = facts_.least_channel_bytes *
                               (protocol_ == Protocol::ll && !is_tree_ ? shape_.rank_count : 1);
    return std::clamp(std::floor(bytes_ / least_bytes), 1.0, channel_count());
  }

  double filling() const {
    const auto& tenths = tree_tenths.at(static_cast<std::size_t>(protocol_));
    const auto place = static_cast<std::size_t>(std::max(std::log2(bytes_) - 10, 0.0));
    return is_tree_ && place < tenths.size() ? tenths.at(place) / 10.0 : 1;
  }

  double planned_rate() const {
    double rate = shape_.local_rate > 0 ? shape_.local_rate * nvlink_efficiency : INFINITY;
    // Between two servers a tree sends each byte once, where a ring sends it twice.
    if (shape_.nic_rate > 0)
      rate = std::min(rate, shape_.nic_count * shape_.nic_rate * (is_tree_ && reach_ == 1 ? 2 : 1));
    const double channels = planned_channel_count();
    if (is_tree_)
      rate = std::min(rate * tree_efficiency, channels * gpu_.tree_channel_rate.at(reach_));
    rate *= efficiency();
    if (protocol_ == Protocol::ll) return std::min(rate, gpu_.ll_rate.at(reach_));
    if (protocol_ == Protocol::simple) return rate;
    return std::min(rate, channels * (is_tree_ ? gpu_.ll128_tree_channel_rate.at(reach_)
                                               : gpu_.ll128_ring_channel_rate));
  }

  double feeding_ns(const Demand& demand, const NcclSettings& settings, double nic_ratio) const {
    const auto ns_at = [](double bytes, double rate) { return rate > 0 ? bytes / rate : 0; };
    return std::max(ns_at(demand.nic_bytes, shape_.nic_rate * settings.nic_efficiency * nic_ratio),
                    ns_at(demand.local_bytes, shape_.local_rate * settings.scale_up_efficiency));
  }

  const Shape& shape_;
  Pattern pattern_;
  double bytes_;
  Protocol protocol_;
  const ProtocolFacts& facts_;
  const GpuFacts& gpu_;
  bool is_tree_;
  bool spans_;
  /// The column of a ByServers.
  std::size_t reach_;
};

}  // namespace

void choose(Operation& operation, const Shape& shape, const NcclSettings& settings) {
  if (!is_collective(operation.pattern)) return;
  const Algorithm named = operation.algorithm;
  const bool has_tree = operation.pattern == Pattern::all_reduce;
  if (named != Algorithm::automatic && named != Algorithm::ring &&
      (named != Algorithm::tree || !has_tree))
    throw InputError(fmt::format("NCCL has no {} algorithm for {}; use {}, or the library ideal",
                                 name_of(named), name_of(operation.pattern),
                                 has_tree ? "ring, tree or auto" : "ring or auto"));
  Operation trial = operation;
  std::optional<double> best_ns;
  for (const Algorithm algorithm : {Algorithm::ring, Algorithm::tree}) {
    if (named == Algorithm::automatic ? algorithm == Algorithm::tree && !has_tree
                                      : algorithm != named)
      continue;
    for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
      if (protocol == Protocol::ll128 && !settings.has_ll128) continue;
      trial.algorithm = algorithm;
      trial.protocol = protocol;
      const double time_ns = Candidate(trial, shape, settings.gpu).planned_ns();
      if (best_ns && time_ns >= *best_ns) continue;
      best_ns = time_ns;
      operation = trial;
    }
  }
}

double inflation_of(const Operation& operation) {
  const Protocol protocol = operation.protocol.value_or(Protocol::simple);
  return protocol_facts.at(static_cast<std::size_t>(protocol)).inflation;
}

HostTime host_time(const Operation& operation, const Shape& shape, const Demand& demand,
                   const NcclSettings& settings) {
  const Candidate candidate(operation, shape, settings.gpu);
  return is_collective(operation.pattern) ? candidate.time(demand, settings)
                                          : candidate.point_to_point_time(demand, settings);
}

HostTime wire_time(const Operation& operation, const Shape& shape, const Demand& demand) {
  return Candidate(operation, shape, GpuKind::hopper).wire_time(demand);
}

}  // namespace fabricscope::nccl
