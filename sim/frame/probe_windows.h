#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/frame/core/probe_packet.h"
#include "sim/world/train.h"

namespace fabricscope::frames {

/// Gathers the packets of trains into short windows at seeded times, since frames must be played
/// around each packet and may be skipped between the windows.
class ProbeWindows {
 public:
  /// The packets of one window, each with its delay from now.
  using Launch = std::function<void(std::span<const std::pair<ProbePacket, Time>>)>;

  ProbeWindows(Engine& engine, const Topology& topology, Launch launch)
      : engine_(engine), topology_(topology), launch_(std::move(launch)) {}

  /// An idle fabric costs nothing to play, and so gets many more windows.
  void send(std::span<const Train> trains, Duration span, TrainWatcher& watcher, bool is_idle);
  /// Tells the watchers of packets whose journey is over.
  void report(std::span<const ProbePacket> packets);

 private:
  struct Batch {
    std::vector<Train> trains;
    TrainWatcher* watcher = nullptr;
    Duration start{};
    Duration span{};
    std::uint32_t window_count = 1;
    /// The share of its part of the span that a window takes.
    double fill = 1;
    /// By train.
    std::vector<std::uint32_t> sent_counts;
    std::uint64_t unreported_count = 0;

    Duration part_start(std::uint32_t window) const;
  };

  double busiest_port_ns(std::span<const Train> trains) const;
  void plan(std::uint32_t id, std::uint32_t window);
  void open(std::uint32_t id, std::uint32_t window);

  Engine& engine_;
  const Topology& topology_;
  Launch launch_;
  std::map<std::uint32_t, Batch> batches_;
  std::uint32_t batch_count_ = 0;
};

}  // namespace fabricscope::frames
