#pragma once

#include <memory>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/frame/core/network.h"
#include "sim/world/footage.h"
#include "sim/world/network_model.h"

namespace fabricscope::frames {

/// A snapshot of the network, and the messages that were started after it: enough to play those
/// frames again.
struct Take {
  Network snapshot;
  std::vector<std::pair<Time, Order>> orders;
};

/// A span of recorded time.
struct Scene {
  /// Null where there are no probes to play it for.
  std::shared_ptr<const Take> take;
  /// Its frames, on their clock. For skipped time, those that it was taken to be like.
  Time start = 0;
  Time end = 0;
  bool is_skipped = false;
  Duration length{};
  Tally tally;
  std::size_t snapshot_bytes = 0;

  std::size_t size_bytes() const {
    return sizeof(Scene) + snapshot_bytes + tally.counters.size() * 2 * sizeof(FluidCounters);
  }
};

/// Keeps the books of the frames, records stretches of them, and stands in for the frames while a
/// stretch is repeated: counters then run on as recorded, and probes are played in a copy of the
/// network as it was at that point of the stretch.
class Reel {
 public:
  /// `catch_up` must bring all that the network has counted to `count`.
  Reel(const Engine& engine, FabricState& state, const Network& network,
       std::function<void()> catch_up);

  std::unique_ptr<Stretch> record();
  /// When the repeat that is on ends; in the past where there is none.
  Duration loop_end() const { return loop_end_; }
  /// The time in repeats so far.
  Duration repeated() const { return repeated_ - std::max(loop_end_ - engine_.now(), Duration()); }

  /// To call before a message starts, and before frames are played or skipped.
  void note(const Order& order);
  void before_play();
  /// The network has changed in a way that no order would bring about again.
  void break_take();
  /// What the frames did up to `now`, which must not be past the end of a repeat.
  void count(const Tally& tally, Duration now);
  /// What they would have done in skipped time up to `now`, which is like their last `sample`.
  void count_skipped(const Tally& tally, Duration now, Time sample);

  /// Plays probe packets, each with its delay, in the repeat that is on. Those that are not back
  /// after `patience` are lost.
  std::vector<ProbePacket> play_probes(std::span<const std::pair<ProbePacket, Time>> packets,
                                       Time patience);

  FrameTotals totals() const;
  /// Whether a stretch that met random loss has stood for others.
  bool has_repeated_luck() const { return has_repeated_luck_; }

 private:
  class Recording;

  void book(const Tally& tally, double factor);
  void append(const Footage<Scene>& footage, Duration length);
  /// Ends the scene, which is skipped time where there is a sample.
  void cut(std::optional<Time> sample = {});

  const Engine& engine_;
  FabricState& state_;
  const Network& network_;
  std::function<void()> catch_up_;
  Random random_;

  FrameTotals totals_;
  std::uint64_t replayed_hop_count_ = 0;
  Duration counted_until_{};
  /// Counts the times that frames were played beside a load that never ends.
  std::uint64_t loaded_count_ = 0;
  bool has_repeated_luck_ = false;

  std::vector<Recording*> recordings_;
  Scene scene_;
  std::shared_ptr<Take> take_;
  /// The network's hops when the first of the open recordings began.
  std::uint64_t first_hop_count_ = 0;

  Footage<Scene> loop_;
  Duration loop_start_{};
  Duration loop_end_{};
  /// Up to the end of that loop.
  Duration repeated_{};
};

}  // namespace fabricscope::frames
