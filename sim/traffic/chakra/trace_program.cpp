#include "sim/traffic/chakra/trace_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/traffic/chakra/trace_graph.h"
#include "sim/traffic/workloads/program_builder.h"

namespace fabricscope::chakra {
namespace {

struct CollectiveFacts {
  std::string_view name;
  Pattern pattern;
  /// The power of the group's size by which the node's bytes become the pattern's.
  int size_power;
  /// Whether the pattern moves the same bytes the other way.
  bool is_mirrored = false;
};

/// In the order of CollectiveKind.
constexpr std::array<CollectiveFacts, 10> collective_facts{{
    {"all-reduce", Pattern::all_reduce, 0},
    {"reduce", Pattern::broadcast, 0, true},
    {"all-gather", Pattern::all_gather, 1},
    {"gather", Pattern::incast, 0},
    {"scatter", Pattern::incast, -1, true},
    {"broadcast", Pattern::broadcast, 0},
    {"all-to-all", Pattern::all_to_all, -1},
    {"reduce-scatter", Pattern::reduce_scatter, 0},
    {"reduce-scatter", Pattern::reduce_scatter, 0},
    {"barrier", Pattern::all_reduce, 0},
}};

const CollectiveFacts& facts_of(const TraceNode& node) {
  return collective_facts.at(static_cast<std::size_t>(node.collective));
}

std::string row_name(const TraceNode& node) {
  using enum TraceNode::Kind;
  if (node.kind == collective) return std::string(facts_of(node).name);
  if (node.kind == compute) return node.is_on_cpu ? "CPU compute" : "compute";
  return node.kind == send ? "send" : "receive";
}

class TracePlayer {
 public:
  TracePlayer(const TraceSet& set, std::span<const NodeId> ranks, OperationScheduler& scheduler)
      : set_(set),
        graph_(set),
        stands_for_all_(set.traces.size() == 1),
        ranks_(stands_for_all_ ? ranks : ranks.first(set.traces.size())),
        scheduler_(scheduler),
        builder_(ranks_.size()) {}

  TrafficProgram build() {
    if (graph_.vertices().empty()) throw InputError(set_.prefix + ": the traces have no nodes");
    if (stands_for_all_ && graph_.group_count() > 1)
      throw InputError(
          fmt::format("{0}: rank 0 uses {1} groups, whose other ranks have no trace; "
                      "add {0}.1.et and the rest",
                      set_.prefix, graph_.group_count()));
    if (stands_for_all_)
      builder_.warn(fmt::format("{} has only the trace of rank 0, so all {} ranks run that one",
                                set_.prefix, ranks_.size()));
    if (graph_.has_uneven_all_to_all())
      builder_.warn(
          "where the ranks of an all-to-all differ in size, all send as much as the largest");
    for (const TraceNode& node : set_.traces.front().nodes)
      builder_.tally(row_name(node), node.size_bytes);

    std::vector<std::uint32_t> phases(graph_.vertices().size());
    for (const std::uint32_t index : graph_.order()) {
      const Vertex& vertex = graph_.vertices()[index];
      Phase phase{.name = row_name(*vertex.node), .compute = vertex.node->duration};
      for (const std::uint32_t earlier : vertex.after) phase.after.push_back(phases[earlier]);
      std::uint32_t* last_in_queue = queue_of(vertex);
      if (last_in_queue != nullptr) phase.after.push_back(*last_in_queue);
      try {
        phase.exchange = exchange_of(vertex);
        phases[index] = builder_.add(std::move(phase));
      } catch (const InputError& error) {
        set_.traces[vertex.rank].fail(*vertex.node, error.what());
      }
      if (last_in_queue != nullptr) *last_in_queue = phases[index];
    }
    return builder_.take();
  }

 private:
  /// The last phase of the processor or the group that a vertex needs. Null for a send or a
  /// receive.
  std::uint32_t* queue_of(const Vertex& vertex) {
    if (vertex.members != nullptr)
      return &group_queues_.try_emplace(vertex.members, ProgramBuilder::no_phase).first->second;
    if (vertex.node->kind != TraceNode::Kind::compute) return nullptr;
    return &processor_queues_
                .try_emplace({vertex.rank, vertex.node->is_on_cpu}, ProgramBuilder::no_phase)
                .first->second;
  }

  std::shared_ptr<const Exchange> exchange_of(const Vertex& vertex) {
    const TraceNode& node = *vertex.node;
    const bool sends = node.kind == TraceNode::Kind::send && node.peer != vertex.rank;
    const bool is_joint = vertex.members != nullptr;
    const ExchangeKey key{vertex.members, is_joint ? 0 : vertex.rank, sends ? node.peer + 1 : 0,
                          node.collective, sends || is_joint ? vertex.size_bytes : 0};
    std::shared_ptr<const Exchange>& exchange = exchanges_[key];
    if (exchange) return exchange;

    std::vector<NodeId> group{ranks_[vertex.rank]};
    if (sends) group.push_back(ranks_[node.peer]);
    if (is_joint) {
      group.clear();
      for (const std::uint32_t rank : *vertex.members) group.push_back(ranks_[rank]);
    }
    if (stands_for_all_) group.assign(ranks_.begin(), ranks_.end());
    if (group.size() == 1 || (!sends && !is_joint)) return exchange = no_exchange({group});

    Operation operation{Pattern::pair, vertex.size_bytes};
    if (is_joint) {
      const CollectiveFacts& facts = facts_of(node);
      if (facts.is_mirrored)
        builder_.warn(fmt::format("a {} is timed as the {} of the same bytes", facts.name,
                                  fabricscope::name_of(facts.pattern)));
      operation.pattern = facts.pattern;
      if (facts.size_power < 0) operation.size_bytes /= group.size();
      if (facts.size_power > 0)
        operation.size_bytes =
            std::min(operation.size_bytes, max_message_bytes / group.size() + 1) * group.size();
    }
    operation.size_bytes = checked_message_bytes(std::max<std::uint64_t>(operation.size_bytes, 1));
    return exchange = scheduler_.exchange(operation, {group});
  }

  using ExchangeKey = std::tuple<const std::vector<std::uint32_t>*, std::uint32_t, std::uint64_t,
                                 CollectiveKind, std::uint64_t>;

  const TraceSet& set_;
  TraceGraph graph_;
  bool stands_for_all_;
  std::span<const NodeId> ranks_;
  OperationScheduler& scheduler_;
  ProgramBuilder builder_;
  std::map<ExchangeKey, std::shared_ptr<const Exchange>> exchanges_;
  std::map<const std::vector<std::uint32_t>*, std::uint32_t> group_queues_;
  std::map<std::pair<std::uint32_t, bool>, std::uint32_t> processor_queues_;
};

}  // namespace

TrafficProgram trace_program(const TraceSet& set, std::span<const NodeId> ranks,
                             OperationScheduler& scheduler) {
  return TracePlayer(set, ranks, scheduler).build();
}

}  // namespace fabricscope::chakra
