#include "analysis/discovery/paced_tracer.h"

#include <algorithm>
#include <cmath>

#include "model/basics/error.h"

namespace fabricscope::discovery {
namespace {

constexpr std::size_t first_batch_size = 32;
constexpr std::size_t max_batch_size = 1 << 16;
/// Routers state their ICMP limits per second.
constexpr std::chrono::seconds refill_time(1);
/// Silence this far above the baseline is put down to a rate limit.
constexpr double tolerated_silence = 0.1;
constexpr int max_attempt_count = 8;
/// Repeats that mend fewer gaps than this meet switches that never answer.
constexpr double futile_share = 0.1;
constexpr double lossy_mended_share = 0.4;
constexpr std::size_t telling_count = 8;

bool has_gap(const Trace& trace) {
  return trace.status == ProbeStatus::ok && !trace.is_direct &&
         (trace.hops.empty() || std::ranges::any_of(trace.hops, std::logical_not()));
}

}  // namespace

void PacedTracer::HitRate::add(const HitRate& other) {
  hit_count += other.hit_count;
  count += other.count;
}

PacedTracer::PacedTracer(ProbeBackend& backend, std::size_t endpoint_count,
                         std::uint64_t max_trace_count)
    : backend_(backend),
      max_trace_count_(max_trace_count),
      min_batch_size_(std::clamp<std::size_t>(endpoint_count, 1, first_batch_size)),
      batch_size_(min_batch_size_) {}

std::vector<Trace> PacedTracer::trace(std::span<const TraceRequest> requests,
                                      std::span<const std::size_t> hop_counts) {
  std::vector<Trace> traces = trace_once(requests, {.is_first = true});
  for (std::size_t at = 0; at < std::min(traces.size(), hop_counts.size()); ++at)
    if (traces[at].status == ProbeStatus::ok && traces[at].hops.size() < hop_counts[at]) {
      traces[at].hops.resize(hop_counts[at]);
      traces[at].is_direct = false;
    }
  // What a lossy link took comes at once. Only a rate limit needs a pause.
  for (int attempt = 1; attempt < max_attempt_count && !is_throttled_ && !are_repeats_futile();
       ++attempt)
    if (mend_gaps(requests, traces, {}).share() < lossy_mended_share) break;
  for (int attempt = 1; attempt < max_attempt_count; ++attempt)
    if (!repeat_gaps(requests, traces, attempt)) break;
  gaps_.add({static_cast<double>(std::ranges::count_if(traces, has_gap)),
             static_cast<double>(traces.size())});
  traces.resize(requests.size());
  return traces;
}

std::vector<Trace> PacedTracer::trace_once(std::span<const TraceRequest> requests, Pass pass) {
  std::vector<Trace> traces;
  while (traces.size() < requests.size() && !is_exhausted()) {
    if (is_throttled_ || pass.pause_count > 0) backend_.wait_until(backend_.now() + refill_time);
    // Repeats crowd the routers that fell silent, so they go in smaller batches.
    const std::size_t limit =
        is_throttled_ ? std::max(min_batch_size_, batch_size_ >> pass.pause_count) : batch_size_;
    const auto size = std::min<std::size_t>(
        {limit, requests.size() - traces.size(), max_trace_count_ - trace_count_});
    std::vector<Trace> batch = backend_.trace(requests.subspan(traces.size(), size));
    FABRICSCOPE_CHECK(batch.size() == size);
    trace_count_ += size;
    progress_.set(trace_count_);
    if (pass.is_first) adapt(batch);
    std::ranges::move(batch, std::back_inserter(traces));
  }
  return traces;
}

PacedTracer::HitRate PacedTracer::silence_in(std::span<const Trace> batch) {
  HitRate silence;
  for (const Trace& trace : batch) {
    if (trace.status != ProbeStatus::ok || trace.is_direct) continue;
    if (trace.hops.empty()) silence.add({1, 1});
    for (const auto& hop : trace.hops) silence.add({hop ? 0.0 : 1.0, 1});
  }
  return silence;
}

void PacedTracer::adapt(std::span<const Trace> batch) {
  const HitRate silence = silence_in(batch);
  if (silence.count == 0) return;
  overall_.add(silence);
  if (batch_size_ == min_batch_size_) baseline_.add(silence);
  const double chance = 2 * std::sqrt(baseline_.share() / silence.count);
  if (silence.share() > baseline_.share() + tolerated_silence + chance) {
    is_throttled_ = true;
    batch_size_ = std::max(min_batch_size_, std::min(batch_size_, batch.size()) / 2);
  } else if (batch.size() == batch_size_) {
    const std::size_t growth = is_throttled_ ? batch_size_ / 4 + 1 : 3 * batch_size_;
    batch_size_ = std::min(max_batch_size, batch_size_ + growth);
  }
}

bool PacedTracer::are_repeats_futile() const {
  return mended_.count >= 64 && mended_.share() < futile_share / 2;
}

PacedTracer::HitRate PacedTracer::mend_gaps(std::span<const TraceRequest> requests,
                                            std::vector<Trace>& traces, Pass pass) {
  std::vector<std::size_t> places;
  std::vector<TraceRequest> again;
  for (std::size_t i = 0; i < traces.size(); ++i) {
    if (!has_gap(traces[i])) continue;
    places.push_back(i);
    again.push_back(requests[i]);
  }
  std::vector<Trace> repeats = trace_once(again, pass);
  HitRate mended;
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    fill_gaps(traces[places[i]], std::move(repeats[i]));
    mended.add({has_gap(traces[places[i]]) ? 0.0 : 1.0, 1});
  }
  return mended;
}

bool PacedTracer::repeat_gaps(std::span<const TraceRequest> requests, std::vector<Trace>& traces,
                              int attempt) {
  if (are_repeats_futile()) return false;
  const HitRate mended = mend_gaps(requests, traces, {.pause_count = attempt});
  mended_.add(mended);
  return mended.share() >= futile_share || (mended.count > 0 && mended.count < telling_count);
}

void PacedTracer::fill_gaps(Trace& trace, Trace repeat) {
  if (repeat.status != ProbeStatus::ok) return;
  for (std::size_t i = 0; i < std::min(trace.hops.size(), repeat.hops.size()); ++i) {
    if (trace.hops[i] && repeat.hops[i] && trace.hops[i] != repeat.hops[i]) {
      // Hops of two paths side by side would show a link that does not exist.
      ++changed_count_;
      trace = std::move(repeat);
      return;
    }
  }
  trace.hops.resize(std::max(trace.hops.size(), repeat.hops.size()));
  for (std::size_t i = 0; i < repeat.hops.size(); ++i)
    if (repeat.hops[i]) trace.hops[i] = std::move(repeat.hops[i]);
}

}  // namespace fabricscope::discovery
