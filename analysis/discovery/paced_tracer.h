#pragma once

#include <span>
#include <vector>

#include "model/basics/progress.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::discovery {

/// Traces in batches as large as the routers' rate limits allow, and repeats traces with gaps.
class PacedTracer {
 public:
  PacedTracer(ProbeBackend& backend, std::size_t endpoint_count, std::uint64_t max_trace_count);

  /// One trace per request, with the answers of all attempts. Those beyond the budget are empty.
  /// A trace that is shorter than its flow's hop count, where given, gets silent hops at its end.
  std::vector<Trace> trace(std::span<const TraceRequest> requests,
                           std::span<const std::size_t> hop_counts = {});

  std::uint64_t trace_count() const { return trace_count_; }
  bool is_exhausted() const { return trace_count_ >= max_trace_count_; }
  /// The share of hops that did not answer, as far as traces show them.
  double silent_share() const { return overall_.share(); }
  /// The share of requests whose trace kept a gap.
  double gap_share() const { return gaps_.share(); }
  /// Traces that took another path when repeated.
  std::uint64_t changed_count() const { return changed_count_; }

 private:
  struct HitRate {
    double hit_count = 0;
    double count = 0;
    double share() const { return count > 0 ? hit_count / count : 0; }
    void add(const HitRate& other);
  };

  struct Pass {
    bool is_first = false;
    /// The repeats so far that began with a pause, this one included.
    int pause_count = 0;
  };

  std::vector<Trace> trace_once(std::span<const TraceRequest> requests, Pass pass);
  static HitRate silence_in(std::span<const Trace> batch);
  void adapt(std::span<const Trace> batch);
  bool are_repeats_futile() const;
  HitRate mend_gaps(std::span<const TraceRequest> requests, std::vector<Trace>& traces, Pass pass);
  /// Returns whether repeating still mends gaps.
  bool repeat_gaps(std::span<const TraceRequest> requests, std::vector<Trace>& traces, int attempt);
  void fill_gaps(Trace& trace, Trace repeat);

  ProbeBackend& backend_;
  std::uint64_t max_trace_count_;
  std::size_t min_batch_size_;
  std::size_t batch_size_;
  bool is_throttled_ = false;
  std::uint64_t trace_count_ = 0;
  std::uint64_t changed_count_ = 0;
  Progress progress_{"discovering", "trace"};
  HitRate overall_;
  /// Silence in the smallest batches, which no slower pace would mend.
  HitRate baseline_;
  HitRate mended_;
  HitRate gaps_;
};

}  // namespace fabricscope::discovery
