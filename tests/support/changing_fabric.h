#pragma once

#include <functional>
#include <map>

#include "model/probing/probe_backend.h"

namespace fabricscope {

/// A routed spine-leaf whose cables, hosts and hashes change while it is probed, also in the middle
/// of a train. It shares no code with the simulator, whose wiring is fixed.
class ChangingFabric : public ProbeBackend {
 public:
  /// From a NIC up to a leaf, or from a leaf up to a spine.
  struct Cable {
    std::uint32_t lower = 0;
    std::uint32_t upper = 0;
    Address lower_address;
    Address upper_address;
    bool is_up = true;
    /// Whether routing uses an uplink, which follows `is_up` late.
    bool is_routed = true;
    double loss_rate = 0;
    Duration delay{};
    std::uint64_t down_count = 0;
  };
  /// NICs 2n and 2n + 1 are those of host n.
  struct Host {
    bool is_listed = true;
    bool has_agent = true;
  };

  /// Each leaf has an uplink to all spines but one. The last host is not listed yet.
  ChangingFabric(std::uint32_t leaf_count, std::uint32_t spine_count, std::uint32_t host_count,
                 std::uint64_t seed);

  /// The address of a port that no cable is in.
  Address free_port(std::uint32_t switch_number) const;
  void at(Instant moment, std::function<void()> event) {
    agenda_.emplace(moment, std::move(event));
  }

  Capabilities capabilities() const override { return {.traces_may_mislead = true}; }
  std::vector<EndpointInfo> endpoints() override;
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override;
  std::vector<ProbeResult> run(std::span<const Probe> probes, const BatchTiming& timing) override;
  std::vector<CounterSample> read_counters() override;
  Instant now() const override { return now_; }
  void wait_until(Instant moment) override;

  const std::uint32_t leaf_count;
  const std::uint32_t spine_count;
  std::vector<Host> hosts;
  /// By NIC.
  std::vector<Cable> nic_cables;
  std::vector<Cable> uplinks;
  std::uint64_t hash_seed = 0;
  std::uint64_t trace_count = 0;

 private:
  struct Hop {
    const Cable* cable;
    const Address* address;
  };

  /// Ends early where there is no route.
  std::vector<Hop> way(std::uint32_t src, std::uint32_t dst, SourcePort port) const;
  std::uint32_t arriving(std::uint32_t count, std::uint32_t src, std::uint32_t dst, SourcePort port,
                         Duration& time);

  Random random_;
  Instant now_{};
  std::multimap<Instant, std::function<void()>> agenda_;
  /// The NICs of the last call of `endpoints`.
  std::vector<std::uint32_t> listed_;
};

}  // namespace fabricscope
