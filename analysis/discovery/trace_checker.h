#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "analysis/discovery/paced_tracer.h"

namespace fabricscope::discovery {

struct CheckedTrace {
  /// An index into the requests.
  std::size_t request = 0;
  /// It ends with a hop that answered.
  Trace trace;
  /// The flow goes on beyond its last hop.
  bool is_cut = false;
};

/// Traces the flows that arrive. Where traces may mislead, it checks the two things that all their
/// readers assume: that a flow keeps to one path, and that its trace shows every switch.
class TraceChecker {
 public:
  TraceChecker(ProbeBackend& backend, PacedTracer& tracer) : backend_(backend), tracer_(tracer) {}

  /// Probes first, since the trace of a flow with no route ends early, and would make its last hop
  /// pass for the destination's switch.
  std::vector<CheckedTrace> observe(std::span<const TraceRequest> requests);

  PacedTracer& tracer() { return tracer_; }
  /// The endpoints whose flows do not keep to one path, or may not.
  std::set<std::uint32_t> sprayed_sources() const;
  /// The endpoints whose traces mostly show another number of switches than their probes cross.
  std::set<std::uint32_t> misled_sources() const;
  /// A sentence on each of the two. Empty where the assumption holds.
  std::string spraying_text(std::span<const EndpointInfo> endpoints) const;
  std::string hop_count_text(std::span<const EndpointInfo> endpoints) const;

 private:
  struct Source {
    /// Of its flows across several switches.
    std::uint32_t far_count = 0;
    std::uint32_t misled_count = 0;
    bool is_sprayed = false;
  };

  std::vector<std::size_t> choose_repeats(std::span<const CheckedTrace> traces) const;
  void repeat(std::span<const TraceRequest> requests, std::span<CheckedTrace> traces);
  void find_sprayer(const TraceRequest& request, CheckedTrace& checked);
  /// The number of hops up to and with the first that sprays; all, if none does.
  std::size_t steady_count(const Trace& trace) const;
  void cut_sprayed(std::span<const TraceRequest> requests, std::span<CheckedTrace> traces);

  ProbeBackend& backend_;
  PacedTracer& tracer_;
  std::map<std::uint32_t, Source> sources_;
  /// By address: the repeated traces that went on from it as before.
  std::map<Address, std::uint32_t> agreed_counts_;
  std::set<Address> sprayers_;
  /// A switch beyond the first hop sprays, which any flow may meet.
  bool is_spraying_deep_ = false;
  /// Decided when spraying is first seen.
  std::optional<bool> cuts_sprays_;
};

}  // namespace fabricscope::discovery
