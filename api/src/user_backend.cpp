#include "api/src/user_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "api/src/access.h"
#include "model/basics/text.h"
#include "model/graph/ip_address.h"
#include "model/probing/train_times.h"

namespace fabricscope {
namespace {

void check_result_count(std::string_view call, std::size_t count, std::size_t expected_count) {
  if (count != expected_count)
    throw InputError(fmt::format("Backend::{} returned {} for {}; return one for each, in order",
                                 call, count_of(count, "result"),
                                 count_of(expected_count, "item")));
}

ProbeResult checked_result(const v1::Ping& ping, v1::PingResult& given) {
  using enum v1::PingResult::Status;
  if (given.status != ok)
    return {.status = given.status == source_down ? ProbeStatus::source_down
                                                  : ProbeStatus::destination_down};
  const std::uint32_t delivered_count = given.delivered_count.value_or(given.received_count);
  if (given.sent_count > ping.packet_count || delivered_count > given.sent_count ||
      given.received_count > delivered_count)
    throw InputError(
        fmt::format("Backend::ping: of {} asked for, {} were sent, {} delivered and {} received; "
                    "no count may exceed the one before it",
                    count_of(ping.packet_count, "packet"), given.sent_count, delivered_count,
                    given.received_count));
  if (!std::ranges::all_of(given.round_trips_ns,
                           [](double time_ns) { return time_ns >= 0 && time_ns <= 1e15; }))
    throw InputError("Backend::ping: a round trip must take from 0 to 1e15 ns");
  ProbeResult result{.sent = given.sent_count,
                     .received = given.received_count,
                     .delivered = ping.is_one_way ? given.received_count : given.delivered_count};
  if (given.received_count > 0 && !given.round_trips_ns.empty())
    summarise_times(given.round_trips_ns, result);
  return result;
}

}  // namespace

UserBackend::UserBackend(v1::Backend& backend) : backend_(backend) {
  std::set<std::string> names;
  std::set<Address> addresses;
  for (const v1::Nic& nic : backend.nics()) {
    const Address address = canonical_address(nic.address);
    if (nic.name.empty() || address.empty() || !names.insert(nic.name).second ||
        !addresses.insert(address).second)
      throw InputError(fmt::format("Backend::nics: {} at {} needs a name and an address of its own",
                                   quote(nic.name), quote(nic.address)));
    endpoints_.push_back({nic.name, nic.server, "", {{0, address}}});
  }
}

std::vector<Trace> UserBackend::trace(std::span<const TraceRequest> requests) {
  if (requests.empty()) return {};
  const std::vector<v1::Trace> traces =
      backend_.trace(v1::converted(requests, [](const TraceRequest& request) {
        return v1::Flow{request.src.endpoint, request.dst.endpoint, request.sport};
      }));
  check_result_count("trace", traces.size(), requests.size());
  return v1::converted(traces, [](const v1::Trace& given) {
    Trace trace{.status = given.was_sent ? ProbeStatus::ok : ProbeStatus::source_down};
    for (const std::string& hop : given.hops)
      trace.hops.push_back(hop.empty() ? std::nullopt : std::optional(canonical_address(hop)));
    while (!trace.hops.empty() && !trace.hops.back()) trace.hops.pop_back();
    return trace;
  });
}

std::vector<ProbeResult> UserBackend::run(std::span<const Probe> probes,
                                          const BatchTiming& timing) {
  if (probes.empty()) return {};
  const std::vector<v1::Ping> pings = v1::converted(probes, [](const Probe& probe) {
    return v1::Ping{{probe.src.endpoint, probe.dst.endpoint, probe.sport},
                    probe.reply_sport,
                    probe.packet_count,
                    probe.one_way};
  });
  std::vector<v1::PingResult> given =
      backend_.ping(pings, {to_ns(timing.timeout), to_ns(timing.spread)});
  check_result_count("ping", given.size(), pings.size());
  std::vector<ProbeResult> results;
  results.reserve(pings.size());
  for (std::size_t at = 0; at < pings.size(); ++at)
    results.push_back(checked_result(pings[at], given[at]));
  return results;
}

std::vector<CounterSample> UserBackend::read_counters() {
  return v1::converted(backend_.read_counters(), [&](const v1::NicCounters& given) {
    if (given.nic >= endpoints_.size())
      throw InputError(fmt::format("Backend::read_counters: there is no NIC {} among {}", given.nic,
                                   endpoints_.size()));
    for (const double gbps : {given.rate_gbps.value_or(0), given.received_gbps, given.sent_gbps})
      if (std::isnan(gbps) || gbps < 0 || gbps > 1e6)
        throw InputError(
            "Backend::read_counters: rate_gbps, received_gbps and sent_gbps must be from 0 to 1e6");
    return CounterSample{
        .endpoint = given.nic,
        .counters = {given.cnp_sent_count, given.cnp_received_count, given.ecn_marked_count,
                     given.pause_sent_count, given.pause_received_count, given.discard_count,
                     given.crc_error_count, given.link_down_count},
        .rate_gbps = given.rate_gbps,
        .received_count = given.received_count,
        .load = {given.received_gbps, given.sent_gbps}};
  });
}

}  // namespace fabricscope
