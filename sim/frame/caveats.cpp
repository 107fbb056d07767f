#include "sim/frame/caveats.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"

namespace fabricscope::frames {

std::vector<std::string> caveats_of(const FabricState& state, const Network& network,
                                    const Reel& reel, std::span<const StalledFlow> failed) {
  const Topology& topology = state.topology();
  const Transport& transport = state.transport();
  std::vector<std::string> sentences;
  if (const Path& ring = network.deadlock(); !ring.empty()) {
    std::string nodes = topology.node(topology.tail(ring.front())).name;
    for (const ArcId arc : ring) nodes += " > " + topology.node(topology.head(arc)).name;
    sentences.push_back(fmt::format(
        "PFC deadlock: each link of the ring {} is paused by frames that wait for the next; a real "
        "switch's PFC watchdog, which the model leaves out, would break it by dropping them",
        nodes));
  }
  const auto gave_up = std::ranges::find_if(
      failed, [](const StalledFlow& flow) { return flow.cause != StallCause::deadlock; });
  if (gave_up != failed.end())
    sentences.push_back(fmt::format(
        "the connection from {} to {} gave up after {} of {} each, which ends a real job",
        topology.node(gave_up->flow.src).name, topology.node(gave_up->flow.dst).name,
        count_of(transport.retry_count + 1, "timeout"), format_duration(transport.ack_timeout)));
  else if (const double count = reel.totals().timeout_count;
           count >= 0.5 && !transport.early_timeout)
    sentences.push_back(fmt::format(
        "senders waited for an ACK timeout of {}, {}; where loss is random, another seed may give "
        "quite another time, and a NIC that resends sooner (early_timeout_ms) a far shorter one",
        format_duration(transport.ack_timeout), count_of(std::llround(count), "time")));
  if (network.has_dodged())
    sentences.emplace_back(
        "frames dodged queues; times count that, but the loads of links are those that the weights "
        "alone would give");
  if (reel.has_repeated_luck())
    sentences.emplace_back(
        "traffic over a lossy link was played for a while and then taken to repeat, so timeouts "
        "that are rarer than that are missed; a tolerance of 0 plays all of it");
  return sentences;
}

}  // namespace fabricscope::frames
