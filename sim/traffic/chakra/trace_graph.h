#pragma once

#include <array>
#include <span>
#include <tuple>

#include "sim/traffic/chakra/trace_files.h"

namespace fabricscope::chakra {

/// A node of one trace, or one collective of all that take part.
struct Vertex {
  /// Of the first rank that has it.
  const TraceNode* node = nullptr;
  std::uint32_t rank = 0;
  /// The ranks of a collective.
  const std::vector<std::uint32_t>* members = nullptr;
  /// The largest that any of them gives.
  std::uint64_t size_bytes = 0;
  std::vector<std::uint32_t> after;
};

/// The traces of all ranks, joined: the k-th collectives of a group are one vertex, and a receive
/// waits for the k-th send with its ends and tag.
class TraceGraph {
 public:
  /// `set` must outlive it. Throws InputError for a cycle, a missing rank or node, and a
  /// collective, a send or a receive that nothing matches.
  explicit TraceGraph(const TraceSet& set);
  TraceGraph(const TraceGraph&) = delete;
  TraceGraph& operator=(const TraceGraph&) = delete;

  const std::vector<Vertex>& vertices() const { return vertices_; }
  /// Each comes after those that it waits for, and otherwise by when it could begin if
  /// communication took no time.
  const std::vector<std::uint32_t>& order() const { return order_; }
  std::size_t group_count() const { return collectives_.size(); }
  bool has_uneven_all_to_all() const { return has_uneven_all_to_all_; }

 private:
  using Channel = std::tuple<std::uint64_t, std::uint64_t, std::int64_t>;

  void find_groups();
  void add_rank(std::uint32_t rank);
  std::uint32_t add_vertex(std::uint32_t rank, const TraceNode& node);
  std::uint32_t join_collective(std::uint32_t rank, const TraceNode& node, std::size_t place);
  void check_collective_counts() const;
  void match_sends();
  void find_order();
  [[noreturn]] void fail_on_cycle(std::span<const std::size_t> wait_counts) const;
  [[noreturn]] void fail(std::uint32_t vertex, std::string_view cause) const;

  const TraceSet& set_;
  GroupTable groups_;
  std::vector<Vertex> vertices_;
  /// By group: its vertices in order, and how many of them each rank has.
  std::map<std::string, std::vector<std::uint32_t>> collectives_;
  std::map<std::string, std::map<std::uint32_t, std::size_t>> collective_counts_;
  /// By sender, receiver and tag: the sends, and the receives.
  std::map<Channel, std::array<std::vector<std::uint32_t>, 2>> channels_;
  std::vector<std::uint32_t> order_;
  bool has_uneven_all_to_all_ = false;
};

}  // namespace fabricscope::chakra
