// Hands arbitrary packets to both ends of a batch, and the same bytes to the parsers of hw/.
// tests/fuzz/run builds and runs it.
#include <cstdlib>

#include "hw/agent/responder.h"
#include "hw/agent/volley.h"
#include "model/basics/log.h"
#include "tests/hw/host_readers.h"

namespace fabricscope::hw {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

class RecordingNic : public Transport {
 public:
  const TransportInfo& info() const override { return info_; }
  int descriptor() const override { return -1; }
  std::shared_ptr<PeerHandle> open_peer(const PeerSpec& /*spec*/, bool /*may_block*/) override {
    return std::make_shared<PeerHandle>();
  }
  bool send(const std::shared_ptr<PeerHandle>& /*peer*/, std::uint32_t /*peer_queue*/,
            std::span<const std::uint8_t> payload, const SendTag& /*tag*/) override {
    sent_bytes += payload.size();
    return true;
  }
  bool poll(TransportEvents& /*events*/) override { return true; }
  bool is_lost() const override { return false; }

  std::size_t sent_bytes = 0;

 private:
  TransportInfo info_{.clock = {UINT32_MAX, 1000}, .max_payload_bytes = 64};
};

constexpr std::uint32_t packets_per_train = 4;

class BothEnds {
 public:
  BothEnds() : responder_({}, trains()), volley_(order(), trains()) {
    volley_.send_due(AgentClock::now(), [](Transport&) {});
  }

  void take(std::span<const std::uint8_t> packet) {
    const auto datagram = decode_datagram(packet);
    if (!datagram) return;
    std::array<std::uint8_t, Datagram::size_bytes> again{};
    encode_datagram(*datagram, again);
    require(std::equal(again.begin(), again.end(), packet.begin()));
    const Arrival arrival{packet, {}, PacketClock::now(), datagram->token};
    const SendTag tag{0, datagram->train, datagram->sequence};
    nic_->sent_bytes = 0;
    if (datagram->kind == DatagramKind::request) {
      responder_.take_request(*nic_, *datagram, arrival, cap_);
      responder_.departed(tag, datagram->turnaround_ns);
    } else {
      volley_.departed(tag, datagram->turnaround_ns);
      volley_.take_reply(*nic_, *datagram, arrival);
    }
    require(nic_->sent_bytes <= packet.size());
  }

  void check_tallies() const {
    rpc::Response response;
    responder_.report(response);
    volley_.report(response);
    for (const rpc::Tally& tally : response.tallies())
      require(tally.reply_count() <= tally.request_count() &&
              tally.request_count() <= packets_per_train &&
              tally.rtt_p50_ns() <= tally.rtt_p99_ns());
  }

 private:
  std::vector<ReadyTrain> trains() {
    ReadyTrain ready{.nic = nic_, .peer_handle = nic_->open_peer({}, false)};
    ready.train.set_packet_count(packets_per_train);
    return {ready};
  }
  static rpc::Fire order() {
    rpc::Fire fire;
    fire.set_payload_bytes(64);
    fire.set_packets_per_second(100'000);
    fire.set_timeout_ns(1'000'000'000);
    return fire;
  }

  std::shared_ptr<RecordingNic> nic_ = std::make_shared<RecordingNic>();
  RateCap cap_{1e6};
  Responder responder_;
  Volley volley_;
};

}  // namespace
}  // namespace fabricscope::hw

/// The input is a series of packets, each after a byte that gives its size.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fabricscope::set_log_level(fabricscope::LogLevel::error);
  fabricscope::host_readers_that_accept(std::string(data, data + size));
  fabricscope::hw::BothEnds ends;
  for (std::span rest(data, size); !rest.empty();) {
    const auto packet = rest.subspan(1, std::min<std::size_t>(rest[0], rest.size() - 1));
    // A copy of exactly this size lets the sanitizer see a read beyond the packet.
    ends.take(std::vector(packet.begin(), packet.end()));
    rest = rest.subspan(1 + packet.size());
  }
  ends.check_tallies();
  return 0;
}
