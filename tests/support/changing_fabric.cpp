#include "tests/support/changing_fabric.h"

#include <fmt/core.h>

#include <algorithm>

namespace fabricscope {

ChangingFabric::ChangingFabric(std::uint32_t leaves, std::uint32_t spines, std::uint32_t host_count,
                               std::uint64_t seed)
    : leaf_count(leaves), spine_count(spines), hosts(host_count), random_(seed) {
  hosts.back().is_listed = false;
  for (std::uint32_t nic = 0; nic < 2 * host_count; ++nic)
    nic_cables.push_back({nic, nic % leaves, fmt::format("10.250.{}.{}", nic / 2, nic % 2 + 1),
                          free_port(nic % leaves)});
  for (std::uint32_t leaf = 0; leaf < leaves; ++leaf)
    for (std::uint32_t spine = 0; spine < spines; ++spine)
      if (spine != leaf % spines)
        uplinks.push_back({leaf, spine, free_port(leaf), free_port(leaves + spine)});
}

Address ChangingFabric::free_port(std::uint32_t switch_number) const {
  for (std::uint32_t port = 1;; ++port) {
    Address address = fmt::format("10.{}.{}.1", switch_number, port);
    const auto holds = [&](const Cable& cable) {
      return cable.lower_address == address || cable.upper_address == address;
    };
    if (std::ranges::none_of(nic_cables, holds) && std::ranges::none_of(uplinks, holds))
      return address;
  }
}

std::vector<EndpointInfo> ChangingFabric::endpoints() {
  listed_.clear();
  std::vector<EndpointInfo> all;
  for (std::uint32_t nic = 0; nic < nic_cables.size(); ++nic) {
    if (!hosts[nic / 2].is_listed) continue;
    listed_.push_back(nic);
    const std::string host = fmt::format("h{}", nic / 2);
    const std::string device = fmt::format("nic{}", nic % 2);
    all.push_back(
        {fmt::format("{}/{}", host, device), host, device, {{0, nic_cables[nic].lower_address}}});
  }
  return all;
}

auto ChangingFabric::way(std::uint32_t src, std::uint32_t dst, SourcePort port) const
    -> std::vector<Hop> {
  const Cable& first = nic_cables[src];
  const Cable& last = nic_cables[dst];
  std::vector<Hop> hops{{&first, &first.upper_address}};
  if (first.upper != last.upper) {
    std::vector<std::pair<const Cable*, const Cable*>> choices;
    for (const Cable& up : uplinks)
      if (up.lower == first.upper && up.is_routed)
        for (const Cable& down : uplinks)
          if (down.lower == last.upper && down.is_routed && down.upper == up.upper)
            choices.emplace_back(&up, &down);
    if (choices.empty()) return hops;
    const auto [up, down] = choices[mix(mix(src, dst), mix(port, hash_seed)) % choices.size()];
    hops.insert(hops.end(), {{up, &up->upper_address}, {down, &down->lower_address}});
  }
  hops.push_back({&last, nullptr});
  return hops;
}

std::vector<Trace> ChangingFabric::trace(std::span<const TraceRequest> requests) {
  std::vector<Trace> traces;
  for (const TraceRequest& request : requests) {
    Trace& trace = traces.emplace_back();
    const std::uint32_t src = listed_[request.src.endpoint];
    if (!hosts[src / 2].has_agent) {
      trace.status = ProbeStatus::source_down;
      continue;
    }
    for (const Hop& hop : way(src, listed_[request.dst.endpoint], request.sport)) {
      if (!hop.cable->is_up || hop.address == nullptr) break;
      trace.hops.emplace_back(*hop.address);
    }
  }
  trace_count += requests.size();
  wait_until(now_ + std::chrono::milliseconds(5));
  return traces;
}

std::uint32_t ChangingFabric::arriving(std::uint32_t count, std::uint32_t src, std::uint32_t dst,
                                       SourcePort port, Duration& time) {
  const std::vector<Hop> hops = way(src, dst, port);
  double pass_rate = hops.back().address == nullptr ? 1 : 0;
  for (const Hop& hop : hops) {
    pass_rate *= hop.cable->is_up ? 1 - hop.cable->loss_rate : 0;
    time += std::chrono::microseconds(1) + hop.cable->delay;
  }
  return pass_rate == 1 ? count : count - random_.binomial(count, 1 - pass_rate);
}

std::vector<ProbeResult> ChangingFabric::run(std::span<const Probe> probes,
                                             const BatchTiming& timing) {
  constexpr std::uint32_t slice_count = 3;
  std::vector<ProbeResult> results(probes.size(), {.delivered = 0});
  for (std::uint32_t slice = 0; slice < slice_count; ++slice) {
    for (std::size_t at = 0; at < probes.size(); ++at) {
      const Probe& probe = probes[at];
      ProbeResult& result = results[at];
      const std::uint32_t src = listed_[probe.src.endpoint];
      const std::uint32_t dst = listed_[probe.dst.endpoint];
      if (!hosts[src / 2].has_agent) result = {.status = ProbeStatus::source_down};
      if (!hosts[dst / 2].has_agent) result = {.status = ProbeStatus::destination_down};
      if (result.status != ProbeStatus::ok) continue;
      const std::uint32_t count = (probe.packet_count + slice) / slice_count;
      Duration time = from_ns(random_.exponential(20));
      const std::uint32_t delivered = arriving(count, src, dst, probe.sport, time);
      const std::uint32_t received =
          probe.one_way ? delivered : arriving(delivered, dst, src, probe.reply_sport, time);
      result.sent += count;
      result.delivered = result.delivered.value_or(0) + delivered;
      result.received += received;
      if (received > 0 && !probe.one_way && (slice < 2 || !result.rtt_p50))
        result.rtt_p50 = result.rtt_p99 = time;
    }
    wait_until(now_ +
               std::chrono::ceil<Instant::duration>(
                   std::max<Duration>(timing.spread, std::chrono::milliseconds(3)) / slice_count));
  }
  return results;
}

std::vector<CounterSample> ChangingFabric::read_counters() {
  std::vector<CounterSample> samples;
  for (std::uint32_t place = 0; place < listed_.size(); ++place)
    if (Cable& cable = nic_cables[listed_[place]]; hosts[cable.lower / 2].has_agent)
      samples.push_back({.endpoint = place,
                         .counters = {.link_downs = std::exchange(cable.down_count, 0)},
                         .rate_gbps = cable.is_up ? 400 : 0});
  return samples;
}

void ChangingFabric::wait_until(Instant moment) {
  while (!agenda_.empty() && agenda_.begin()->first <= moment) {
    const auto event = agenda_.extract(agenda_.begin());
    now_ = std::max(now_, event.key());
    event.mapped()();
  }
  now_ = std::max(now_, moment);
}

}  // namespace fabricscope
