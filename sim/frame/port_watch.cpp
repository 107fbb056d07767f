#include "sim/frame/port_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/error.h"

namespace fabricscope::frames {
namespace {

constexpr std::size_t most_sample_count = 5'000'000;
/// Reading every port must cost little beside the frames.
constexpr std::uint64_t hops_per_port_read = 8;

}  // namespace

PortWatch::PortWatch(FabricState& state, const Network& network)
    : state_(state), network_(network), interval_(state.options().tracing.interval.count()) {
  for (const LinkId link : state.options().tracing.links)
    for (const ArcId arc : {forward_arc(link), backward_arc(link)}) traces_.push_back({arc});
}

Time PortWatch::next_sample() const {
  if (traces_.empty()) return no_time;
  if (network_.is_quiet() && was_quiet_) return no_time;
  return (network_.now() / interval_ + 1) * interval_;
}

void PortWatch::update() {
  note_peaks();
  if (traces_.empty()) return;
  if (was_quiet_) sampled_at_ = std::max(sampled_at_, (network_.now() - 1) / interval_ * interval_);
  was_quiet_ = false;
  if (network_.now() % interval_ == 0) flush();
}

void PortWatch::flush() {
  const Time now = network_.now();
  const auto length = static_cast<double>(now - std::exchange(sampled_at_, now));
  was_quiet_ = network_.is_quiet();
  if (length == 0) return;
  std::vector<PortSample>& samples = state_.readings.port_samples;
  for (Trace& trace : traces_) {
    const Port& port = network_.port(trace.arc);
    Trace next{trace.arc, port.queued_bytes, port.sent_bytes, network_.log(trace.arc)};
    next.log.paused_time = network_.paused_time(trace.arc);
    const auto sent = static_cast<double>(next.sent_bytes - trace.sent_bytes);
    const double growth =
        static_cast<double>(next.queued_bytes) - static_cast<double>(trace.queued_bytes);
    const double paused =
        static_cast<double>(next.log.paused_time - trace.log.paused_time) / length;
    if (sent > 0 || paused > 0 || next.queued_bytes > 0)
      samples.push_back({Duration(now), trace.arc, next.queued_bytes,
                         (sent + growth) * 8e3 / length, sent * 8e3 / length, std::min(paused, 1.0),
                         next.log.pause_count - trace.log.pause_count,
                         next.log.marked_count - trace.log.marked_count});
    trace = next;
  }
  if (samples.size() > most_sample_count)
    throw InputError(
        fmt::format("the traced links give over {} rows; trace fewer, or at a longer interval",
                    most_sample_count));
}

void PortWatch::note_peaks() {
  const Topology& topology = state_.topology();
  if (!state_.options().is_watched) return;
  const std::uint64_t hop_count = network_.hop_count() - peaks_hop_count_;
  if (hop_count > 0 && hop_count < hops_per_port_read * topology.arc_count()) return;
  const auto length =
      static_cast<double>(network_.now() - std::exchange(peaks_at_, network_.now()));
  peaks_hop_count_ = network_.hop_count();
  if (hop_count == 0 || length == 0) return;
  sent_bytes_.resize(topology.arc_count());
  std::vector<double>& peaks = state_.readings.peak_utilisations;
  const bool has_traffic = !network_.active().empty();
  if (has_traffic) peaks.resize(topology.link_count());
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc) {
    const Port& port = network_.port(arc);
    const auto bytes =
        static_cast<double>(port.sent_bytes - std::exchange(sent_bytes_[arc], port.sent_bytes));
    if (has_traffic)
      peaks[link_of(arc)] = std::clamp(bytes * port.ps_per_byte / length, peaks[link_of(arc)], 1.0);
  }
}

}  // namespace fabricscope::frames
