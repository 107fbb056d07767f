// Properties of the frames on random fabrics, under random traffic and transports.

#include "sim/frame/core/network.h"

#include <gtest/gtest.h>

#include <map>

#include "sim/faults/fault_file.h"
#include "sim/world/world.h"
#include "tests/topologies/random_fabric.h"
#include "topologies/load.h"

namespace fabricscope::frames {
namespace {

using namespace std::chrono_literals;

/// Buffers so small that a few dozen frames fill them.
Transport tight_transport(Random& random, bool has_pfc) {
  Transport transport{.buffer_bytes = static_cast<std::uint64_t>(random.log_uniform(2e3, 4e5)),
                      .alpha = random.log_uniform(0.02, 8),
                      .has_pfc = has_pfc,
                      .pause_response = from_ns(random.uniform(0, 2000)),
                      .ecn = EcnRamp{4000, 40'000, 0.2},
                      .recovery = random.chance(0.5) ? Recovery::selective : Recovery::go_back_n,
                      .ack_frame_count = static_cast<std::uint32_t>(random.log_uniform(1, 32)),
                      .window_bytes = static_cast<std::uint64_t>(random.log_uniform(1e3, 1e7)),
                      .retry_count = 1000};
  if (random.chance(0.5)) transport.dcqcn.reset();
  if (!has_pfc) transport.buffer_bytes += 500'000;
  return transport;
}

/// Plays random messages, half of them to one endpoint, and checks the buffers as it goes.
class Trial {
 public:
  Trial(const std::string& spec, const Transport& transport, std::uint64_t seed)
      : world_(load_fabric({spec}), {.seed = seed, .network = {.transport = transport}}),
        random_(seed) {}

  const Topology& topology() const { return world_.state().topology(); }

  void lose_frames_on_some_links() {
    for (int count = 0; count < 4 && topology().link_count() > 0; ++count) {
      const Link& link =
          topology().link(static_cast<LinkId>(random_.below(topology().link_count())));
      world_.inject(read_timed_faults(
          JsonValue::parse({"faults", R"([{"kind": "link_loss", "loss_rate": 0.05, "link": ")" +
                                          link.name + "\"}]"}),
          topology()));
    }
  }

  void run() {
    Ways ways(world_.state());
    Network network(world_.state(), ways);
    for (int wave = 0; wave < 2; ++wave) {
      start_messages(ways, network);
      while (!network.active().empty() || !network.is_quiet()) {
        network.play_until(network.is_quiet() ? network.next_timer() : network.now() + 2'000'000);
        for (const News& news : network.take_news()) {
          ASSERT_NE(news.what, News::What::failed);
          if (news.what != News::What::delivered) continue;
          ASSERT_TRUE(arrivals.emplace(news.message, network.now()).second);
        }
        ASSERT_LE(fullest_bytes(network), world_.state().transport().buffer_bytes);
      }
    }
    EXPECT_EQ(arrivals.size(), message_count_);
    EXPECT_EQ(fullest_bytes(network), 0U);
    for (ArcId arc = 0; arc < topology().arc_count(); ++arc) {
      EXPECT_EQ(network.port(arc).queued_bytes + network.port(arc).paused, 0U);
      if (topology().is_endpoint(topology().head(arc)))
        taken_in_bytes += network.port(arc).sent_bytes;
    }
    totals = network.take_tally().totals;
  }

  std::map<std::uint32_t, Time> arrivals;
  FrameTotals totals;
  std::uint64_t frame_count = 0;
  std::uint64_t wire_bytes = 0;
  std::uint64_t taken_in_bytes = 0;

 private:
  void start_messages(Ways& ways, Network& network) {
    const std::span<const NodeId> endpoints = topology().endpoints();
    const Physics& physics = topology().physics();
    for (int count = 0; count < 24; ++count) {
      const NodeId src = endpoints[random_.below(endpoints.size())];
      const NodeId dst = endpoints[count % 2 == 0 ? 0 : random_.below(endpoints.size())];
      if (src == dst) continue;
      const Ways::WayId way = ways.id_of(src, dst, first_source_port);
      if (ways.way(way).out == nowhere) continue;
      const std::uint64_t size_bytes = 1 + random_.below(80 * physics.mtu_bytes);
      frame_count += physics.frame_count(size_bytes);
      wire_bytes += physics.wire_bytes(size_bytes);
      network.start({way, message_count_++, size_bytes});
    }
  }

  std::uint64_t fullest_bytes(const Network& network) const {
    std::uint64_t most = 0;
    for (NodeId node = 0; node < topology().node_count(); ++node)
      most = std::max(most, network.buffers().used_bytes(node));
    return most;
  }

  World world_;
  Random random_;
  std::uint32_t message_count_ = 0;
};

TEST(FrameNetwork, ALosslessFabricNeverDropsOrDeadlocksAndTheSameSeedGivesTheSameTimes) {
  Random random(1);
  RandomSpecs specs(1);
  double pause_count = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const std::string spec = specs.any();
    SCOPED_TRACE(spec);
    const Transport transport = tight_transport(random, true);
    Trial trial(spec, transport, seed);
    trial.run();
    EXPECT_EQ(trial.totals.dropped_count + trial.totals.resent_count, 0);
    pause_count += trial.totals.pause_count;
    if (seed % 4 != 0) continue;
    Trial again(spec, transport, seed);
    again.run();
    EXPECT_EQ(again.arrivals, trial.arrivals);
  }
  EXPECT_GT(pause_count, 1000);
}

TEST(FrameNetwork, EveryMessageArrivesOnceThroughDropsCorruptionAndReordering) {
  Random random(2);
  RandomSpecs specs(2);
  double dropped_count = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const std::string spec = specs.any();
    SCOPED_TRACE(spec);
    Transport transport = tight_transport(random, seed % 3 == 0);
    transport.takes_reordering = random.chance(0.7);
    if (random.chance(0.5)) transport.early_timeout = 20us;
    Trial trial(spec, transport, seed);
    trial.lose_frames_on_some_links();
    trial.run();
    dropped_count += trial.totals.dropped_count;
  }
  EXPECT_GT(dropped_count, 1000);
}

TEST(FrameNetwork, EndpointsTakeInEachFrameAndItsAckExactlyOnce) {
  Random random(3);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Transport transport = tight_transport(random, true);
    transport.ack_frame_count = 1;
    transport.dcqcn.reset();
    Trial trial("fat-tree:k=4,frame_overhead_bytes=60", transport, seed);
    trial.run();
    // Pauses are not counted among a port's bytes.
    EXPECT_EQ(trial.taken_in_bytes, trial.wire_bytes + trial.frame_count * (60 + 4));
  }
}

TEST(FrameNetwork, SelectiveRepeatResendsWhatFullBuffersDropAndNothingElse) {
  Random random(4);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Transport transport = tight_transport(random, false);
    transport.recovery = Recovery::selective;
    transport.window_bytes = 1 << 20;
    transport.alpha = 0.1;
    Trial trial(seed % 2 == 0 ? "fat-tree:k=4" : "fat-tree:k=4,routing=spray", transport, seed);
    trial.run();
    EXPECT_GT(trial.totals.dropped_count, 0);
    EXPECT_GE(trial.totals.resent_count, trial.totals.dropped_count);
    // A timeout also resends one frame to draw an ACK.
    EXPECT_LE(trial.totals.resent_count, trial.totals.dropped_count + trial.totals.timeout_count);
  }
}

}  // namespace
}  // namespace fabricscope::frames
