#include <gmock/gmock.h>
#include <poll.h>

#include "hw/control/judge_probe.h"
#include "hw/control/relay.h"
#include "hw/net/datagram.h"
#include "hw/net/udp_socket.h"
#include "model/basics/random.h"

namespace fabricscope::hw {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

IpAddress loopback(std::uint8_t last) {
  return IpAddress::from_bytes(std::string{127, 0, 2, static_cast<char>(last)});
}

std::vector<std::uint8_t> packet_of(const Datagram& datagram, std::size_t size = 64) {
  std::vector<std::uint8_t> packet(size);
  encode_datagram(datagram, packet);
  return packet;
}

TEST(Datagram, HasTheDocumentedLayout) {
  const auto packet =
      packet_of({DatagramKind::reply, 0x0102030405060708, 9, 10, 11, 12, 0x0d0e}, 36);
  EXPECT_THAT(packet,
              testing::ElementsAre('F', 'S', 'C', 'P', 1, 0, 0, 2, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0,
                                   9, 0, 0, 0, 10, 0, 0, 0, 11, 0, 0, 0, 12, 0, 0, 13, 14));
}

TEST(Datagram, RoundTripsAndRefusesEveryCutAndEveryDamagedSignature) {
  Random random(1);
  const auto word = [&] { return static_cast<std::uint32_t>(random.next()); };
  for (int trial = 0; trial < 500; ++trial) {
    const Datagram datagram{static_cast<DatagramKind>(1 + trial % 3),
                            random.next(),
                            word(),
                            word(),
                            word(),
                            word(),
                            word()};
    auto packet = packet_of(datagram);
    EXPECT_EQ(decode_datagram(packet), datagram);
    EXPECT_FALSE(decode_datagram(std::span(packet).first(trial % Datagram::size_bytes)));
    packet[trial % 8] ^= static_cast<std::uint8_t>(4 << random.below(6));
    EXPECT_FALSE(decode_datagram(packet));
  }
}

/// An agent at 127.0.2.1 that expects train 7 of batch 99 from a socket at 127.0.2.2.
class ArmedAgent : public testing::Test {
 protected:
  ArmedAgent() {
    nic = description().nics(0);
    rpc::Request request;
    request.mutable_arm()->set_token(99);
    request.mutable_arm()->set_lifetime_ms(60'000);
    *request.mutable_arm()->add_trains() = train_of_peer(7, 3);
    EXPECT_EQ(agent.serve(request).error(), "");
  }

  rpc::Train train_of_peer(std::uint32_t id, std::uint32_t packet_count) const {
    SocketAddress bound;
    socklen_t size = bound.size();
    getsockname(peer.get(), bound.get(), &size);
    rpc::Train train;
    train.set_id(id);
    train.set_peer(std::string(loopback(2).raw()));
    train.set_peer_queue(bound.port());
    train.set_source_port(0xc123);
    train.set_packet_count(packet_count);
    return train;
  }

  rpc::Description description() {
    rpc::Request request;
    request.mutable_describe()->set_transport("udp");
    return agent.serve(request).description();
  }

  void send(const Descriptor& from, const std::vector<std::uint8_t>& packet) const {
    const SocketAddress to(loopback(1), static_cast<std::uint16_t>(nic.queue()));
    sendto(from.get(), packet.data(), packet.size(), 0, to.get(), to.size());
  }

  /// The size of the next reply and the port that it came from.
  std::pair<ssize_t, std::uint16_t> reply() const {
    pollfd readable{.fd = peer.get(), .events = POLLIN};
    poll(&readable, 1, 10'000);
    std::array<char, 2048> buffer;
    SocketAddress from;
    socklen_t size = from.size();
    const ssize_t count = recvfrom(peer.get(), buffer.data(), buffer.size(), 0, from.get(), &size);
    return {count, from.port()};
  }

  Agent agent{std::make_shared<Machine>(MachineOptions{.devices = {"127.0.2.1"}, .udp_port = 0})};
  Descriptor peer = open_receiving_socket({loopback(2)}, 0);
  rpc::Nic nic;
};

TEST_F(ArmedAgent, AnswersOnlyAnnouncedRequestsOnceAndNeverWithMoreBytes) {
  const Descriptor stranger = open_receiving_socket({loopback(3)}, 0);
  send(stranger, packet_of({DatagramKind::request, 99, 7, 0}));
  send(peer, packet_of({DatagramKind::request, 98, 7, 0}));
  send(peer, packet_of({DatagramKind::request, 99, 6, 0}));
  send(peer, packet_of({DatagramKind::request, 99, 7, 3}));
  send(peer, packet_of({DatagramKind::reply, 99, 7, 0}));
  send(peer, {});
  send(peer, std::vector<std::uint8_t>(64, 'x'));
  send(peer, packet_of({DatagramKind::request, 99, 7, 0}, 36));
  send(peer, packet_of({DatagramKind::request, 99, 7, 0}, 50));
  send(peer, packet_of({DatagramKind::request, 99, 7, 2}, 1500));
  EXPECT_EQ(reply(), (std::pair<ssize_t, std::uint16_t>(36, 0xc123)));
  EXPECT_EQ(reply().first, 1024);
  const rpc::AgentTotals totals = description().totals();
  EXPECT_EQ(
      std::tuple(totals.answered_count(), totals.malformed_count(), totals.unexpected_count()),
      std::tuple(2, 2, 6));

  rpc::Request collect;
  collect.mutable_collect()->set_token(99);
  EXPECT_EQ(agent.serve(collect).tallies(0).request_count(), 2U);
  EXPECT_THAT(agent.serve(collect).error(), HasSubstr("expired"));
}

TEST_F(ArmedAgent, TrainsSideBySideDoNotAllStartWithOneSize) {
  constexpr std::uint32_t train_count = 32;
  rpc::Request request;
  rpc::Fire& fire = *request.mutable_fire();
  fire.set_packets_per_second(10'000);
  fire.set_payload_bytes(1024);
  fire.set_contrast_payload_bytes(64);
  fire.set_timeout_ns(1);
  for (std::uint32_t id = 0; id < train_count; ++id) {
    rpc::Train& train = *fire.add_trains() = train_of_peer(id, 1);
    train.set_has_contrast(true);
  }
  ASSERT_EQ(agent.serve(request).error(), "");
  int small_count = 0;
  for (std::uint32_t id = 0; id < train_count; ++id) small_count += reply().first == 64 ? 1 : 0;
  // Fair coins leave this range once in 50,000 tries.
  EXPECT_THAT(small_count, testing::AllOf(testing::Ge(5), testing::Le(27)));
}

TEST_F(ArmedAgent, RefusesOtherVersionsUnknownCommandsAndAbsurdOrders) {
  Envelope envelope;
  envelope.set_protocol_version(protocol_version + 1);
  rpc::Request& request = *envelope.add_deliveries()->mutable_request();
  const auto error = [&] { return serve_envelope(envelope, agent, nullptr).responses(0).error(); };
  EXPECT_THAT(error(), HasSubstr("speaks protocol 1 and its caller 2"));
  envelope.set_protocol_version(protocol_version);
  EXPECT_THAT(error(), HasSubstr("does not know the request"));
  request.mutable_diagnostic()->set_name("routes --all");
  EXPECT_THAT(error(), HasSubstr("unknown diagnostic"));
  EXPECT_THAT((request.mutable_fire(), error()), HasSubstr("packets_per_second is 0"));
  request.mutable_fire()->set_packets_per_second(1);
  request.mutable_fire()->set_payload_bytes(64);
  request.mutable_fire()->set_spread_ns(UINT64_MAX);
  EXPECT_THAT(error(), HasSubstr("the spread in ms"));
  request.mutable_arm()->set_lifetime_ms(1);
  request.mutable_arm()->add_trains()->set_packet_count(UINT32_MAX);
  EXPECT_THAT(error(), HasSubstr("packet count"));
  request.mutable_read_counters()->add_nics(5);
  EXPECT_THAT(error(), HasSubstr("not open"));
  envelope.mutable_deliveries(0)->add_route("127.0.0.1:1");
  EXPECT_THAT(error(), HasSubstr("no relay"));
}

rpc::Tally tally(std::uint32_t requests, std::uint32_t replies, std::chrono::nanoseconds stall = {},
                 bool overflowed = false) {
  rpc::Tally result;
  result.set_request_count(requests);
  result.set_reply_count(replies);
  result.set_stall_ns(stall.count());
  result.set_overflowed(overflowed);
  return result;
}

TEST(JudgeProbe, BlamesTheNetworkOnlyWhereBothHostsKeptUp) {
  const auto status = [](const rpc::Tally& prober, const rpc::Tally& responder) {
    return judge_probe(prober, responder, false, true, 200ms).status;
  };
  EXPECT_EQ(status(tally(10, 6, 49ms), tally(8, 8, 49ms)), ProbeStatus::ok);
  EXPECT_EQ(status(tally(10, 6, 51ms), tally(8, 8)), ProbeStatus::source_down);
  EXPECT_EQ(status(tally(10, 6), tally(10, 10, 51ms)), ProbeStatus::destination_down);
  EXPECT_EQ(status(tally(10, 6), tally(6, 6, 0ms, true)), ProbeStatus::destination_down);
  EXPECT_EQ(status(tally(10, 0), tally(10, 0)), ProbeStatus::destination_down);
}

TEST(JudgeProbe, AShortStallHidesNoLossThatItCannotHaveCaused) {
  const auto judge = [](std::uint32_t timely, std::uint32_t late, bool last_answered,
                        const rpc::Tally& responder) {
    rpc::Tally prober = tally(100, timely);
    prober.set_late_count(late);
    prober.set_last_answered(last_answered);
    const ProbeResult result = judge_probe(prober, responder, false, true, 100ms);
    return result.status == ProbeStatus::ok ? std::optional(result.sent - result.received)
                                            : std::nullopt;
  };
  EXPECT_EQ(judge(97, 0, false, tally(97, 97, 150ms)), 3U) << "requests that never arrived";
  EXPECT_EQ(judge(0, 0, false, tally(0, 0, 150ms)), 100U) << "a link that is down";
  EXPECT_EQ(judge(97, 0, true, tally(100, 100, 150ms)), 3U) << "replies that a later one passed";
  EXPECT_EQ(judge(92, 5, true, tally(100, 100, 150ms)), 3U) << "the stall made five late";
  EXPECT_EQ(judge(92, 5, true, tally(100, 100)), 8U) << "the network made five late";
  EXPECT_FALSE(judge(97, 0, false, tally(100, 100, 150ms))) << "the last may still have come";
  EXPECT_FALSE(judge(0, 100, true, tally(100, 100, 150ms))) << "either may have made all late";
  EXPECT_FALSE(judge(97, 0, true, tally(97, 97, 251ms))) << "too long to trust the buffers";
  EXPECT_FALSE(judge(97, 0, true, tally(97, 97, 150ms, true))) << "an overflow";
}

TEST(JudgeProbe, AStallWithoutLossCostsOnlyTimesThatAnAgentTookItself) {
  rpc::Tally prober = tally(10, 10);
  prober.set_rtt_p50_ns(900);
  for (const bool exact : {true, false}) {
    const ProbeResult result = judge_probe(prober, tally(10, 10, 1s), false, exact, 200ms);
    EXPECT_EQ(std::tuple(result.status, result.received, result.rtt_p50.has_value()),
              std::tuple(ProbeStatus::ok, 10, exact));
  }
  EXPECT_EQ(judge_probe(tally(10, 0, 1s), tally(7, 0, 1s), true, false, 200ms).received, 7U);
}

}  // namespace
}  // namespace fabricscope::hw
