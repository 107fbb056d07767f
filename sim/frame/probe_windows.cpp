#include "sim/frame/probe_windows.h"

#include <algorithm>

#include "sim/world/flow.h"

namespace fabricscope::frames {
namespace {

constexpr std::uint32_t busy_window_count = 8;
constexpr std::uint32_t idle_window_count = 256;
/// Windows are long enough for probes to take at most this share of any endpoint's link.
constexpr double most_probe_load = 0.02;
constexpr double shortest_window_ns = 20e3;

}  // namespace

Duration ProbeWindows::Batch::part_start(std::uint32_t window) const {
  return window == window_count ? span : span / window_count * window;
}

double ProbeWindows::busiest_port_ns(std::span<const Train> trains) const {
  std::vector<double> busy_ns(topology_.node_count());
  for (const Train& train : trains) {
    const auto bits = static_cast<double>(8 * topology_.physics().wire_bytes(train.payload_bytes));
    for (const NodeId end : {train.request.src, train.request.dst})
      if (const auto arcs = topology_.arcs_from(end); !arcs.empty())
        busy_ns[end] += train.packet_count * bits / topology_.link(link_of(arcs[0])).rate_gbps;
  }
  return std::ranges::max(busy_ns);
}

void ProbeWindows::send(std::span<const Train> trains, Duration span, TrainWatcher& watcher,
                        bool is_idle) {
  if (trains.empty()) return;
  Batch& batch =
      batches_[batch_count_] = {{trains.begin(), trains.end()}, &watcher, engine_.now(), span};
  batch.window_count = is_idle ? idle_window_count : busy_window_count;
  batch.fill =
      std::max(busiest_port_ns(trains) / most_probe_load, shortest_window_ns * batch.window_count) /
      to_ns(span);
  batch.fill = std::min(batch.fill, 1.0);
  batch.sent_counts.resize(trains.size());
  for (const Train& train : trains) batch.unreported_count += train.packet_count;
  plan(batch_count_++, 0);
}

void ProbeWindows::plan(std::uint32_t id, std::uint32_t window) {
  const Batch& batch = batches_.at(id);
  const double room_ns =
      to_ns(batch.part_start(window + 1) - batch.part_start(window)) * (1 - batch.fill);
  const Duration offset = from_ns(Random(mix(batch.trains[0].seed, window)).uniform(0, room_ns));
  engine_.at(batch.start + batch.part_start(window) + offset, [this, id, window] {
    if (batches_.contains(id)) open(id, window);
  });
}

/// A window takes the packets that are due in its part of the span, closer together.
void ProbeWindows::open(std::uint32_t id, std::uint32_t window) {
  Batch& batch = batches_.at(id);
  const Duration from = batch.part_start(window);
  const Duration until = batch.part_start(window + 1);
  std::vector<std::pair<ProbePacket, Time>> packets;
  for (std::uint32_t index = 0; index < batch.trains.size(); ++index) {
    const Train& train = batch.trains[index];
    for (std::uint32_t& next = batch.sent_counts[index]; next < train.packet_count; ++next) {
      const Duration due = train.send_offset(next, batch.span);
      if (due >= until) break;
      const Duration delay = from_ns(to_ns(due - from) * batch.fill);
      packets.emplace_back(
          ProbePacket{.request = train.request,
                      .reply_sport = train.reply_sport.value_or(0),
                      .has_reply = train.reply_sport.has_value(),
                      .is_sprayed = train.is_sprayed,
                      .wire_bytes = static_cast<std::uint32_t>(
                          wire_bytes_of({.size_bytes = train.payload_bytes}, topology_.physics())),
                      .batch = id,
                      .train = index,
                      .sent_at = engine_.now() + delay,
                      .random = Random(mix(train.seed, next))},
          delay.count());
    }
  }
  if (window + 1 < batch.window_count) plan(id, window + 1);
  if (!packets.empty()) launch_(packets);
}

void ProbeWindows::report(std::span<const ProbePacket> packets) {
  std::vector<Echo> echoes;
  for (std::size_t next = 0; next < packets.size();) {
    const ProbePacket& first = packets[next];
    Batch& batch = batches_.at(first.batch);
    TrainPart part{.tag = batch.trains[first.train].tag};
    echoes.clear();
    for (; next < packets.size() && packets[next].batch == first.batch &&
           packets[next].train == first.train;
         ++next) {
      ++part.sent_count;
      part.delivered_count += packets[next].is_delivered ? 1 : 0;
      if (packets[next].is_complete)
        echoes.push_back({packets[next].sent_at, packets[next].transit_ns});
    }
    part.echoes = echoes;
    batch.watcher->travelled(part);
    if ((batch.unreported_count -= part.sent_count) == 0) batches_.erase(first.batch);
  }
}

}  // namespace fabricscope::frames
