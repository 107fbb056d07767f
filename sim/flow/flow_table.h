#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/flow/sharing/sharing.h"
#include "sim/world/flow.h"

namespace fabricscope::sharing {

/// A flow from its start to its end, whether it is moving or stalled.
struct LiveFlow {
  /// For an endless flow, the tag names its steady load.
  Flow flow;
  /// Null for an endless flow.
  FlowWatcher* watcher = nullptr;
  /// The wire bytes that it had left when it last joined a stream; 1 for an endless flow.
  double bytes = 0;
  double tail_ns = 0;
  double alone_ns = 0;
  /// The next flow of the same stream.
  std::uint32_t next = UINT32_MAX;
  bool has_stalled = false;
};

/// The live flows, and which of them each stream carries: one, or a convoy.
class FlowTable {
 public:
  using Index = std::uint32_t;

  LiveFlow& operator[](Index index) { return flows_[index]; }
  const LiveFlow& operator[](Index index) const { return flows_[index]; }
  /// Flows lie below this index.
  std::size_t index_limit() const { return flows_.size(); }
  Index insert(const LiveFlow& flow) {
    if (free_.empty()) {
      flows_.push_back(flow);
      return static_cast<Index>(flows_.size() - 1);
    }
    const Index index = free_.back();
    free_.pop_back();
    flows_[index] = flow;
    return index;
  }
  void erase(Index index) { free_.push_back(index); }

  void board(StreamId stream, double stream_bytes, Index index) {
    if (stream >= streams_.size()) streams_.resize(stream + 1);
    flows_[index].next = streams_[stream].first;
    streams_[stream] = {index, stream_bytes};
  }
  void vacate(StreamId stream) { streams_[stream] = {}; }

  /// Streams lie below this id.
  StreamId stream_limit() const { return static_cast<StreamId>(streams_.size()); }
  bool is_used(StreamId stream) const { return streams_[stream].first != none; }
  double stream_bytes(StreamId stream) const { return streams_[stream].bytes; }
  const LiveFlow& first(StreamId stream) const { return flows_[streams_[stream].first]; }
  template <typename Visit>
  void for_each(StreamId stream, const Visit& visit) {
    for (Index index = streams_[stream].first; index != none; index = flows_[index].next)
      visit(index, flows_[index]);
  }

 private:
  static constexpr Index none = UINT32_MAX;
  struct Stream {
    Index first = none;
    double bytes = 0;
  };

  std::deque<LiveFlow> flows_;
  std::vector<Index> free_;
  std::vector<Stream> streams_;
};

}  // namespace fabricscope::sharing
