#include "sim/flow/loss_cost.h"

#include <algorithm>
#include <cmath>

namespace fabricscope::sharing {

LossCost::Loss LossCost::loss_on(std::span<const Share> shares, const Flow& flow) const {
  const FaultState& faults = state_.faults();
  Loss loss;
  double worst_rate = 0;
  for (const auto [id, weight] : shares) {
    if (id >= state_.topology().arc_count()) continue;
    const double rate = std::min(weight, 1.0F) * faults.loss_rate(id, flow.dst);
    if (rate > worst_rate) loss.worst_arc = id;
    worst_rate = std::max(worst_rate, rate);
    loss.rate = either(loss.rate, rate);
    loss.nak_rate =
        either(loss.nak_rate, std::min(weight, 1.0F) * faults.loss_rate(opposite(id), flow.src));
  }
  return loss;
}

void LossCost::add(Bill& bill, double bytes, const Loss& loss, const WaySummary& ways,
                   bool is_end) const {
  if (loss.rate > bill.worst.rate) bill.worst = loss;
  const Transport& transport = state_.transport();
  const Physics& physics = state_.topology().physics();
  const auto frame_bytes = static_cast<double>(physics.wire_bytes(physics.mtu_bytes));
  const double frame_count = std::max(bytes / frame_bytes, is_end ? 1.0 : 0.0);
  const double frame_ns = frame_bytes * ways.ns_per_byte / ways.hop_count;
  // The next frame shows the gap, the NAK comes back, and the sender ends the frame that it is at.
  const double round_trip_ns =
      2 * (ways.latency_ns - to_ns(physics.switch_latency)) + (ways.hop_count + 0.5) * frame_ns;
  const double losses_per_frame = loss.rate / std::max(1 - loss.rate, 1e-9);
  const double timeouts_per_frame = losses_per_frame * either(loss.rate, loss.nak_rate);
  // Nothing follows the last frame to show that it is missing.
  const double timeout_count =
      (frame_count - (is_end ? 1 : 0)) * timeouts_per_frame + (is_end ? losses_per_frame : 0);
  if (transport.recovery == Recovery::go_back_n) {
    bill.wait_ns += frame_count * losses_per_frame * round_trip_ns;
    bill.timeout_count += timeout_count;
    return;
  }
  // Only a loss near the end holds a message up.
  if (is_end)
    bill.wait_ns += std::min(1.0, loss.rate * std::min(frame_count, round_trip_ns / frame_ns) / 2) *
                    round_trip_ns;
  // The sender goes on during a timeout until its window is full, and then mends all gaps at once.
  const double timeout_frames = to_ns(transport.first_timeout()) / frame_ns;
  const double ahead_count =
      std::min(static_cast<double>(transport.window_bytes) / physics.mtu_bytes, timeout_frames);
  const double on_the_way =
      timeout_count / (1 + timeouts_per_frame * ahead_count) * (1 - ahead_count / timeout_frames);
  const double at_the_end =
      -std::expm1(-std::min(frame_count - 1, ahead_count) * timeouts_per_frame - losses_per_frame);
  bill.timeout_count += std::max(on_the_way, is_end ? at_the_end : 0);
}

/// The median of a Poisson count over all the steps of the traffic, shared among them.
double LossCost::typical(double expected_count) const {
  const std::optional<double> step_count = state_.options().step_count;
  if (!step_count) return expected_count;
  return std::floor(expected_count * *step_count + 1 - std::log(2)) / *step_count;
}

std::optional<double> LossCost::charge_ns(const Bill& bill) {
  const Transport& transport = state_.transport();
  const double try_count = transport.retry_count + std::log2(to_ns(transport.ack_timeout) /
                                                             to_ns(transport.first_timeout()));
  if (bill.timeout_count * std::pow(bill.worst.rate, try_count) > std::log(2)) return std::nullopt;
  wave_count_ += bill.timeout_count;
  most_count_ = std::max(most_count_, wave_count_);
  double count = typical(bill.timeout_count);
  if (const double for_all = typical(std::min(wave_count_, 1.0)); for_all > wave_charge_)
    count = std::max(count, for_all);
  wave_charge_ = std::max(wave_charge_, count);
  return std::min(bill.wait_ns + count * to_ns(transport.first_timeout()),
                  to_ns(state_.options().horizon));
}

}  // namespace fabricscope::sharing
