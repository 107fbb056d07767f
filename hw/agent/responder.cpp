#include "hw/agent/responder.h"

namespace fabricscope::hw {

bool RateCap::admits(AgentClock::time_point now) {
  const std::chrono::duration<double> elapsed = now - std::exchange(last_, now);
  credit_ = std::min(credit_ + elapsed.count() * per_second_, std::max(1.0, per_second_ / 10));
  if (credit_ < 1) return false;
  credit_ -= 1;
  return true;
}

Responder::Responder(const rpc::Arm& order, std::vector<ReadyTrain> trains)
    : token_(order.token()),
      expiry_(AgentClock::now() + std::chrono::milliseconds(order.lifetime_ms())) {
  trains_.reserve(trains.size());
  for (ReadyTrain& train : trains) {
    Expected& expected = trains_.emplace_back(Expected{std::move(train)});
    expected.seen.resize(expected.train.packet_count());
    trains_by_id_[expected.train.id()] = &expected;
  }
}

Responder::Outcome Responder::take_request(const Transport& nic, const Datagram& request,
                                           const Arrival& arrival, RateCap& cap) {
  const auto found = trains_by_id_.find(request.train);
  if (found == trains_by_id_.end()) return Outcome::unexpected;
  Expected& expected = *found->second;
  if (expected.nic.get() != &nic || expected.peer != arrival.from ||
      request.sequence >= expected.seen.size() || expected.seen[request.sequence])
    return Outcome::unexpected;
  expected.seen[request.sequence] = true;
  ++expected.request_count;
  expected.hop_limit = arrival.hop_limit;
  if (!expected.peer_handle) return Outcome::counted;
  if (!cap.admits(AgentClock::now())) return Outcome::rate_limited;

  if (arrival.nic_ticks) expected.arrival_ticks[request.sequence] = *arrival.nic_ticks;
  payload_.resize(arrival.payload.size());
  encode_datagram({DatagramKind::reply, token_, request.train, request.sequence,
                   wire_nanoseconds(PacketClock::now() - arrival.time), expected.earlier_sequence,
                   expected.earlier_turnaround_ns},
                  payload_);
  if (!expected.nic->send(expected.peer_handle, expected.train.peer_queue(), payload_,
                          {token_, request.train, request.sequence, true}))
    return Outcome::counted;
  ++expected.reply_count;
  return Outcome::answered;
}

void Responder::departed(const SendTag& tag, std::uint64_t nic_ticks) {
  const auto found = trains_by_id_.find(tag.train);
  if (found == trains_by_id_.end()) return;
  Expected& expected = *found->second;
  const auto arrived = expected.arrival_ticks.extract(tag.sequence);
  if (!arrived) return;
  expected.earlier_sequence = tag.sequence;
  expected.earlier_turnaround_ns =
      wire_nanoseconds(expected.nic->info().clock.between(arrived.mapped(), nic_ticks));
}

void Responder::report(rpc::Response& response) const {
  TallyWriter writer(response);
  for (const Expected& expected : trains_) {
    rpc::Tally& tally = writer.add(expected);
    tally.set_hop_limit(expected.hop_limit);
    tally.set_request_count(expected.request_count);
    tally.set_reply_count(expected.reply_count);
    disturbance.write_to(tally);
  }
}

}  // namespace fabricscope::hw
