#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/flow/routes/route_finder.h"
#include "sim/frame/core/flat_array.h"
#include "sim/frame/core/frame.h"
#include "sim/world/fabric_state.h"

namespace fabricscope::frames {

/// The steps of a frame that has come to the end of its way, and of one that has no way on.
inline constexpr Step arrived = 0;
inline constexpr Step nowhere = 1;

struct Hop {
  /// None where there is no way on.
  ArcId arc = none;
  Step next = nowhere;
};

/// How the frames of one connection travel.
struct Way {
  NodeId src = 0;
  NodeId dst = 0;
  SourcePort sport = 0;
  /// Whether its frames take several paths, and so may overtake each other.
  bool is_spread = false;
  Step out = nowhere;
  /// From the relay on, where `out` leads to one.
  Step onward = nowhere;
  /// Of its ACKs.
  Step back = nowhere;
};

/// The fabric's routes, compiled for frames. A hashed path is a list of hops. Where traffic is
/// sprayed, a node deals the frames for each destination to its forwarding slots in turn, and those
/// slots are looked up when the first frame gets there. Steps stay valid for good, so frames that
/// are under way keep to the old routes.
class Ways {
 public:
  using WayId = std::uint32_t;

  explicit Ways(const FabricState& state);

  /// The same for the same ends and port, whatever the routes.
  WayId id_of(NodeId src, NodeId dst, SourcePort sport);
  /// Under the routes in force.
  const Way& way(WayId id);
  /// A way that keeps to this path whatever the routes say.
  WayId fixed(const Path& path);
  /// The way of a probe packet, which keeps to its plane.
  Step probe_step(const FlowKey& key, bool is_sprayed);
  void follow_new_routes();

  /// The slots that a step deals frames to: one, or none where it leads nowhere.
  std::span<const Hop> slots(Step step) const {
    if (step == nowhere) return {};
    if (step < fork_bit) return {&hops_[step], 1};
    return {&hops_[forks_[step - fork_bit].first_slot], forks_[step - fork_bit].slot_count};
  }
  /// Takes the slot whose turn it is.
  Hop next(Step step) {
    if (step < fork_bit) return hops_[step];
    Fork& fork = forks_[step - fork_bit];
    if (fork.turn == none) fork.turn = fork_counts_[fork.place]++ % fork.slot_count;
    const std::uint32_t slot = fork.first_slot + fork.turn;
    fork.turn = fork.turn + 1 == fork.slot_count ? 0 : fork.turn + 1;
    return hop_of(slot);
  }
  /// Takes the slot that a hash picks, and no turn.
  Hop pick(Step step, std::uint64_t key) {
    if (step < fork_bit) return hops_[step];
    const Fork& fork = forks_[step - fork_bit];
    return hop_of(fork.first_slot + static_cast<std::uint32_t>(mix(key, step) % fork.slot_count));
  }
  /// The step that deals to those of a step's ways that have the most slots. Only where frames
  /// dodge.
  Step fullest(Step step) const { return step < fork_bit ? step : fullest_steps_[step - fork_bit]; }
  /// The hop through one of a step's slots.
  Hop through(Step step, std::uint32_t slot) {
    return step < fork_bit ? hops_[step] : hop_of(forks_[step - fork_bit].first_slot + slot);
  }
  /// For fetching ahead, in this order: a step's fork, the slot whose turn it is, and that slot's
  /// arc.
  [[gnu::always_inline]] void prefetch_fork(Step step) const {
    prefetch_item(forks_, step < fork_bit ? 0 : step - fork_bit);
  }
  [[gnu::always_inline]] void prefetch_slot(Step step) const {
    prefetch_item(hops_, likely_slot(step));
  }
  ArcId likely_arc(Step step) const { return hops_[likely_slot(step)].arc; }

  sharing::RouteFinder& finder() { return finder_; }

 private:
  /// Steps from here on are forks. In a fork's slot, those from `aim_bit` on are yet to be looked
  /// up, and say for which destination.
  static constexpr Step fork_bit = 1U << 30;
  static constexpr Step aim_bit = 1U << 31;

  struct Fork {
    std::uint32_t first_slot = 0;
    std::uint32_t slot_count = 0;
    /// None until its first frame.
    std::uint32_t turn = none;
    Place place = 0;
  };
  struct Aim {
    NodeId dst;
    PlaneId plane;
  };
  struct Entry {
    Way way;
    /// Of the routes that it was compiled from.
    std::uint32_t version = 0;
  };

  std::uint32_t likely_slot(Step step) const {
    if (step < fork_bit) return step;
    const Fork& fork = forks_[step - fork_bit];
    return fork.first_slot + or_first(fork.turn);
  }
  Hop hop_of(std::uint32_t slot) {
    if (hops_[slot].next >= aim_bit) look_up(slot);
    return hops_[slot];
  }
  void look_up(std::uint32_t slot);
  void compile(Way& way);
  /// Reuses `old` where that is the same path.
  Step step_of(std::span<const ArcId> path, Step old = nowhere);
  Step step_of(Place place, Aim aim);
  Step step_of(std::span<const sharing::Segment> segments, Step old);
  Step add_fork(std::span<const Hop> ways_on, Place place);
  void add_fullest(std::vector<Hop> ways_on, Place place);

  const FabricState& state_;
  sharing::RouteFinder finder_;
  std::uint32_t version_ = 1;
  FlatArray<Hop> hops_{2};
  FlatArray<Fork> forks_;
  /// By fork.
  std::vector<Step> fullest_steps_;
  std::vector<Aim> aims_;
  std::map<std::pair<NodeId, PlaneId>, std::uint32_t> aim_ids_;
  /// By aim and place, under the routes in force.
  std::unordered_map<std::uint64_t, Step> sprayed_steps_;
  /// By place. Each fork begins one slot further on, so that short messages spread too.
  std::vector<std::uint32_t> fork_counts_;
  std::vector<Entry> entries_;
  std::unordered_map<std::uint64_t, WayId> ids_;
  std::map<std::pair<std::uint64_t, PlaneId>, std::pair<Step, std::uint32_t>> probe_steps_;

  sharing::Route route_;
  Path path_;
  std::vector<ArcId> arcs_;
};

}  // namespace fabricscope::frames
