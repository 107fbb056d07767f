#include "sim/flow/queues/standing_queue.h"

#include <algorithm>

namespace fabricscope::fluid {
namespace {

// These two are fitted to incasts of frames on one switch.
/// Under DCQCN the queue is a sawtooth from empty into the marking ramp. Its mean lies this far up
/// to the ramp, and further by as much as the marks need.
constexpr double sawtooth_mean = 0.45;
/// The marks that hold one flow's rate, for each increase period, times the square of the number of
/// periods that pass before its target rises.
constexpr double marks_per_period = 10;

}  // namespace

/// Each of n inputs holds alpha times what is free, so together n alpha / (1 + n alpha) of the
/// buffer. Without PFC that threshold is the output's.
StandingQueue full_queue(const Transport& transport, double input_count) {
  const double count = transport.has_pfc ? input_count : 1;
  const double bytes = transport.port_buffer_bytes
                           ? count * static_cast<double>(*transport.port_buffer_bytes)
                           : static_cast<double>(transport.buffer_bytes) * count * transport.alpha /
                                 (1 + count * transport.alpha);
  return {bytes, 0, transport.ecn ? transport.ecn->probability(bytes) : 0, true};
}

StandingQueue standing_queue(const Transport& transport, double rate_gbps, double frame_bytes,
                             double flow_count, double input_count) {
  const StandingQueue full = full_queue(transport, input_count);
  if (!transport.dcqcn || !transport.ecn ||
      flow_count * transport.dcqcn->min_rate_gbps >= rate_gbps)
    return full;
  const DcqcnSettings& dcqcn = *transport.dcqcn;
  const EcnRamp& ecn = *transport.ecn;
  const double stage_count = dcqcn.fast_recovery_count + 1;
  const double frames_per_period = to_ns(dcqcn.increase_period) * rate_gbps / 8 / frame_bytes;
  const double mark_rate = std::min(
      1.0, flow_count * marks_per_period / (stage_count * stage_count * frames_per_period));
  const double climb = mark_rate < ecn.max_probability ? mark_rate / ecn.max_probability : 1;
  const auto low = static_cast<double>(ecn.min_bytes);
  const double bytes = sawtooth_mean * low + climb * (static_cast<double>(ecn.max_bytes) - low);
  return bytes < full.bytes ? StandingQueue{bytes, bytes, mark_rate, false} : full;
}

}  // namespace fabricscope::fluid
