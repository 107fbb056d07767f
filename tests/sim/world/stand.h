#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "sim/faults/fault_file.h"
#include "sim/world/world.h"
#include "topologies/load.h"

namespace fabricscope {

inline std::ostream& operator<<(std::ostream& out, const NetworkOptions& options) {
  if (options.model == ModelKind::frame) return out << "frame";
  return out << sharing_kind_names.at(static_cast<std::size_t>(options.kind));
}

}  // namespace fabricscope

namespace fabricscope::world_test {

inline constexpr double timeout_us = 100;
/// Short queues and timeouts, and no rate control, so that arithmetic gives the times.
inline const Transport plain{.port_buffer_bytes = 64'000,
                             .pause_response = {},
                             .ecn = EcnRamp{10'000, 200'000, 0.1},
                             .dcqcn = std::nullopt,
                             .recovery = Recovery::selective,
                             .ack_timeout = from_ns(timeout_us * 1e3),
                             .retry_count = 10'000};

/// Every model, in each of its settings.
inline const auto every_model =
    testing::Values(NetworkOptions{.kind = SharingKind::fast, .transport = plain},
                    NetworkOptions{.kind = SharingKind::simgrid, .transport = plain},
                    NetworkOptions{.model = ModelKind::frame, .transport = plain});

/// No latency and no framing: 1 MB takes 20 us at 400 Gb/s, and pipelining next to nothing.
inline const std::string no_latency =
    ",mac_latency_ns=0,serdes_latency_ns=0,wire_latency_ns=0,switch_latency_ns=0,"
    "frame_overhead_bytes=0";
inline const std::string bare = no_latency + ",mtu_bytes=64";
inline const std::string two_leaves = "spine-leaf:leaves=2,spines=2,nics_per_leaf=4" + bare;

/// A world with one client, which sends flows and trains between the endpoints of these numbers and
/// keeps what becomes of them by their tags.
class Stand final : FlowWatcher, TrainWatcher {
 public:
  struct Packets {
    std::uint32_t sent_count = 0;
    std::uint32_t delivered_count = 0;
    std::vector<Echo> echoes;
  };

  explicit Stand(const NetworkOptions& network, const std::string& spec = two_leaves)
      : world(load_fabric({spec}), {.network = network, .is_watched = true}) {}

  const Topology& topology() const { return world.state().topology(); }
  NodeId nic(std::size_t number) const { return topology().endpoints()[number]; }
  void run_to(Duration time) { world.engine().advance_to(time); }

  /// As in a file for `traffic`.
  void inject(const std::string& json) {
    world.inject(read_timed_faults(JsonValue::parse({"faults", "[" + json + "]"}), topology()));
  }

  std::uint32_t send(std::size_t src, std::size_t dst, std::uint64_t size_bytes,
                     SourcePort sport = first_source_port) {
    const Flow flow{nic(src), nic(dst), size_bytes, ++tag_count_, sport};
    world.send({&flow, 1}, *this);
    return flow.tag;
  }

  std::uint32_t probe(std::size_t src, std::size_t dst, std::uint32_t packet_count, Duration span,
                      SourcePort sport = first_source_port) {
    ++tag_count_;
    const Train train{
        {nic(src), nic(dst), 0, sport}, sport, packet_count, 64, mix(tag_count_), tag_count_};
    world.network().send({&train, 1}, span, *this);
    return train.tag;
  }

  /// Infinite for a flow that has not arrived.
  double arrival_us(std::uint32_t tag) const {
    return arrivals_.contains(tag) ? to_ns(arrivals_.at(tag)) / 1e3 : INFINITY;
  }

  World world;
  ResourceLoad load;
  int stalled_count = 0;
  std::map<std::uint32_t, Packets> packets;

 private:
  void carried(std::span<const Share> shares, double bytes) override {
    load.wire_bytes.add(shares, bytes);
  }
  void held(ArcId arc, double time_ns) override { load.held_ns.add(arc, time_ns); }
  void stalled(bool is_stalled) override { stalled_count += is_stalled ? 1 : -1; }
  void sent(const Flow& flow, Duration arrival, Duration /*alone*/) override {
    EXPECT_TRUE(arrivals_.emplace(flow.tag, arrival).second);
  }
  void travelled(const TrainPart& part) override {
    Packets& train = packets[part.tag];
    train.sent_count += part.sent_count;
    train.delivered_count += part.delivered_count;
    train.echoes.insert(train.echoes.end(), part.echoes.begin(), part.echoes.end());
  }

  std::uint32_t tag_count_ = 0;
  std::map<std::uint32_t, Duration> arrivals_;
};

}  // namespace fabricscope::world_test
