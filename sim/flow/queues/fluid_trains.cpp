#include "sim/flow/queues/fluid_trains.h"

#include <algorithm>
#include <cmath>

namespace fabricscope::fluid {
namespace {

bool is_same_flow(const Train& a, const Train& b) {
  return a.request.src == b.request.src && a.request.dst == b.request.dst &&
         a.request.plane == b.request.plane && a.request.sport == b.request.sport &&
         a.reply_sport == b.reply_sport;
}

}  // namespace

void FluidTrains::add(std::span<const Train> trains, Duration start, Duration span,
                      TrainWatcher& watcher) {
  trains_.reserve(trains_.size() + trains.size());
  for (const Train& train : trains) {
    trains_.push_back({train, &watcher, start, span, Random(~train.seed)});
    due_.push_back(trains_.back().send_time(0));
  }
}

void FluidTrains::send_due(Duration now, const Footage& footage, Duration origin) {
  bool are_all_sent = true;
  for (std::size_t i = 0; i < due_.size(); ++i) {
    if (due_[i] < now) {
      Underway& underway = trains_[i];
      const std::uint32_t total = underway.train.packet_count;
      std::uint32_t next = now - underway.start >= underway.span ? total : underway.sent_count + 1;
      while (next < total && underway.send_time(next) < now) ++next;
      send(underway, next - underway.sent_count, footage, origin);
      underway.sent_count = next;
      due_[i] = next < total ? underway.send_time(next) : never;
    }
    are_all_sent = are_all_sent && due_[i] == never;
  }
  if (!are_all_sent) return;
  trains_.clear();
  due_.clear();
}

void FluidTrains::route(Underway& underway, const FlowKey& reply) {
  underway.route_version = route_version_;
  // The two sizes of a probe are neighbouring trains of one flow.
  if (const Underway* twin = &underway == trains_.data() ? nullptr : &underway - 1;
      twin != nullptr && twin->route_version == route_version_ &&
      is_same_flow(twin->train, underway.train)) {
    underway.request_length = twin->request_length;
    underway.arcs = twin->arcs;
    return;
  }
  state_.router().route(underway.train.request, path_);
  underway.request_length = static_cast<std::uint32_t>(path_.size());
  underway.arcs.reserve(2 * path_.size());
  underway.arcs = path_;
  for (const ArcId arc : path_) state_.prefetch(arc);
  if (!underway.train.reply_sport) return;
  state_.router().route(reply, path_);
  underway.arcs.insert(underway.arcs.end(), path_.begin(), path_.end());
}

void FluidTrains::draw_path(const FlowKey& key, bool is_reply, Random& random, Path& arcs) {
  const Fabric& fabric = state_.routed();
  for (Place at = key.src; at != key.dst; at = fabric.place_after(arcs.back())) {
    const auto [entry, is_new] = slots_[is_reply ? 1 : 0].try_emplace(at);
    std::vector<ArcId>& slots = entry->second;
    if (is_new) fabric.paths->next_arcs(at, key.dst, key.plane, slots);
    // Only a first node can be without a way on.
    if (slots.empty()) return;
    has_met_fork_ = has_met_fork_ || slots.size() > 1;
    arcs.push_back(slots[slots.size() == 1 ? 0 : random.below(slots.size())]);
  }
}

std::uint32_t FluidTrains::travel(Underway& underway, const FlowKey& key,
                                  std::span<const ArcId> path, std::uint32_t packet_count,
                                  double& fixed_ns) {
  if (path.empty()) return 0;
  const Topology& topology = state_.topology();
  const auto bits =
      static_cast<double>(topology.physics().wire_bytes(underway.train.payload_bytes)) * 8;
  for (const ArcId arc : path) {
    packet_count = state_.cross(arc, key, packet_count, underway.random);
    packet_count = state_.pass(arc, key, packet_count, underway.random);
    fixed_ns += state_.crossing_ns(arc, bits);
  }
  fixed_ns += static_cast<double>(path.size() - 1) * to_ns(topology.physics().switch_latency);
  return packet_count;
}

/// One shifted exponential with the mean and the deviation of the sum stands for all the waits.
FluidTrains::Waits FluidTrains::waits_of(const Underway& underway, const Queues& queues) const {
  const double jitter_ns = to_ns(state_.options().jitter);
  Waits waits;
  double mean_ns = 0;
  double variance = 0;
  for (std::size_t hop = 0; hop < underway.arcs.size(); ++hop) {
    const Queue queue = queues.at(underway.arcs[hop]);
    mean_ns += jitter_ns + queue.wait_ns;
    variance += jitter_ns * jitter_ns + queue.wait_variance;
    double& marks = hop < underway.request_length ? waits.request_mark_rate : waits.reply_mark_rate;
    marks = either(marks, queue.mark_rate);
  }
  waits.deviation_ns = std::min(std::sqrt(variance), mean_ns);
  waits.floor_ns = mean_ns - waits.deviation_ns;
  return waits;
}

void FluidTrains::send(Underway& underway, std::uint32_t packet_count, const Footage& footage,
                       Duration origin) {
  const FlowKey& request = underway.train.request;
  const FlowKey reply{request.dst, request.src, request.plane,
                      underway.train.reply_sport.value_or(0)};
  echoes_.clear();
  std::uint32_t delivered_count = 0;
  for (auto& slots : slots_) slots.clear();
  has_met_fork_ = false;
  for (std::uint32_t done = 0; done < packet_count;) {
    if (underway.train.is_sprayed) {
      underway.arcs.clear();
      draw_path(request, false, underway.random, underway.arcs);
      underway.request_length = static_cast<std::uint32_t>(underway.arcs.size());
      if (underway.train.reply_sport) draw_path(reply, true, underway.random, underway.arcs);
    } else if (underway.route_version != route_version_) {
      route(underway, reply);
    }
    const std::uint32_t count = has_met_fork_ ? 1 : packet_count;
    delivered_count +=
        send_together(underway, reply, underway.sent_count + done, count, footage, origin);
    done += count;
  }
  underway.watcher->travelled({underway.train.tag, packet_count, delivered_count, echoes_});
}

std::uint32_t FluidTrains::send_together(Underway& underway, const FlowKey& reply,
                                         std::uint32_t first, std::uint32_t packet_count,
                                         const Footage& footage, Duration origin) {
  const FlowKey& request = underway.train.request;
  const auto there = std::span(underway.arcs).first(underway.request_length);
  const auto back = std::span(underway.arcs).subspan(underway.request_length);
  double fixed_ns = 0;
  const std::uint32_t delivered_count = travel(underway, request, there, packet_count, fixed_ns);
  std::uint32_t echoes_left = underway.train.reply_sport
                                  ? travel(underway, reply, back, delivered_count, fixed_ns)
                                  : delivered_count;

  Random& random = underway.random;
  const auto mark = [&](std::span<const ArcId> way, double rate) {
    if (rate > 0 && random.chance(rate)) ++state_.readings.counters[way.back()].ecn_marked;
  };
  const Queues* met = nullptr;
  Waits waits;
  // Which of the packets are the ones that get through is drawn without replacement.
  for (std::uint32_t left = packet_count, arrivals_left = delivered_count; arrivals_left > 0;
       --left) {
    const std::uint64_t lot = echoes_left == left ? 0 : random.below(left);
    if (lot >= arrivals_left) continue;
    --arrivals_left;
    const Duration sent_at = underway.send_time(first + packet_count - left);
    if (const Queues* queues = &footage.at(sent_at - origin); queues != met)
      waits = waits_of(underway, *(met = queues));
    mark(there, waits.request_mark_rate);
    if (lot >= echoes_left) continue;
    --echoes_left;
    mark(back, waits.reply_mark_rate);
    // Exponential. Single precision is enough for nanoseconds, and twice as fast.
    const double wait_ns =
        waits.deviation_ns > 0
            ? -waits.deviation_ns * std::log(static_cast<float>(1 - random.uniform()))
            : 0;
    echoes_.push_back({sent_at, fixed_ns + waits.floor_ns + wait_ns});
  }
  return delivered_count;
}

}  // namespace fabricscope::fluid
