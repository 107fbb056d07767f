#include "hw/control/probe_batch.h"

#include <fmt/core.h>

#include <map>

#include "hw/control/judge_probe.h"
#include "model/basics/error.h"
#include "model/basics/log.h"

namespace fabricscope::hw {
namespace {

/// The probes that each host takes part in, by their index.
using Shares = std::map<std::size_t, std::vector<std::uint32_t>>;

constexpr std::uint32_t npu_packets_per_second = 1000;

class ProbeBatch {
 public:
  ProbeBatch(Roster& roster, const ProbeSettings& settings, std::span<const Probe> probes,
             const BatchTiming& timing)
      : roster_(roster),
        settings_(settings),
        probes_(probes),
        timing_(timing),
        results_(probes.size()),
        fired_(probes.size()) {
    std::uint32_t largest_bytes = payload_limit_bytes;
    for (const RosterNic& one : roster.nics())
      if (one.state) largest_bytes = std::min(largest_bytes, one.state->max_payload_bytes());
    payload_bytes_ = settings.payload_bytes == 0 ? largest_bytes : settings.payload_bytes;
    contrast_bytes_ =
        std::min(contrast_payload_bytes(payload_bytes_, largest_bytes), largest_bytes);
  }

  std::vector<ProbeResult> run() {
    screen();
    const Shares responders = shares(&Probe::dst);
    const auto work = sending_time() + waiting_time();
    arm(responders, work);
    fire(shares(&Probe::src), work);
    collect(responders);
    log_summary();
    return std::move(results_);
  }

 private:
  const RosterNic& nic(const InterfaceRef& end) const { return roster_.nics()[end.endpoint]; }
  bool is_ascend() const { return settings_.transport == TransportKind::ascend; }
  bool is_open(std::uint32_t probe) const { return results_[probe].status == ProbeStatus::ok; }

  void log_summary() const {
    const auto count = [&](ProbeStatus status) {
      return std::count_if(results_.begin(), results_.end(),
                           [&](const ProbeResult& result) { return result.status == status; });
    };
    if (count(ProbeStatus::ok) == std::ssize(results_)) return;
    log_debug(
        fmt::format("of {} probes, {} had no sound source, {} no sound destination, and {} "
                    "were unsupported",
                    results_.size(), count(ProbeStatus::source_down),
                    count(ProbeStatus::destination_down), count(ProbeStatus::unsupported)));
  }

  ProbeStatus status_before_sending(const Probe& probe) const {
    const std::size_t nic_count = roster_.nics().size();
    FABRICSCOPE_CHECK(probe.src.endpoint < nic_count && probe.dst.endpoint < nic_count);
    if (!roster_.is_ready(probe.src.endpoint)) return ProbeStatus::source_down;
    if (!roster_.is_ready(probe.dst.endpoint)) return ProbeStatus::destination_down;
    const bool can_send =
        probe.src.plane == 0 && probe.dst.plane == 0 && probe.src != probe.dst &&
        can_send_from(nic(probe.src), probe.sport, settings_) &&
        (probe.one_way || can_send_from(nic(probe.dst), probe.reply_sport, settings_));
    return can_send ? ProbeStatus::ok : ProbeStatus::unsupported;
  }

  void screen() {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> loads(roster_.host_count());
    for (std::uint32_t i = 0; i < probes_.size(); ++i) {
      results_[i].status = status_before_sending(probes_[i]);
      if (!is_open(i)) continue;
      for (const InterfaceRef& end : {probes_[i].src, probes_[i].dst}) {
        auto& [train_count, packet_count] = loads[nic(end).host];
        packet_count += probes_[i].packet_count;
        if (++train_count > max_trains_per_request || packet_count > max_packets_per_request)
          throw InputError(
              "one batch of probes asks more than 4 million packets or 65,536 probes of one host; "
              "lower packets_per_probe");
      }
    }
  }

  Shares shares(InterfaceRef Probe::*end) const {
    Shares by_host;
    for (std::uint32_t i = 0; i < probes_.size(); ++i)
      if (is_open(i)) by_host[nic(probes_[i].*end).host].push_back(i);
    return by_host;
  }

  /// Of the busiest NIC, with room for an agent that wakes late and does not catch up.
  std::chrono::milliseconds sending_time() const {
    std::vector<std::uint64_t> packet_counts(roster_.nics().size());
    for (const Probe& probe : probes_) packet_counts[probe.src.endpoint] += probe.packet_count;
    const std::uint64_t most = *std::max_element(packet_counts.begin(), packet_counts.end());
    const std::uint32_t pace =
        std::min(settings_.packets_per_second, is_ascend() ? npu_packets_per_second : UINT32_MAX);
    return std::max(std::chrono::milliseconds(2 * most * 1000 / pace),
                    2 * std::chrono::ceil<std::chrono::milliseconds>(timing_.spread));
  }

  /// An NPU may have to connect, and to wait for the last replies, twice for each of its probes.
  std::chrono::milliseconds waiting_time() const {
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(timing_.timeout);
    if (!is_ascend()) return timeout;
    std::vector<std::int64_t> counts(roster_.nics().size());
    for (const Probe& probe : probes_) counts[probe.src.endpoint] += 2 + probe.packet_count / 60;
    return std::ranges::max(counts) * (timeout + std::chrono::seconds(1));
  }

  template <typename Order>
  void fill(Order& order, const std::vector<std::uint32_t>& share, bool is_responder) const {
    order.set_token(token_);
    order.set_setup_ms(static_cast<std::uint32_t>(settings_.agent_timeout.count() / 3));
    *order.mutable_marking() = make_marking(settings_);
    for (const std::uint32_t i : share) {
      const Probe& probe = probes_[i];
      rpc::Train& train = *order.add_trains();
      train = is_responder ? make_train(nic(probe.dst), nic(probe.src), probe.reply_sport)
                           : make_train(nic(probe.src), nic(probe.dst), probe.sport);
      train.set_id(i);
      train.set_packet_count(probe.packet_count);
      train.set_one_way(probe.one_way);
      train.set_has_contrast(probe.has_contrast && contrast_bytes_ != payload_bytes_);
    }
  }

  void lose_device(std::uint32_t probe, ProbeStatus status) {
    results_[probe].status = status;
    roster_.lose(
        (status == ProbeStatus::source_down ? probes_[probe].src : probes_[probe].dst).endpoint);
  }

  /// Asks each host, and hands `take` the tally of each probe that is still open.
  template <typename Write, typename Take>
  void exchange(const Shares& by_host, std::chrono::milliseconds work, ProbeStatus on_silence,
                const Write& write, const Take& take) {
    std::vector<HostRequest> requests;
    for (const auto& [host, share] : by_host)
      write(requests.emplace_back(HostRequest{host}).request, share);
    std::vector<rpc::Response> responses = roster_.ask(std::move(requests), work);
    auto response = responses.begin();
    for (const auto& [host, share] : by_host) {
      const bool has_answered =
          response->error().empty() && response->tallies_size() == std::ssize(share);
      for (int place = 0; place < std::ssize(share); ++place) {
        const std::uint32_t i = share[place];
        if (!is_open(i)) continue;
        if (!has_answered)
          results_[i].status = on_silence;
        else if (response->tallies(place).is_device_lost())
          lose_device(i, on_silence);
        else if (response->tallies(place).unsupported())
          results_[i].status = ProbeStatus::unsupported;
        else
          take(i, *response->mutable_tallies(place));
      }
      ++response;
    }
  }

  void arm(const Shares& responders, std::chrono::milliseconds work) {
    // Slow agents may hold up each of the three steps.
    const auto lifetime = work + 3 * settings_.agent_timeout + std::chrono::seconds(15);
    const auto write = [&](rpc::Request& request, const auto& share) {
      fill(*request.mutable_arm(), share, true);
      request.mutable_arm()->set_lifetime_ms(static_cast<std::uint32_t>(lifetime.count()));
    };
    exchange(responders, {}, ProbeStatus::destination_down, write, [](auto, auto&) {});
    for (std::uint32_t i = 0; i < probes_.size(); ++i)
      if (!roster_.is_ready(probes_[i].src.endpoint)) results_[i].status = ProbeStatus::source_down;
  }

  void fire(const Shares& probers, std::chrono::milliseconds work) {
    const auto write = [&](rpc::Request& request, const auto& share) {
      rpc::Fire& order = *request.mutable_fire();
      fill(order, share, false);
      order.set_payload_bytes(payload_bytes_);
      order.set_contrast_payload_bytes(contrast_bytes_);
      order.set_packets_per_second(settings_.packets_per_second);
      order.set_timeout_ns(std::chrono::ceil<std::chrono::nanoseconds>(timing_.timeout).count());
      order.set_spread_ns(std::chrono::ceil<std::chrono::nanoseconds>(timing_.spread).count());
      order.set_seed(timing_.seed);
    };
    exchange(probers, work, ProbeStatus::source_down, write,
             [&](std::uint32_t i, rpc::Tally& tally) { fired_[i] = std::move(tally); });
  }

  void collect(Shares responders) {
    std::erase_if(responders, [&](const auto& entry) {
      if (roster_.is_up(entry.first)) return false;
      for (const std::uint32_t i : entry.second)
        if (is_open(i)) results_[i].status = ProbeStatus::destination_down;
      return true;
    });
    const auto write = [&](rpc::Request& request, const auto& share) {
      request.mutable_collect()->set_token(token_);
      request.mutable_collect()->set_train_count(static_cast<std::uint32_t>(share.size()));
    };
    const auto stamps_exactly = [&](const InterfaceRef& end) {
      const auto& state = nic(end).state;
      return state && state->timestamps() != name_of(Timestamps::agent);
    };
    exchange(responders, {}, ProbeStatus::destination_down, write,
             [&](std::uint32_t i, const rpc::Tally& tally) {
               const Probe& probe = probes_[i];
               const auto extra_bytes = static_cast<std::int32_t>(contrast_bytes_ - payload_bytes_);
               results_[i] =
                   is_ascend() ? judge_npu_probe(fired_[i], extra_bytes)
                               : judge_probe(fired_[i], tally, probe.one_way,
                                             stamps_exactly(probe.src) && stamps_exactly(probe.dst),
                                             timing_.timeout, extra_bytes);
             });
  }

  Roster& roster_;
  const ProbeSettings& settings_;
  std::span<const Probe> probes_;
  BatchTiming timing_;
  std::uint64_t token_ = secret_number();
  std::vector<ProbeResult> results_;
  std::vector<rpc::Tally> fired_;
  std::uint32_t payload_bytes_ = 0;
  std::uint32_t contrast_bytes_ = 0;
};

}  // namespace

bool can_send_from(const RosterNic& nic, SourcePort port, const ProbeSettings& settings) {
  if (!nic.state || static_cast<std::uint32_t>(port - settings.first_port) >= settings.port_count)
    return false;
  const auto& ports = nic.state->source_ports();
  return ports.empty() || std::find(ports.begin(), ports.end(), port) != ports.end();
}

rpc::Train make_train(const RosterNic& own, const RosterNic& peer, SourcePort port) {
  rpc::Train train;
  if (own.state) train.set_nic(own.state->handle());
  train.set_peer(std::string(peer.address.raw()));
  train.set_peer_queue(peer.state ? peer.state->queue() : default_udp_port);
  train.set_source_port(port);
  return train;
}

std::vector<ProbeResult> run_probe_batch(Roster& roster, const ProbeSettings& settings,
                                         std::span<const Probe> probes, const BatchTiming& timing) {
  return ProbeBatch(roster, settings, probes, timing).run();
}

}  // namespace fabricscope::hw
