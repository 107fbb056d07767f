#pragma once

#include <unordered_map>
#include <vector>

#include "sim/flow/routes/route_finder.h"

namespace fabricscope::sharing {

/// The time of a message that has its route to itself, in two parts.
struct LoneTime {
  /// What its wire bytes need on the route's busiest link. Sharing stretches this part.
  double drain_ns = 0;
  /// The rest: latencies, filling the pipeline, and frames that do not divide evenly.
  double tail_ns = 0;
};

/// Times messages frame by frame: nodes store and forward, and deal whole frames to their slots in
/// turn. One path has a closed form. Other routes are played through once for each shape and size.
class FrameTiming {
 public:
  FrameTiming(const Physics& physics, RouteFinder& finder) : physics_(physics), finder_(finder) {}

  LoneTime of(const Route& route, std::uint64_t size_bytes);

 private:
  struct Frame {
    double time_ns;
    double size_bytes;
  };
  /// The frames that have reached a node, and the share of the fluid flow that does.
  struct Arrivals {
    std::vector<Frame> frames;
    double weight = 0;
  };

  double last_frame_bytes(std::uint64_t size_bytes) const;
  LoneTime on_path(std::span<const ArcId> path, std::uint64_t size_bytes) const;
  LoneTime estimate(const Route& route, std::uint64_t size_bytes) const;
  LoneTime play(const Route& route, std::uint64_t size_bytes);
  void send(Frame& frame, ArcId arc, double& free_ns) const;
  void carry_on_path(std::span<const ArcId> path, Arrivals& arrivals);
  void carry_sprayed(const Segment& segment, Arrivals& arrivals);

  Physics physics_;
  RouteFinder& finder_;
  std::unordered_map<std::uint64_t, LoneTime> played_;
  std::uint64_t work_ = 0;
  /// The largest weight times time per byte among the arcs of the route being played.
  double busiest_ns_per_byte_ = 0;
};

}  // namespace fabricscope::sharing
