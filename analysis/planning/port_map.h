#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/planning/probe_space.h"
#include "analysis/planning/trace_reader.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::planning {

/// A source port with the path that it was seen to take.
struct Sighting {
  SourcePort port = 0;
  /// The same for a path and its mirror, and for the cables of a bundle.
  std::uint64_t signature = 0;
  Path path;
  /// False where the end of the path was inferred, and packets may in fact die there.
  bool got_through = false;
};

/// A source port with the path that it is believed to take.
struct Claim {
  const Path* path = nullptr;
  SourcePort port = 0;
};

/// What a fresh trace shows of a claim.
struct ClaimCheck {
  std::optional<Path> path;
  /// The port takes another path, or cannot be used.
  bool is_refuted = false;
  std::uint32_t reached_count = 0;
};

struct SearchEffort {
  /// Where a pair has many paths, look only long enough to see some path in both directions.
  bool settles_for_any_mirror = false;
  /// Pause when many hops are silent, as switches limit the rate of their answers.
  bool may_wait = false;
  /// Any of many paths may do, so the first batches are small.
  bool takes_what_comes = false;
};

/// What traces have shown of which source ports take which paths, under one set of routes.
class PortMap {
 public:
  /// `endpoints` is the backend's list; `indices` has, for each node, its place in there.
  PortMap(const ProbeSpace& space, ProbeBackend& backend, std::vector<EndpointInfo> endpoints,
          std::vector<std::optional<std::uint32_t>> indices);

  /// A port for each path that one can be found for. Paths across a bundle get ports that are not
  /// taken, where there are any.
  std::vector<std::optional<SourcePort>> search(std::span<const Path* const> paths,
                                                SearchEffort effort);
  /// Traces further ports of each path's pair, until `is_served(index)` or no hope is left. It
  /// waits for switches that ration their answers.
  void sample(std::span<const Path* const> paths,
              const std::function<bool(std::size_t)>& is_served);
  /// Traces each claim afresh.
  std::vector<ClaimCheck> verify(std::span<const Claim> claims);

  /// The ports known to take a path, without tracing.
  std::vector<SourcePort> known_ports(const Path& path, std::size_t limit) const;
  /// The first ports that the source of a path can send from, wherever they lead.
  std::vector<SourcePort> any_ports(const Path& path, std::size_t limit) const;
  std::span<const Sighting> sightings(const Pair& pair) const;
  /// The same, growing as ports are sampled. Valid until a claim is verified.
  const std::vector<Sighting>& follow(const Pair& pair) { return records_[pair].sightings; }
  void take(const Path& path, SourcePort port);
  void release_all() { taken_.clear(); }

  InterfaceRef interface_ref(NodeId node, PlaneId plane) const;
  /// Whether source ports can be found for a path that is one of several.
  bool can_pin(const Path& path) const;
  /// Endpoints whose agents failed to trace, whose traces nothing answers, or that cannot steer.
  const std::set<NodeId>& mute_endpoints() const { return mute_endpoints_; }
  std::uint64_t trace_count() const { return trace_count_; }

 private:
  struct Record {
    std::vector<Sighting> sightings;
    /// By a port's place among those of its interface.
    std::vector<bool> is_sighted;
    std::uint32_t next_place = 0;
  };
  /// The search of one pair for the paths that are still wanted of it.
  struct Hunt {
    Pair pair;
    Record* record = nullptr;
    std::vector<std::size_t> wanted;
    double odds = 1;
    /// Since the last trace that showed a path.
    std::uint32_t blind_batch_count = 0;
    std::uint32_t blind_trace_count = 0;
  };
  struct Shot {
    Pair pair;
    SourcePort port = 0;
  };
  class Ports;

  const Interface* interface_of(NodeId node, PlaneId plane) const;
  std::optional<Ports> ports_of(const Pair& pair) const;
  std::uint64_t signature_of(const Path& path) const;
  bool crosses_bundle(const Path& path) const;
  std::optional<SourcePort> take_free_port(const Path& path);
  std::vector<Hunt> start_hunts(std::span<const Path* const> paths,
                                const std::function<bool(std::size_t)>& is_served);
  void hunt_for(std::span<const Path* const> paths, SearchEffort effort,
                const std::function<bool(std::size_t)>& is_served);
  std::uint32_t batch_size(const Hunt& hunt, SearchEffort effort) const;
  void load_batch(Hunt& hunt, std::uint32_t size, std::vector<Shot>& shots) const;
  /// Ends the hunts that have no more to try, and traces a batch for each of the others until about
  /// `window` traces are sent. Returns the next window.
  std::size_t advance(std::vector<Hunt>& hunts, SearchEffort effort, std::size_t window);
  /// Calls `visit(index, trace)` for each shot.
  template <typename Visit>
  void trace(std::span<const Shot> shots, const Visit& visit);
  void remember(Record& record, const Shot& shot, Path path, std::size_t reached_count);

  const ProbeSpace& space_;
  ProbeBackend& backend_;
  Capabilities capabilities_;
  std::vector<EndpointInfo> endpoints_;
  std::vector<std::optional<std::uint32_t>> indices_;
  TraceReader reader_;
  /// For each node, whether any trace from it was answered.
  std::vector<bool> is_heard_;
  /// By node, so that finding one costs no search through the backend's list.
  std::vector<std::span<const Interface>> interfaces_;
  std::unordered_map<Pair, Record, PairHash> records_;
  std::set<std::pair<Pair, SourcePort>> taken_;
  std::set<NodeId> mute_endpoints_;
  std::uint64_t trace_count_ = 0;
};

}  // namespace fabricscope::planning
