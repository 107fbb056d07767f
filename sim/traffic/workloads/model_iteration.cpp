#include "sim/traffic/workloads/model_iteration.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/traffic/patterns/collectives.h"
#include "sim/traffic/workloads/program_builder.h"

namespace fabricscope {
namespace {

/// A layer's attention and its feed-forward part each end in an all-reduce, and tokens go to the
/// experts and come back. So it is in both directions.
constexpr std::uint32_t exchanges_per_layer = 2;
/// The backward pass finds the gradients of both the inputs and the weights.
constexpr double backward_cost = 2;

std::uint64_t message_bytes(double bytes) {
  return checked_message_bytes(collectives::whole_bytes(std::min(bytes, 0x1p60)));
}

class IterationBuilder {
 public:
  IterationBuilder(const ModelDescription& model, std::span<const NodeId> ranks,
                   OperationScheduler& scheduler)
      : model_(model),
        stage_size_(std::size_t{model.tp} * model.dp),
        ranks_(ranks.first(stage_size_ * model.pp)),
        scheduler_(scheduler),
        builder_(ranks_.size()),
        batch_count_(model.micro_batch_count()) {}

  TrafficProgram build() {
    if (const std::uint64_t padded =
            std::uint64_t{batch_count_} * model_.dp * model_.micro_batch_size;
        padded != model_.batch_size)
      builder_.warn(
          fmt::format("a batch of {} does not divide among dp {} in micro-batches of {}, "
                      "and is taken to be {}",
                      model_.batch_size, model_.dp, model_.micro_batch_size, padded));
    for (std::uint32_t index = 0; index < model_.pp; ++index) add_stage(index);
    for (std::uint32_t index = 0; index + 1 < model_.pp; ++index) {
      add_sends("activations", index, index + 1, &Stage::forward);
      if (model_.is_training) add_sends("activation gradients", index + 1, index, &Stage::backward);
    }
    return builder_.take();
  }

 private:
  /// The first and the last phase of a micro-batch's way through a stage.
  struct Pass {
    std::uint32_t first;
    std::uint32_t last;
  };
  struct Collective {
    std::string_view name;
    std::uint64_t size_bytes = 0;
    std::shared_ptr<const Exchange> exchange;

    bool sends() const { return exchange && !exchange->schedule.runs.empty(); }
  };
  struct Stage {
    std::uint32_t layer_count = 0;
    Collective tensor, experts, gradients, expert_gradients;
    std::vector<Pass> forward, backward;
    std::uint32_t last = ProgramBuilder::no_phase;
  };

  std::span<const NodeId> ranks_of(std::uint32_t stage) const {
    return ranks_.subspan(stage * stage_size_, stage_size_);
  }

  /// The stages are alike, so the first one's algorithm is kept wherever it fits.
  Collective collective(std::string_view name, Pattern pattern, double bytes, RankGroups groups) {
    const double part_count = pattern == Pattern::all_to_all ? model_.ep : 1;
    Operation operation{pattern, message_bytes(bytes / part_count), algorithms_[name]};
    Collective made{name, operation.size_bytes * static_cast<std::uint64_t>(part_count)};
    if (groups.front().size() == 1) return {.exchange = no_exchange(std::move(groups))};
    try {
      made.exchange = scheduler_.exchange(operation, groups, model_.pp);
    } catch (const InputError&) {
      operation.algorithm = Algorithm::automatic;
      made.exchange = scheduler_.exchange(operation, groups, model_.pp);
    }
    algorithms_[name] = made.exchange->operation.value_or(operation).algorithm;
    return made;
  }

  void add_stage(std::uint32_t index) {
    const std::span<const NodeId> ranks = ranks_of(index);
    Stage& stage = stages_.emplace_back();
    // The first stages hold most activations, so the last ones take the layers that are left over.
    stage.layer_count = (model_.layer_count + index) / model_.pp;
    stage.tensor = collective("tp all-reduce", Pattern::all_reduce, model_.activation_bytes(),
                              strided_groups(ranks, model_.tp, 1));
    if (model_.ep > 1)
      stage.experts = collective("ep all-to-all", Pattern::all_to_all, model_.dispatch_bytes(),
                                 strided_groups(ranks, model_.ep, 1));
    if (!model_.is_training) {
      for (std::uint32_t batch = 0; batch < batch_count_; ++batch) add_forward(stage);
      return;
    }
    stage.gradients = collective("dp all-reduce", Pattern::all_reduce,
                                 model_.dense_parameter_count() * model_.gradient_bytes,
                                 strided_groups(ranks, model_.dp, model_.tp));
    if (model_.expert_count > 0)
      stage.expert_gradients =
          collective("expert dp all-reduce", Pattern::all_reduce,
                     model_.expert_parameter_count() * model_.gradient_bytes,
                     strided_groups(ranks, stage_size_ / model_.ep, model_.ep));
    const std::uint32_t lead = model_.pp - index;
    for (std::uint32_t batch = 0; batch < batch_count_; ++batch) {
      while (stage.forward.size() < std::min(batch + lead, batch_count_)) add_forward(stage);
      stage.backward.push_back(batch + 1 < batch_count_ ? add_layers(stage, true, stage.layer_count)
                                                        : add_last_backward(stage));
    }
  }

  void add_forward(Stage& stage) {
    stage.forward.push_back(add_layers(stage, false, stage.layer_count));
  }

  std::uint32_t add_phase(std::string name, std::vector<std::uint32_t> after, Duration compute,
                          const Collective& collective, std::uint32_t count) {
    if (stages_.size() == 1 && collective.sends())
      builder_.tally(collective.name, collective.size_bytes, count);
    return builder_.add({std::move(name), std::move(after), compute, collective.exchange, count});
  }

  /// Compute and these exchanges never overlap, so those of all layers are taken together.
  Pass add_layers(Stage& stage, bool is_backward, std::uint32_t layer_count) {
    const std::string name = is_backward ? "backward" : "forward";
    const Duration compute =
        from_ns(model_.forward_ns() * layer_count * (is_backward ? backward_cost : 1));
    const std::uint32_t count = exchanges_per_layer * layer_count;
    const bool has_only_experts = stage.experts.sends() && !stage.tensor.sends();
    const std::uint32_t first = add_phase(name, {stage.last}, compute,
                                          has_only_experts ? stage.experts : stage.tensor, count);
    stage.last = first;
    if (stage.experts.sends() && !has_only_experts)
      stage.last = add_phase(name + " experts", {first}, {}, stage.experts, count);
    return {first, stage.last};
  }

  /// Each layer's gradients are reduced, in order, while the earlier layers still compute.
  Pass add_last_backward(Stage& stage) {
    std::uint32_t first = ProgramBuilder::no_phase;
    std::uint32_t dense = ProgramBuilder::no_phase;
    std::uint32_t sparse = ProgramBuilder::no_phase;
    for (std::uint32_t layer = 0; layer < stage.layer_count; ++layer) {
      first = std::min(first, add_layers(stage, true, 1).first);
      if (stage.gradients.sends())
        dense = add_phase("gradients", {stage.last, dense}, {}, stage.gradients, 1);
      if (stage.expert_gradients.sends())
        sparse = add_phase("expert gradients", {stage.last, sparse}, {}, stage.expert_gradients, 1);
    }
    return {first, stage.last};
  }

  /// Each rank sends its share of a micro-batch to its like, and computes on meanwhile.
  void add_sends(const std::string& name, std::uint32_t from, std::uint32_t to,
                 std::vector<Pass> Stage::*passes) {
    RankGroups groups = strided_groups(ranks_of(from), model_.tp, 1);
    const RankGroups receivers = strided_groups(ranks_of(to), model_.tp, 1);
    for (std::size_t i = 0; i < groups.size(); ++i)
      groups[i].insert(groups[i].end(), receivers[i].begin(), receivers[i].end());
    const std::uint64_t size_bytes = message_bytes(model_.activation_bytes() / model_.tp);
    std::vector<Flow> matrix;
    for (NodeId place = 0; place < model_.tp; ++place)
      matrix.push_back({place, model_.tp + place, size_bytes});
    const auto exchange = scheduler_.exchange(matrix, std::move(groups));

    if (from == 0) builder_.tally("pp send", size_bytes, batch_count_);
    std::uint32_t send = ProgramBuilder::no_phase;
    for (std::uint32_t batch = 0; batch < batch_count_; ++batch) {
      send = builder_.add({name, {(stages_[from].*passes)[batch].last, send}, {}, exchange});
      builder_.add_wait((stages_[to].*passes)[batch].first, send);
    }
  }

  const ModelDescription& model_;
  std::size_t stage_size_;
  std::span<const NodeId> ranks_;
  OperationScheduler& scheduler_;
  ProgramBuilder builder_;
  std::uint32_t batch_count_;
  std::vector<Stage> stages_;
  std::map<std::string_view, Algorithm> algorithms_;
};

}  // namespace

TrafficProgram model_iteration(const ModelDescription& model, std::span<const NodeId> ranks,
                               OperationScheduler& scheduler) {
  return IterationBuilder(model, ranks, scheduler).build();
}

}  // namespace fabricscope
