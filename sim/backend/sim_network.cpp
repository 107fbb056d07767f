#include "sim/backend/sim_network.h"

#include <algorithm>

#include "sim/faults/congestion.h"

namespace fabricscope {
namespace {

constexpr int samples_per_round = 10'000;

}  // namespace

SimNetwork::SimNetwork(Fabric fabric, const SimOptions& options)
    : fabric_(std::move(fabric)),
      hash_seed_(stream_seed(options.seed, SeedStream::hashes)),
      traffic_seed_(stream_seed(options.seed, SeedStream::traffic)),
      round_interval_(options.round_interval),
      sampling_gap_(round_interval_ / samples_per_round),
      faults_(topology(), stream_seed(options.seed, SeedStream::faults)),
      timeline_(engine_, round_interval_,
                [this](std::uint64_t id, const Fault& fault, bool begins) {
                  on_fault(id, fault, begins);
                }),
      routes_(fabric_.paths),
      router_(fabric_, hash_seed_),
      background_loss_rates_(topology().arc_count()),
      restart_counts_(topology().node_count()),
      queues_(topology().arc_count()) {
  Random random(stream_seed(options.seed, SeedStream::background));
  for (double& rate : background_loss_rates_)
    rate = random.uniform(0, options.background_loss_rate);
  engine_.add_model(*this);
}

SimNetwork::~SimNetwork() { engine_.remove_model(*this); }

void SimNetwork::advance_to(Duration time) {
  engine_.advance_to(time);
  catch_up();
}

bool SimNetwork::can_inject(const Fault& fault) const {
  return fault.kind != FaultKind::congestion ||
         !congestion_paths(fabric_, fault, traffic_seed_).empty();
}

void SimNetwork::inject(const Fault& fault) { timeline_.schedule(fault); }

void SimNetwork::start_traffic(const BackgroundTraffic& background) {
  backgrounds_.emplace_back(engine_, traffic().network(), background, round_interval_);
}

std::uint32_t SimNetwork::cross(ArcId arc, const FlowKey& key, std::uint32_t packet_count,
                                Random& random) {
  const ArcCondition& condition = faults_.arc(arc);
  if (condition.down || faults_.swallows(arc, key)) return 0;
  const std::uint32_t corrupt_count =
      random.binomial(packet_count, either(background_loss_rates_[arc], condition.loss_rate));
  if (corrupt_count > 0 && topology().is_endpoint(topology().head(arc)))
    counters_[arc].crc_errors += corrupt_count;
  return packet_count - corrupt_count;
}

std::uint32_t SimNetwork::pass(ArcId arc, const FlowKey& key, std::uint32_t packet_count,
                               Random& random) {
  const NodeId node = topology().head(arc);
  const NodeCondition& condition = faults_.node(node);
  const double loss_rate =
      node == key.dst ? condition.receive_loss_rate : condition.transit_loss_rate;
  if (loss_rate == 0) return packet_count;
  const std::uint32_t dropped_count = random.binomial(packet_count, loss_rate);
  if (topology().is_endpoint(node)) counters_[arc].discards += dropped_count;
  return packet_count - dropped_count;
}

BulkTraffic& SimNetwork::traffic() {
  if (!traffic_) {
    traffic_.emplace(engine_, fabric_, hash_seed_);
    traffic_->follow(faults_);
    if (routes_ != fabric_.paths) traffic_->network().set_routes(routes_);
  }
  return *traffic_;
}

void SimNetwork::on_fault(std::uint64_t id, const Fault& fault, bool begins) {
  if (begins && takes_links_down(fault.kind)) count_link_downs(fault);
  if (begins && fault.kind == FaultKind::agent_restart) ++restart_counts_[fault.node.value()];
  begins ? faults_.begin(id, fault) : faults_.end(id);
  if (fault.kind == FaultKind::congestion)
    begins ? traffic().start(id, congestion_paths(fabric_, fault, traffic_seed_))
           : traffic().stop(id);
  if (traffic_) traffic_->follow(faults_);
  if (takes_links_down(fault.kind))
    engine_.after(fault.reconvergence,
                  [this, failed = faults_.failed_links(), order = ++change_count_] {
                    if (order > converged_count_) reconverge(failed);
                    converged_count_ = std::max(converged_count_, order);
                  });
  faults_have_changed_ = true;
}

void SimNetwork::count_link_downs(const Fault& fault) {
  std::set<LinkId> links;
  for (const ArcId arc : arcs_of(fault, topology())) links.insert(link_of(arc));
  for (const LinkId link : links) {
    if (faults_.arc(forward_arc(link)).down || faults_.arc(backward_arc(link)).down) continue;
    for (const ArcId arc : {forward_arc(link), backward_arc(link)})
      if (topology().is_endpoint(topology().head(arc))) ++counters_[arc].link_downs;
  }
}

void SimNetwork::reconverge(const std::vector<LinkId>& failed) {
  if (failed == avoided_) return;
  avoided_ = failed;
  routes_ = failed.empty() ? fabric_.paths : fabric_.paths->without(failed);
  router_ = Router({fabric_.topology, routes_}, hash_seed_);
  if (traffic_) traffic_->network().set_routes(routes_);
  faults_have_changed_ = true;
}

std::optional<Duration> SimNetwork::next_event(Duration now) {
  if (!are_queues_stale()) return std::nullopt;
  if (!faults_have_changed_ && now < sampled_at_ + sampling_gap_)
    return sampled_at_ + sampling_gap_;
  catch_up();
  return std::nullopt;
}

bool SimNetwork::are_queues_stale() const {
  return faults_have_changed_ || (traffic_ && traffic_->has_changed());
}

void SimNetwork::catch_up() {
  const double seconds = to_ns(now() - accrued_until_) / 1e9;
  accrued_until_ = now();
  if (seconds > 0)
    for (const auto& [port, rates] : counter_rates_) counters_[port].add(rates, seconds);
  if (are_queues_stale()) refresh_queues();
}

void SimNetwork::refresh_queues() {
  faults_have_changed_ = false;
  sampled_at_ = now();
  const TrafficLoad load = traffic_ ? traffic_->load() : TrafficLoad{};
  const std::map<ArcId, ArcQueue> queues = fluid_queues(topology(), faults_, load);
  for (const ArcId arc : queued_arcs_) queues_[arc] = {};
  queued_arcs_.clear();
  for (const auto& [arc, queue] : queues) {
    queues_[arc] = queue;
    queued_arcs_.push_back(arc);
    if (queue.is_congested()) congested_links_.insert(link_of(arc));
  }
  if (!load.utilisation.empty()) peak_utilisations_.resize(topology().link_count());
  for (ArcId arc = 0; arc < load.utilisation.size(); ++arc)
    peak_utilisations_[link_of(arc)] =
        std::max(peak_utilisations_[link_of(arc)], load.utilisation[arc]);
  counter_rates_ = counter_rates(topology(), faults_, load, queues, background_loss_rates_);
}

}  // namespace fabricscope
