#include "sim/traffic/workloads/simai_workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "model/basics/text.h"
#include "model/io/lines.h"
#include "sim/traffic/workloads/program_builder.h"

namespace fabricscope {
namespace {

constexpr std::size_t simai_column_count = 12;
constexpr std::array<std::string_view, 3> simai_pass_names{"forward", "input gradient",
                                                           "weight gradient"};
constexpr std::array<std::string_view, 5> simai_collective_names{
    "ALLREDUCE", "ALLGATHER", "REDUCESCATTER", "ALLTOALL", "BROADCAST"};
constexpr std::array simai_patterns{Pattern::all_reduce, Pattern::all_gather,
                                    Pattern::reduce_scatter, Pattern::all_to_all,
                                    Pattern::broadcast};

/// The last three describe a pipeline, which the reader warns of.
constexpr std::array<std::string_view, 9> simai_setting_names{
    "model_parallel_NPU_group", "ep",  "pp", "all_gpus", "checkpoints",
    "checkpoint_initiates",     "vpp", "ga", "pp_comm"};

enum class SimaiGroup { tp, dp, ep, dp_ep };
constexpr std::array<std::string_view, 4> simai_group_names{"tp", "dp", "ep", "dp_ep"};

class SimaiReader {
 public:
  SimaiReader(const TextFile& file, OperationScheduler& scheduler)
      : file_(file), lines_(file, Lines::Comments::cut_at_hash), scheduler_(scheduler) {}

  TrafficProgram read(std::span<const NodeId> ranks) {
    read_policy(ranks);
    const std::vector<Layer> layers = read_layers();
    ProgramBuilder builder(ranks_.size());
    if (pp_ > 1)
      builder.warn(fmt::format(
          "{} describes one of {} pipeline stages, and all stages run it side by side, with no "
          "sends between them and no bubble; a model description has both",
          file_.name, pp_));
    for (const Layer& layer : layers) add_pass(layer, 0, builder);
    for (std::size_t index = layers.size(); index-- > 0;) {
      add_pass(layers[index], 1, builder);
      add_pass(layers[index], 2, builder);
    }
    end_compute(builder);
    return builder.take();
  }

 private:
  struct Pass {
    Duration compute{};
    std::optional<Pattern> pattern;
    SimaiGroup group = SimaiGroup::tp;
    std::uint64_t size_bytes = 0;
  };
  struct Layer {
    std::uint64_t line = 0;
    std::array<Pass, 3> passes;
    Duration update{};
  };

  std::int64_t integer(std::string_view word, std::string_view what, std::int64_t low,
                       std::int64_t high) const {
    const auto value = parse_integer(word);
    if (!value || *value < low || *value > high || may_be_grouped(word))
      lines_.fail(fmt::format("expected {} from {} to {}, found {}", what, low, high, quote(word)));
    return *value;
  }

  Duration time(std::string_view word) const {
    const auto ns = parse_number(word);
    if (!ns || *ns < 0 || *ns > 1e12)
      lines_.fail(fmt::format("expected a time from 0 to 1e12 ns, found {}", quote(word)));
    return from_ns(*ns);
  }

  /// Pairs of a name, with or without a colon, and a value.
  std::map<std::string_view, std::string_view> read_settings(
      std::span<const std::string_view> words) const {
    std::map<std::string_view, std::string_view> settings;
    for (std::size_t i = 0; i < words.size(); i += 2) {
      const std::string_view name =
          words[i].substr(0, words[i].size() - (words[i].ends_with(':') ? 1 : 0));
      if (std::ranges::count(simai_setting_names, name) == 0)
        lines_.fail(fmt::format("unknown setting {}; {}", quote(words[i]),
                                suggest(name, simai_setting_names)));
      if (i + 1 == words.size() || !settings.emplace(name, words[i + 1]).second)
        lines_.fail(fmt::format("{} needs one value, as in '{}: 8'", name, name));
      if (name.starts_with("checkpoint") && integer(words[i + 1], "a count", 0, 1'000'000) > 0)
        lines_.fail("recomputing from checkpoints is not simulated; add its time to the layers");
    }
    return settings;
  }

  void read_policy(std::span<const NodeId> ranks) {
    lines_.next();
    const std::vector<std::string_view> words = lines_.words();
    if (words.empty() ||
        (!words[0].starts_with("HYBRID_TRANSFORMER") && words[0] != "MICRO" && words[0] != "DATA"))
      lines_.fail(
          fmt::format("the policy {} is not one of HYBRID_TRANSFORMER, "
                      "HYBRID_TRANSFORMER_FWD_IN_BCKWD, DATA and MICRO",
                      quote(words.empty() ? "" : words[0])));
    const auto settings = read_settings(std::span(words).subspan(1));
    if (words[0].starts_with("HYBRID") && !settings.contains("model_parallel_NPU_group"))
      lines_.fail("this policy needs the size of its TP group; add 'model_parallel_NPU_group: N'");
    const auto setting = [&](std::string_view name, std::size_t fallback) {
      const auto found = settings.find(name);
      if (found == settings.end()) return fallback;
      return static_cast<std::size_t>(
          integer(found->second, fmt::format("after {} a count", quote(name)), 1, max_node_count));
    };
    tp_ = setting("model_parallel_NPU_group", 1);
    ep_ = setting("ep", 1);
    pp_ = setting("pp", 1);
    const std::size_t block = tp_ * ep_ * pp_;
    const std::size_t count = setting("all_gpus", std::max(ranks.size() / block * block, block));
    if (count % block != 0)
      lines_.fail(fmt::format("{} GPUs do not divide into groups of TP {} x EP {} x PP {}", count,
                              tp_, ep_, pp_));
    if (count > ranks.size())
      lines_.fail(
          fmt::format("the workload needs {} ranks, and there is room for {}; use a larger "
                      "fabric",
                      count, ranks.size()));
    ranks_ = ranks.first(count);
    only_compute_ = no_exchange(groups_of(SimaiGroup::tp));
  }

  std::vector<Layer> read_layers() {
    if (!lines_.next()) lines_.fail("the file ends before its count of layers; is it cut off?");
    const std::uint64_t count_line = lines_.number();
    const std::int64_t count = integer(lines_.text(), "a count of layers", 1, 1'000'000);
    std::vector<Layer> layers;
    while (lines_.next()) {
      const std::vector<std::string_view> words = lines_.words();
      if (words.size() != simai_column_count)
        lines_.fail(fmt::format("a layer has {} columns, and this line has {}", simai_column_count,
                                words.size()));
      Layer& layer = layers.emplace_back(Layer{.line = lines_.number(), .update = time(words[11])});
      for (std::size_t pass = 0; pass < layer.passes.size(); ++pass)
        layer.passes.at(pass) = read_pass(std::span(words).subspan(2 + 3 * pass, 3), pass == 2);
    }
    if (std::ssize(layers) != count)
      fail_at_line(file_, count_line,
                   fmt::format("the file declares {} layers and has {}; correct the count, or "
                               "get the whole file",
                               count, layers.size()));
    return layers;
  }

  Pass read_pass(std::span<const std::string_view> words, bool is_weight_gradient) const {
    Pass pass{.compute = time(words[0]),
              .group = is_weight_gradient ? SimaiGroup::dp : SimaiGroup::tp,
              .size_bytes = static_cast<std::uint64_t>(
                  integer(words[2], "a size in bytes", 0, max_message_bytes))};
    std::string_view name = words[1];
    if (name == "NONE") return pass;
    if (name.ends_with("_EP")) {
      pass.group = name.ends_with("_DP_EP") ? SimaiGroup::dp_ep : SimaiGroup::ep;
      name.remove_suffix(pass.group == SimaiGroup::ep ? 3 : 6);
    }
    const auto* const known = std::ranges::find(simai_collective_names, name);
    if (known == simai_collective_names.end())
      lines_.fail(fmt::format("unknown collective {}; {}", quote(words[1]),
                              suggest(name, simai_collective_names)));
    pass.pattern = simai_patterns.at(known - simai_collective_names.begin());
    return pass;
  }

  RankGroups groups_of(SimaiGroup group) const {
    const std::size_t dp = ranks_.size() / (tp_ * pp_);
    if (group == SimaiGroup::tp) return strided_groups(ranks_, tp_, 1);
    if (group == SimaiGroup::dp_ep) return strided_groups(ranks_, dp / ep_, tp_ * ep_);
    return strided_groups(ranks_, group == SimaiGroup::dp ? dp : ep_, tp_);
  }

  /// Null where nothing is sent.
  std::shared_ptr<const Exchange> exchange_of(const Pass& pass, Pattern pattern) {
    const auto [place, is_new] = exchanges_.try_emplace({pass.group, pattern, pass.size_bytes});
    if (!is_new) return place->second;
    RankGroups groups = groups_of(pass.group);
    const std::size_t size = groups.front().size();
    if (size == 1 || pass.size_bytes == 0) return nullptr;
    const std::uint64_t size_bytes = pass.size_bytes / (pattern == Pattern::all_to_all ? size : 1);
    return place->second = scheduler_.exchange({pattern, std::max<std::uint64_t>(size_bytes, 1)},
                                               std::move(groups));
  }

  void end_compute(ProgramBuilder& builder) {
    if (compute_ > Duration::zero() || last_ == ProgramBuilder::no_phase)
      last_ = builder.add({"compute", {last_}, std::exchange(compute_, {}), only_compute_});
  }

  /// The collectives of weight gradients run one after the other, beside all that follows.
  void add_pass(const Layer& layer, std::size_t index, ProgramBuilder& builder) try {
    const Pass& pass = layer.passes.at(index);
    const bool overlaps = index == 2;
    if ((compute_ += pass.compute) > std::chrono::days(1)) end_compute(builder);
    std::shared_ptr<const Exchange> exchange;
    std::string name;
    if (pass.pattern) {
      name = fmt::format("{} {} {}", simai_pass_names.at(index),
                         simai_group_names.at(static_cast<std::size_t>(pass.group)),
                         name_of(*pass.pattern));
      builder.tally(name, pass.size_bytes);
      exchange = exchange_of(pass, *pass.pattern);
    }
    if (!exchange) {
      compute_ += overlaps ? layer.update : Duration();
    } else if (!overlaps) {
      last_ = builder.add({name, {last_}, std::exchange(compute_, {}), exchange});
    } else {
      end_compute(builder);
      last_overlapping_ = builder.add({name, {last_, last_overlapping_}, {}, exchange});
      builder.add({"update", {last_overlapping_}, layer.update, only_compute_});
    }
  } catch (const InputError& error) {
    fail_at_line(file_, layer.line, error.what());
  }

  const TextFile& file_;
  Lines lines_;
  OperationScheduler& scheduler_;
  std::size_t tp_ = 1;
  std::size_t ep_ = 1;
  std::size_t pp_ = 1;
  std::span<const NodeId> ranks_;
  std::shared_ptr<const Exchange> only_compute_;
  std::map<std::tuple<SimaiGroup, Pattern, std::uint64_t>, std::shared_ptr<const Exchange>>
      exchanges_;
  /// What the ranks have to compute before the next phase.
  Duration compute_{};
  std::uint32_t last_ = ProgramBuilder::no_phase;
  std::uint32_t last_overlapping_ = ProgramBuilder::no_phase;
};

}  // namespace

bool is_simai_workload(const TextFile& file) {
  Lines lines(file, Lines::Comments::cut_at_hash);
  return lines.next() && lines.text().front() >= 'A' && lines.text().front() <= 'Z';
}

TrafficProgram read_simai_workload(const TextFile& file, std::span<const NodeId> ranks,
                                   OperationScheduler& scheduler) {
  return SimaiReader(file, scheduler).read(ranks);
}

}  // namespace fabricscope
