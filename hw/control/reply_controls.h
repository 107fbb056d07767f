#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "model/basics/random.h"
#include "model/probing/probe.h"

namespace fabricscope::hw {

/// Gives one-way results where only round trips can be sent, and all replies of a pair take one way
/// that nobody knows. A *control* is a further flow of the pair, from another source port. While it
/// is clean, so is that way, and what a probe loses or gains in time beyond it is its request's.
/// Without a clean control, a probe that lost packets has no result: it counts as not sent.
class ReplyControls {
 public:
  using Send = std::function<std::vector<ProbeResult>(std::span<const Probe>, bool is_first)>;

  ReplyControls(SourcePort first_port, std::uint32_t port_count)
      : first_port_(first_port), port_count_(port_count) {}

  /// `send` takes round trips, once for all probes and then for further controls.
  std::vector<ProbeResult> run(std::span<const Probe> probes, const Send& send);

 private:
  using Ends = std::pair<std::uint32_t, std::uint32_t>;
  /// What earlier batches showed of a pair.
  struct Memory {
    SourcePort control_port = 0;
    /// The lowest median of any of its flows.
    std::optional<Duration> least_rtt;
    /// Batches to go before it is trusted again, after all its controls lost packets.
    std::uint32_t doubt_count = 0;
  };
  /// A pair's one-way probes in this batch.
  struct Flows {
    std::vector<std::size_t> places;
    /// The clean packets that a control must have, and that the best has had.
    std::uint32_t needed_count = 0;
    std::uint32_t clean_count = 0;
    std::optional<Duration> control_rtt;
  };

  SourcePort new_port() {
    return static_cast<SourcePort>(first_port_ + random_.below(port_count_));
  }
  Probe control_for(const Probe& probe, std::uint32_t packet_count);
  void take_control(const Ends& ends, const ProbeResult& result, Flows& flows);
  void conclude(const Ends& ends, const Flows& flows, std::span<ProbeResult> results);

  SourcePort first_port_;
  std::uint32_t port_count_;
  Random random_{1};
  std::map<Ends, Memory> memories_;
};

}  // namespace fabricscope::hw
