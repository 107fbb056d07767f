#include "hw/control/reply_controls.h"

#include <algorithm>

namespace fabricscope::hw {
namespace {

/// A shorter train only asks whether its flow arrives, and gets no control for its times.
constexpr std::uint32_t timed_train = 10;
/// A control would have lost this many packets, had the replies caused the probe's losses.
constexpr double telling_loss_count = 6;
constexpr std::uint32_t longest_control = 1000;
/// A control may cross the same bad link as the probe, so this many ports are tried.
constexpr int control_attempt_count = 5;
constexpr std::uint32_t doubted_batch_count = 8;
/// A pair whose best flow is this much slower than it has been has a slow way back, or slow hosts.
constexpr double slow_ratio = 1.5;
constexpr std::size_t most_memory_count = 1 << 20;

std::uint32_t control_length_for(const ProbeResult& result) {
  const std::uint32_t lost = result.sent - result.answered();
  if (result.status != ProbeStatus::ok || lost == 0) return 0;
  return std::min(static_cast<std::uint32_t>(telling_loss_count * result.sent / lost),
                  longest_control);
}

}  // namespace

Probe ReplyControls::control_for(const Probe& probe, std::uint32_t packet_count) {
  Memory& memory = memories_[{probe.src.endpoint, probe.dst.endpoint}];
  if (memory.control_port == 0) memory.control_port = new_port();
  return {probe.src, probe.dst, memory.control_port, probe.reply_sport, packet_count};
}

void ReplyControls::take_control(const Ends& ends, const ProbeResult& result, Flows& flows) {
  if (result.status != ProbeStatus::ok || result.sent == 0) return;
  if (result.answered() < result.sent) {
    memories_[ends].control_port = 0;
    flows.clean_count = 0;
    return;
  }
  flows.clean_count += result.sent;
  flows.control_rtt = result.rtt_p50;
}

std::vector<ProbeResult> ReplyControls::run(std::span<const Probe> probes, const Send& send) {
  if (memories_.size() > most_memory_count) memories_.clear();
  std::map<Ends, Flows> pairs;
  std::vector<Probe> trains(probes.begin(), probes.end());
  for (std::size_t at = 0; at < probes.size(); ++at) {
    if (!std::exchange(trains[at].one_way, false)) continue;
    // The gap between two sizes would hold the unknown way back too.
    trains[at].has_contrast = false;
    pairs[{probes[at].src.endpoint, probes[at].dst.endpoint}].places.push_back(at);
  }
  std::vector<Ends> controlled;
  for (const auto& [ends, flows] : pairs) {
    if (probes[flows.places[0]].packet_count < timed_train) continue;
    trains.push_back(control_for(probes[flows.places[0]], 2 * timed_train));
    controlled.push_back(ends);
  }
  std::vector<ProbeResult> results = send(trains, true);
  std::vector<ProbeResult> controls(results.begin() + std::ssize(probes), results.end());
  results.resize(probes.size());
  for (auto& [ends, flows] : pairs)
    for (const std::size_t at : flows.places)
      flows.needed_count = std::max(flows.needed_count, control_length_for(results[at]));

  for (int attempt = 0; attempt <= control_attempt_count; ++attempt) {
    for (std::size_t at = 0; at < controls.size(); ++at)
      take_control(controlled[at], controls[at], pairs[controlled[at]]);
    // One that was sent beside the probe may have passed before the fault began.
    if (attempt == 0)
      for (auto& [ends, flows] : pairs) flows.clean_count = 0;
    trains.clear();
    controlled.clear();
    for (const auto& [ends, flows] : pairs) {
      if (flows.clean_count >= flows.needed_count || memories_[ends].doubt_count > 0) continue;
      trains.push_back(
          control_for(probes[flows.places[0]], flows.needed_count - flows.clean_count));
      controlled.push_back(ends);
    }
    if (trains.empty() || attempt == control_attempt_count) break;
    controls = send(trains, false);
  }
  for (const auto& [ends, flows] : pairs) conclude(ends, flows, results);
  return results;
}

/// While a pair is in doubt, its clean results are void too: alone they would clear a bad link.
void ReplyControls::conclude(const Ends& ends, const Flows& flows, std::span<ProbeResult> results) {
  Memory& memory = memories_[ends];
  const bool was_doubted = memory.doubt_count > 0;
  const bool has_failed = flows.clean_count < flows.needed_count;
  memory.doubt_count = was_doubted ? memory.doubt_count - 1 : has_failed ? doubted_batch_count : 0;
  std::optional<Duration> best = flows.control_rtt;
  for (const std::size_t at : flows.places)
    if (const auto& rtt = results[at].rtt_p50; best && rtt) best = std::min(*best, *rtt);
  if (best) memory.least_rtt = std::min(memory.least_rtt.value_or(*best), *best);
  const Duration least = memory.least_rtt.value_or(Duration());
  const bool is_timed = best && to_ns(*best) <= slow_ratio * to_ns(least);
  if (best && (!is_timed || to_ns(flows.control_rtt.value_or(*best)) > slow_ratio * to_ns(*best)))
    memory.control_port = 0;
  for (const std::size_t at : flows.places) {
    ProbeResult& result = results[at];
    if (result.status != ProbeStatus::ok) continue;
    if (was_doubted || has_failed) result = {};
    for (auto* time :
         {&result.rtt_min, &result.rtt_p50, &result.rtt_mean, &result.rtt_p90, &result.rtt_p99})
      *time =
          is_timed && *time
              ? std::optional(std::max(**time - best.value_or(least) + least / 2, Duration(1000)))
              : std::nullopt;
  }
}

}  // namespace fabricscope::hw
