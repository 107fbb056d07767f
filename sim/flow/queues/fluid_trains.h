#pragma once

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/flow/queues/queues.h"
#include "sim/world/fabric_state.h"
#include "sim/world/train.h"

namespace fabricscope::fluid {

/// Probe packets that are not flows, and load nothing: each meets the routes, the faults and the
/// queues of the moment at which it leaves. Packets are dealt with late, so that all of a train
/// that met the same conditions are drawn together.
class FluidTrains {
 public:
  explicit FluidTrains(FabricState& state) : state_(state) {}

  void add(std::span<const Train> trains, Duration start, Duration span, TrainWatcher& watcher);
  /// Deals with the packets that left before `now`, under the state as it is and the queues of a
  /// footage that began at `origin`.
  void send_due(Duration now, const Footage& footage, Duration origin);
  void forget_paths() { ++route_version_; }

 private:
  struct Underway {
    Train train;
    TrainWatcher* watcher;
    Duration start;
    Duration span;
    Random random;
    std::uint32_t sent_count = 0;
    /// The request's arcs and then the reply's, as of this version of the routes.
    std::uint64_t route_version = 0;
    std::uint32_t request_length = 0;
    Path arcs;

    Duration send_time(std::uint32_t packet) const {
      return start + train.send_offset(packet, span);
    }
  };
  /// What the queues of one moment add to a packet's journey.
  struct Waits {
    double floor_ns = 0;
    double deviation_ns = 0;
    double request_mark_rate = 0;
    double reply_mark_rate = 0;
  };

  void route(Underway& underway, const FlowKey& reply);
  /// Appends a path with a slot drawn at every node, or nothing where there is no route.
  void draw_path(const FlowKey& key, bool is_reply, Random& random, Path& arcs);
  /// Returns how many packets arrive, and adds the time that no queue changes.
  std::uint32_t travel(Underway& underway, const FlowKey& key, std::span<const ArcId> path,
                       std::uint32_t packet_count, double& fixed_ns);
  Waits waits_of(const Underway& underway, const Queues& queues) const;
  void send(Underway& underway, std::uint32_t packet_count, const Footage& footage,
            Duration origin);
  /// Sends packets from `first` on along the train's present arcs. Returns how many arrive.
  std::uint32_t send_together(Underway& underway, const FlowKey& reply, std::uint32_t first,
                              std::uint32_t packet_count, const Footage& footage, Duration origin);

  FabricState& state_;
  std::vector<Underway> trains_;
  /// When each train's next packet leaves.
  std::vector<Duration> due_;
  std::uint64_t route_version_ = 1;
  Path path_;
  /// The slots at the places that the train being sent has met on its way there, and back.
  std::array<std::unordered_map<Place, std::vector<ArcId>>, 2> slots_;
  bool has_met_fork_ = false;
  std::vector<Echo> echoes_;
};

}  // namespace fabricscope::fluid
