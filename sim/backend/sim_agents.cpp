#include "sim/backend/sim_agents.h"

#include <cmath>

#include "model/probing/train_times.h"

namespace fabricscope {
namespace {

/// For a batch that asks for no spread.
constexpr Duration shortest_batch = std::chrono::microseconds(1);

}  // namespace

SimAgents::SimAgents(World& world, const SimOptions& options)
    : world_(world),
      hosts_(world.state().topology(), options.noise, stream_seed(options.seed, SeedStream::hosts)),
      seed_(stream_seed(options.seed, SeedStream::probes)),
      payload_bytes_(options.probe_bytes.value_or(world.state().topology().physics().mtu_bytes)),
      contrast_bytes_(
          contrast_payload_bytes(payload_bytes_, world.state().topology().physics().mtu_bytes)) {}

void SimAgents::add_train(const Order& order, std::uint32_t index, std::uint32_t packet_count,
                          bool is_contrast, std::uint64_t seed) {
  if (packet_count == 0) return;
  Train& train = trains_.emplace_back(order.train);
  train.packet_count = packet_count;
  train.payload_bytes = is_contrast ? contrast_bytes_ : payload_bytes_;
  train.seed = mix(seed_ ^ seed, ++train_count_);
  train.tag = static_cast<std::uint32_t>(tallies_.size());
  train.is_sprayed = world_.state().topology().data().routing.sprays_probes();
  tallies_.push_back({index, is_contrast});
}

std::vector<ProbeResult> SimAgents::run(std::span<const Order> orders, const BatchTiming& timing) {
  trains_.clear();
  tallies_.clear();
  const bool has_two_sizes = contrast_bytes_ != payload_bytes_ &&
                             contrast_bytes_ <= world_.state().topology().physics().mtu_bytes;
  for (std::uint32_t index = 0; index < orders.size(); ++index) {
    const Order& order = orders[index];
    const std::uint32_t other_count =
        order.has_contrast && has_two_sizes ? order.train.packet_count / 2 : 0;
    add_train(order, index, order.train.packet_count - other_count, false, timing.seed);
    add_train(order, index, other_count, true, timing.seed);
  }
  results_.assign(orders.size(), {.delivered = 0, .late = 0});
  unfinished_count_ = trains_.size();
  timeout_ns_ = to_ns(timing.timeout);

  // Whole nanoseconds, which is what the clock of a backend shows.
  const Duration span =
      std::chrono::floor<Instant::duration>(std::max(timing.spread, shortest_batch));
  hosts_.begin_batch(world_.now(), span);
  world_.network().send(trains_, span, *this);
  world_.engine().advance_to(world_.now() + span);
  world_.engine().run([&] { return unfinished_count_ == 0; });
  for (std::size_t index = 0; index < orders.size(); ++index) {
    ProbeResult& result = results_[index];
    if (!result.rtt_min) result.contrast.reset();
    judge_stalls(orders[index].train.request, result);
  }
  return std::move(results_);
}

/// As the controller does, it trusts no train that lacks replies after a long stall.
void SimAgents::judge_stalls(const FlowKey& ends, ProbeResult& result) {
  if (result.received == result.sent) return;
  if (hosts_.of(ends.src).longest_stall() > longest_buffered_stall)
    result = {.status = ProbeStatus::source_down, .late = 0};
  else if (hosts_.of(ends.dst).longest_stall() > longest_buffered_stall)
    result = {.status = ProbeStatus::destination_down, .late = 0};
}

void SimAgents::travelled(const TrainPart& part) {
  const Train& train = trains_[part.tag];
  Tally& tally = tallies_[part.tag];
  ProbeResult& result = results_[tally.order];
  tally.sent_count += part.sent_count;
  result.sent += part.sent_count;
  result.delivered = result.delivered.value_or(0) + part.delivered_count;
  std::vector<double>& times_ns =
      part.sent_count == train.packet_count ? whole_times_ns_ : tally.times_ns;

  const HostDelay& prober = hosts_.of(train.request.src);
  const HostDelay& responder = hosts_.of(train.request.dst);
  const FaultState& faults = world_.state().faults();
  const double slow_src_ns = faults.node(train.request.src).host_wait_ns;
  const double slow_dst_ns = faults.node(train.request.dst).host_wait_ns;
  Random random(mix(train.seed, tally.sent_count));
  std::uint32_t late_count = 0;
  for (const auto [sent_at, transit_ns] : part.echoes) {
    double time_ns = transit_ns + prober.draw_ns(sent_at, random);
    time_ns += responder.draw_ns(sent_at, random);
    if (slow_src_ns > 0) time_ns += random.exponential(slow_src_ns);
    if (slow_dst_ns > 0) time_ns += random.exponential(slow_dst_ns);
    late_count += time_ns > timeout_ns_ ? 1 : 0;
    times_ns.push_back(time_ns);
  }
  result.late = result.late.value_or(0) + late_count;
  result.received += static_cast<std::uint32_t>(part.echoes.size()) - late_count;
  if (tally.sent_count < train.packet_count) return;

  --unfinished_count_;
  if (times_ns.empty()) return;
  if (tally.is_contrast)
    result.contrast = {static_cast<std::int32_t>(contrast_bytes_ - payload_bytes_),
                       from_ns(std::round(std::ranges::min(times_ns)))};
  else
    summarise_times(times_ns, result);
  times_ns.clear();
}

}  // namespace fabricscope
