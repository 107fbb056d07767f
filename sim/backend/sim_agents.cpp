#include "sim/backend/sim_agents.h"

#include <cmath>

#include "model/basics/quantile.h"

namespace fabricscope {
namespace {

/// For a batch that asks for no spread.
constexpr Duration shortest_batch = std::chrono::microseconds(1);

}  // namespace

SimAgents::SimAgents(World& world, const SimOptions& options)
    : world_(world),
      hosts_(world.state().topology(), options.noise, stream_seed(options.seed, SeedStream::hosts)),
      seed_(stream_seed(options.seed, SeedStream::probes)),
      payload_bytes_(options.probe_bytes.value_or(world.state().topology().physics().mtu_bytes)) {}

std::vector<ProbeResult> SimAgents::run(std::vector<Train> trains, const BatchTiming& timing) {
  trains_ = std::move(trains);
  for (std::uint32_t tag = 0; tag < trains_.size(); ++tag) {
    trains_[tag].payload_bytes = payload_bytes_;
    trains_[tag].seed = mix(seed_ ^ timing.seed, ++train_count_);
    trains_[tag].tag = tag;
  }
  results_.assign(trains_.size(), {.delivered = 0});
  times_ns_.resize(trains_.size());
  unfinished_count_ = trains_.size();
  timeout_ns_ = to_ns(timing.timeout);

  // Whole nanoseconds, which is what the clock of a backend shows.
  const Duration span =
      std::chrono::floor<Instant::duration>(std::max(timing.spread, shortest_batch));
  hosts_.begin_batch(world_.now(), span);
  world_.network().send(trains_, span, *this);
  world_.engine().advance_to(world_.now() + span);
  world_.engine().run([&] { return unfinished_count_ == 0; });
  return std::move(results_);
}

void SimAgents::travelled(const TrainPart& part) {
  const Train& train = trains_[part.tag];
  ProbeResult& result = results_[part.tag];
  result.sent += part.sent_count;
  result.delivered = result.delivered.value_or(0) + part.delivered_count;
  std::vector<double>& times_ns =
      part.sent_count == train.packet_count ? whole_times_ns_ : times_ns_[part.tag];

  const HostDelay& prober = hosts_.of(train.request.src);
  const HostDelay& responder = hosts_.of(train.request.dst);
  const FaultState& faults = world_.state().faults();
  const double slow_src_ns = faults.node(train.request.src).host_wait_ns;
  const double slow_dst_ns = faults.node(train.request.dst).host_wait_ns;
  Random random(mix(train.seed, result.sent));
  for (const auto [sent_at, transit_ns] : part.echoes) {
    double time_ns = transit_ns + prober.draw_ns(sent_at, random);
    time_ns += responder.draw_ns(sent_at, random);
    for (const double mean_ns : {slow_src_ns, slow_dst_ns})
      if (mean_ns > 0) time_ns += random.exponential(mean_ns);
    if (time_ns <= timeout_ns_) times_ns.push_back(time_ns);
  }
  if (result.sent < train.packet_count) return;

  --unfinished_count_;
  result.received = static_cast<std::uint32_t>(times_ns.size());
  if (times_ns.empty()) return;
  // In whole nanoseconds, like a NIC's timestamps.
  result.rtt_p50 = from_ns(std::round(quantile(std::span(times_ns), 0.5)));
  result.rtt_p99 = from_ns(std::round(quantile(std::span(times_ns), 0.99)));
  times_ns.clear();
}

}  // namespace fabricscope
