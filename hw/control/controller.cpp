#include "hw/control/controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "hw/ascend/hccn_tool.h"
#include "hw/control/probe_batch.h"
#include "hw/control/reply_controls.h"
#include "hw/host/stop_signal.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/random.h"
#include "model/basics/text.h"
#include "model/io/counter_file.h"

namespace fabricscope::hw {
namespace {

struct CounterBase {
  std::uint64_t incarnation = 0;
  Counters totals;
  std::uint64_t received_count = 0;
};

std::vector<SourcePort> usable_ports(const RosterNic& nic, const ProbeSettings& settings) {
  std::vector<SourcePort> ports;
  if (nic.state && !nic.state->source_ports().empty()) {
    for (const std::uint32_t port : nic.state->source_ports())
      if (port - settings.first_port < settings.port_count)
        ports.push_back(static_cast<SourcePort>(port));
  } else if (settings.port_count < source_port_count) {
    for (std::uint32_t offset = 0; offset < settings.port_count; ++offset)
      ports.push_back(static_cast<SourcePort>(settings.first_port + offset));
  }
  return ports;
}

void require_fit(const std::string& name, const RosterNic& nic, const ProbeSettings& settings) {
  if (!nic.state) return;
  if (settings.payload_bytes > nic.state->max_payload_bytes())
    throw InputError(fmt::format(
        "payload_bytes is {}, but {} takes at most {}; lower it, or raise that NIC's MTU and the "
        "agent's --max-payload-bytes",
        settings.payload_bytes, name, nic.state->max_payload_bytes()));
  if (!nic.state->source_ports().empty() && usable_ports(nic, settings).empty())
    throw InputError(name + " has no source port in the range of sport_begin and sport_count; " +
                     "leave those keys out");
}

bool can_steer(const RosterNic& nic) {
  return !nic.state || nic.state->steering() != name_of(Steering::none);
}

Trace read_trace(const rpc::TracedFlow& flow) {
  if (flow.unsupported()) return {.status = ProbeStatus::unsupported};
  Trace trace{.is_direct = flow.is_direct()};
  for (const std::string& hop : flow.hops())
    trace.hops.push_back(hop.empty() ? std::nullopt : std::optional(hop));
  return trace;
}

}  // namespace

Duration window_delay(const BatchTiming& timing) {
  if (timing.spread <= longest_spread) return {};
  return Duration(Random(timing.seed).below((timing.spread - longest_spread).count()));
}

struct Controller::State {
  State(Cluster cluster, std::span<const EndpointInfo> remembered, std::shared_ptr<Dialer> dialer,
        bool heeds_stop)
      : fleet(std::move(cluster), std::move(dialer)),
        roster(fleet, remembered, heeds_stop),
        reply_controls(settings().first_port, settings().port_count) {}

  const ProbeSettings& settings() const { return fleet.cluster().probe; }
  const std::string& host_name(const RosterNic& nic) const {
    return fleet.cluster().hosts[nic.host].name;
  }
  std::string endpoint_name(const RosterNic& nic) const {
    return host_name(nic) + "/" + nic.device;
  }

  ProbeStatus status_before_tracing(const TraceRequest& request) const {
    const auto& nics = roster.nics();
    FABRICSCOPE_CHECK(request.src.endpoint < nics.size() && request.dst.endpoint < nics.size());
    if (!roster.is_ready(request.src.endpoint)) return ProbeStatus::source_down;
    const bool can_send = request.src.plane == 0 && request.dst.plane == 0 &&
                          can_send_from(nics[request.src.endpoint], request.sport, settings());
    return can_send ? ProbeStatus::ok : ProbeStatus::unsupported;
  }

  rpc::TraceFlows trace_order() const {
    rpc::TraceFlows order;
    *order.mutable_marking() = make_marking(settings());
    order.set_max_hops(settings().max_hops);
    order.set_timeout_ms(static_cast<std::uint32_t>(settings().trace_timeout.count()));
    order.set_traces_per_second(settings().traces_per_second);
    return order;
  }

  bool is_ascend() const { return settings().transport == TransportKind::ascend; }

  std::chrono::milliseconds tracing_time(std::size_t flow_count) const {
    const TraceSettings pace{0, settings().max_hops, settings().trace_timeout,
                             settings().traces_per_second};
    if (!is_ascend()) return longest_trace_time(flow_count, pace) + pace.timeout;
    std::chrono::milliseconds pause{};
    for (const RosterNic& nic : roster.nics())
      if (nic.state)
        pause = std::max(pause, std::chrono::milliseconds(nic.state->trace_pause_ms()));
    return std::min<std::chrono::milliseconds>(
        static_cast<std::int64_t>(flow_count) * (pause + 2 * HccnTool::trace_time(pace.max_hops)),
        std::chrono::days(7));
  }

  void trace_part(std::span<const TraceRequest> requests, std::span<Trace> traces) {
    std::map<std::size_t, std::vector<std::size_t>> shares;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      traces[i].status = status_before_tracing(requests[i]);
      if (traces[i].status == ProbeStatus::ok)
        shares[roster.nics()[requests[i].src.endpoint].host].push_back(i);
    }
    std::vector<HostRequest> orders;
    std::size_t most = 0;
    for (const auto& [host, share] : shares) {
      rpc::TraceFlows& order = *orders.emplace_back(HostRequest{host}).request.mutable_trace();
      order = trace_order();
      for (const std::size_t i : share)
        *order.add_flows() = make_train(roster.nics()[requests[i].src.endpoint],
                                        roster.nics()[requests[i].dst.endpoint], requests[i].sport);
      most = std::max(most, share.size());
    }
    const auto responses = roster.ask(std::move(orders), tracing_time(most));
    auto response = responses.begin();
    for (const auto& [host, share] : shares) {
      for (int place = 0; place < std::ssize(share); ++place)
        traces[share[place]] = response->error().empty() && place < response->traces_size()
                                   ? read_trace(response->traces(place))
                                   : Trace{.status = ProbeStatus::source_down};
      ++response;
    }
  }

  /// The first reading of each incarnation only sets the base.
  CounterSample sample_of(std::uint32_t nic, const rpc::NicCounters& reading) {
    CounterBase base{roster.incarnation(roster.nics()[nic].host), {}, reading.received_count()};
    const CounterBase& before = counter_bases[nic];
    const auto rise = [&](std::uint64_t from, std::uint64_t to) {
      return before.incarnation == base.incarnation && to > from ? to - from : 0;
    };
    CounterSample sample{.endpoint = nic};
    for (int i = 0; i < std::min<int>(reading.totals_size(), counter_members.size()); ++i) {
      const auto member = counter_members[i];
      base.totals.*member = reading.totals(i);
      sample.counters.*member = rise(before.totals.*member, base.totals.*member);
    }
    if (reading.has_rate_gbps()) sample.rate_gbps = reading.rate_gbps();
    if (reading.has_received_count())
      sample.received_count = rise(before.received_count, base.received_count);
    // A counter that jumps, as when a driver is loaded anew, tells no load.
    const auto load_of = [](double gbps) { return gbps >= 0 && gbps <= max_port_gbps ? gbps : 0; };
    sample.load = {load_of(reading.received_gbps()), load_of(reading.sent_gbps())};
    counter_bases[nic] = base;
    return sample;
  }

  Fleet fleet;
  Roster roster;
  std::map<std::uint32_t, CounterBase> counter_bases;
  ReplyControls reply_controls;
  /// The wall clock is read once, so that rounds keep their pace when it is set.
  Instant steady_origin =
      std::chrono::system_clock::now() - std::chrono::steady_clock::now().time_since_epoch();
};

Controller::Controller(Cluster cluster, std::span<const EndpointInfo> remembered,
                       std::shared_ptr<Dialer> dialer, bool heeds_stop)
    : state_(
          std::make_unique<State>(std::move(cluster), remembered, std::move(dialer), heeds_stop)) {
  std::vector<std::string> unsteered;
  for (const RosterNic& nic : state_->roster.nics()) {
    require_fit(state_->endpoint_name(nic), nic, state_->settings());
    if (!can_steer(nic)) unsteered.push_back(state_->endpoint_name(nic));
  }
  if (!unsteered.empty())
    log_warning(fmt::format(
        "paths cannot be pinned from {} ({}), for a driver that hides its UDP source port or a "
        "bond; links that no other NIC can steer to are named in groups",
        count_of(unsteered.size(), "NIC"), some_of(unsteered)));
  Controller::read_counters();
}

Controller::~Controller() = default;

Capabilities Controller::capabilities() const {
  return {.can_steer = std::ranges::any_of(state_->roster.nics(), can_steer),
          .can_steer_replies = !state_->is_ascend(),
          .traces_may_mislead = true,
          .traces_are_scarce = state_->is_ascend()};
}

std::vector<EndpointInfo> Controller::endpoints() {
  state_->roster.refresh();
  std::vector<EndpointInfo> endpoints;
  for (const RosterNic& nic : state_->roster.nics())
    endpoints.push_back(
        {state_->endpoint_name(nic),
         state_->host_name(nic),
         nic.device,
         {{0, nic.address.text(), usable_ports(nic, state_->settings()), can_steer(nic)}}});
  return endpoints;
}

std::vector<Trace> Controller::trace(std::span<const TraceRequest> requests) {
  state_->roster.refresh();
  std::vector<Trace> traces(requests.size());
  for (std::size_t first = 0; first < requests.size(); first += max_trains_per_request) {
    const auto count = std::min<std::size_t>(max_trains_per_request, requests.size() - first);
    state_->trace_part(requests.subspan(first, count), std::span(traces).subspan(first, count));
  }
  return traces;
}

std::vector<ProbeResult> Controller::run(std::span<const Probe> probes, const BatchTiming& timing) {
  const Duration delay = window_delay(timing);
  BatchTiming window = timing;
  window.spread = std::clamp<Duration>(timing.spread, {}, longest_spread);
  if (wait_for_stop(std::chrono::floor<std::chrono::nanoseconds>(delay))) window.spread = {};
  state_->roster.refresh();
  const auto send = [&](std::span<const Probe> trains, bool is_first) {
    if (!is_first) window.spread = {};
    return run_probe_batch(state_->roster, state_->settings(), trains, window);
  };
  return state_->is_ascend() ? state_->reply_controls.run(probes, send) : send(probes, true);
}

std::vector<CounterSample> Controller::read_counters() {
  Roster& roster = state_->roster;
  roster.refresh();
  std::map<std::size_t, std::vector<std::uint32_t>> shares;
  for (std::uint32_t nic = 0; nic < roster.nics().size(); ++nic)
    if (roster.is_ready(nic)) shares[roster.nics()[nic].host].push_back(nic);
  std::vector<HostRequest> orders;
  for (const auto& [host, share] : shares) {
    auto& order = *orders.emplace_back(HostRequest{host}).request.mutable_read_counters();
    for (const std::uint32_t nic : share)
      if (const auto& state = roster.nics()[nic].state) order.add_nics(state->handle());
  }
  const auto responses = roster.ask(std::move(orders));
  std::vector<CounterSample> samples;
  auto response = responses.begin();
  for (const auto& [host, share] : shares) {
    for (int place = 0; place < response->counters_size() && place < std::ssize(share); ++place) {
      const rpc::NicCounters& reading = response->counters(place);
      if (reading.totals().empty()) {
        roster.lose(share[place]);
        continue;
      }
      CounterSample sample = state_->sample_of(share[place], reading);
      if (sample.counters != Counters() || sample.rate_gbps) samples.push_back(std::move(sample));
    }
    ++response;
  }
  return samples;
}

Instant Controller::now() const {
  return state_->steady_origin + std::chrono::steady_clock::now().time_since_epoch();
}

void Controller::wait_until(Instant moment) { wait_for_stop(moment - now()); }

const Cluster& Controller::cluster() const { return state_->fleet.cluster(); }

void Controller::heed_stop() { state_->roster.heed_stop(); }

std::vector<std::string> Controller::lacks() const {
  std::vector<std::string> lacks;
  for (std::size_t host = 0; host < state_->roster.host_count(); ++host)
    lacks.push_back(state_->roster.lack(host));
  return lacks;
}

std::vector<bool> Controller::agents_up() const {
  std::vector<bool> states(state_->roster.host_count());
  for (std::size_t host = 0; host < states.size(); ++host)
    states[host] = state_->roster.is_up(host);
  return states;
}

}  // namespace fabricscope::hw
