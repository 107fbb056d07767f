#include "sim/world/fabric_state.h"

namespace fabricscope {

FabricState::FabricState(Fabric fabric, const WorldOptions& options)
    : options_(options),
      healthy_(fabric),
      balance_(balance_of(topology().data().routing)),
      converged_(fabric),
      routed_(fabric.dealt()),
      router_(std::move(fabric), options.seed),
      transport_(options.network.transport.value_or(usual_transport(topology()))),
      faults_(topology(), stream_seed(options.seed, SeedStream::blackholes)),
      wires_(topology().arc_count()) {
  Random random(stream_seed(options.seed, SeedStream::background));
  for (ArcId arc = 0; arc < wires_.size(); ++arc)
    wires_[arc] = {to_ns(topology().latency(link_of(arc))), topology().link(link_of(arc)).rate_gbps,
                   random.uniform(0, options.background_loss_rate)};
}

const FabricResources& FabricState::resources() const {
  return resources_ ? *resources_ : resources_.emplace(healthy_);
}

void FabricState::avoid(std::span<const LinkId> links) {
  converged_.paths = links.empty() ? healthy_.paths : healthy_.paths->without(links);
  router_ = Router(converged_, options_.seed);
  routed_ = converged_.dealt(shares_);
}

bool FabricState::reweigh() {
  if (balance_ == Balance::even) return false;
  // Frames see the queues themselves. Flows have none, and weigh what would fill them.
  const bool weighs_queues = balance_ == Balance::adaptive && !dodges_queues();
  ArcShares shares;
  for (const ArcId arc : faults_.impaired_arcs()) {
    const ArcCondition& condition = faults_.arc(arc);
    double share = condition.rate_fraction;
    if (weighs_queues) share *= (1 - condition.pause_fraction) / (1 + condition.cross_flow_count);
    if (share < 1) shares[arc] = share;
  }
  if (shares == shares_) return false;
  shares_ = std::move(shares);
  routed_ = converged_.dealt(shares_);
  return true;
}

void FabricState::count_corrupt(ArcId arc, std::uint32_t count) {
  if (has_counters_at(arc)) readings.counters[arc].crc_errors += count;
}

std::uint32_t FabricState::drop(ArcId arc, const FlowKey& key, std::uint32_t packet_count,
                                Random& random) {
  const NodeId node = topology().head(arc);
  const NodeCondition& condition = faults_.node(node);
  const double loss_rate =
      node == key.dst ? condition.receive_loss_rate : condition.transit_loss_rate;
  if (loss_rate == 0) return 0;
  const std::uint32_t dropped_count = random.binomial(packet_count, loss_rate);
  if (topology().is_endpoint(node)) readings.counters[arc].discards += dropped_count;
  return dropped_count;
}

}  // namespace fabricscope
