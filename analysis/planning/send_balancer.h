#pragma once

#include <cstdint>
#include <vector>

#include "model/graph/ids.h"

namespace fabricscope::planning {

/// Decides which end of each round trip sends it; the probe's row is the same either way.
class SendBalancer {
 public:
  SendBalancer(std::uint32_t node_count, std::uint32_t cap);

  /// A probe that cannot be turned round. The caller sees to the cap.
  void add_fixed(NodeId sender) { ++loads_[sender]; }
  /// False, with nothing added, if no choice of senders keeps within the cap.
  bool add(NodeId src, NodeId dst);
  /// Makes the largest load as small as it can be, and `fair_load` where that is possible.
  void balance(std::uint32_t fair_load);

  /// By the order of the calls to add that succeeded.
  NodeId sender(std::size_t probe) const { return probes_[probe].sender; }
  std::uint32_t load(NodeId node) const { return loads_[node]; }

 private:
  struct Ends {
    NodeId sender;
    NodeId answerer;
  };
  /// Turns a chain of probes round, to pass one send on to an endpoint with fewer than `limit`.
  bool relieve(NodeId node, std::uint32_t limit);

  std::uint32_t cap_;
  std::vector<Ends> probes_;
  std::vector<std::vector<std::uint32_t>> probes_at_;
  std::vector<std::uint32_t> loads_;
  /// Set during a search, and left set where it failed: nothing within reach has room.
  std::vector<std::uint8_t> is_searched_;
  std::vector<std::uint32_t> reached_by_;
};

}  // namespace fabricscope::planning
