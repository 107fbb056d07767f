#include "sim/traffic/workloads/model_description.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "model/graph/topology.h"

namespace fabricscope {
namespace {

constexpr std::string_view model_format = "fabricscope.model";
constexpr std::uint32_t max_extent = 1 << 24;

void read_parallelism(const JsonValue& json, std::size_t rank_count, ModelDescription& model) {
  const auto degree = [&](std::string_view key) {
    const auto value = json.find(key);
    return value ? value->count(1, max_node_count) : 1;
  };
  model.tp = degree("tp");
  model.pp = degree("pp");
  model.ep = degree("ep");
  if (model.pp > model.layer_count)
    json.at("pp").fail(
        fmt::format("each stage needs a layer, and there are {}; lower it", model.layer_count));
  if (model.ep > 1 && (model.expert_count == 0 || model.expert_count % model.ep != 0))
    json.at("ep").fail(fmt::format("{} experts do not divide among {} ranks; change one of the two",
                                   model.expert_count, model.ep));
  // Expert groups are cut from the TP x DP ranks of a stage.
  const std::uint32_t least_dp = model.ep / std::gcd(model.ep, model.tp);
  const double replica = static_cast<double>(model.tp) * model.pp;
  const auto fitting = static_cast<std::uint32_t>(static_cast<double>(rank_count) / replica);
  model.dp = json.find("dp") ? degree("dp") : std::max(fitting / least_dp, 1U) * least_dp;
  if (model.dp % least_dp != 0)
    json.at("dp").fail(fmt::format("ep is {}, and must divide tp x dp; make dp a multiple of {}",
                                   model.ep, least_dp));
  if (model.dp > fitting)
    json.fail(
        fmt::format("tp {} x pp {} x dp {} is {:.0f} ranks, and there is room for {}; use a "
                    "larger fabric or less parallelism",
                    model.tp, model.pp, model.dp, replica * model.dp, rank_count));
}

}  // namespace

double ModelDescription::dense_parameter_count() const {
  return (attention_weights() + (expert_count == 0 ? ffn_weights() : 0)) / tp;
}

double ModelDescription::expert_parameter_count() const {
  return ffn_weights() * expert_count / ep;
}

/// A token costs two operations for each weight that it meets. Causal attention sees half the
/// sequence on average, for its scores and again for their sum.
double ModelDescription::forward_ns() const {
  const double per_token =
      2 * (attention_weights() + active_expert_count * ffn_weights()) + 2 * sequence_length * width;
  const double compute_ns = token_count() * per_token / tp / (accelerator_tflops * 1e3);
  if (!memory_gbytes_per_s) return compute_ns;
  const double weight_bytes = (dense_parameter_count() + expert_parameter_count()) * value_bytes;
  return std::max(compute_ns, weight_bytes / *memory_gbytes_per_s);
}

bool is_model_description(const JsonValue& json) {
  return json.is_object() && !json.find("phases") && !json.find("groups") &&
         (json.text_or("format") == model_format || json.find("layer_count") ||
          json.find("width") || json.find("tp"));
}

ModelDescription read_model_description(const JsonValue& json, std::size_t rank_count) {
  json.check_format(model_format);
  json.allow_keys({"format",
                   "version",
                   "description",
                   "mode",
                   "layer_count",
                   "width",
                   "kv_width",
                   "ffn_width",
                   "expert_count",
                   "active_expert_count",
                   "sequence_length",
                   "batch_size",
                   "micro_batch_size",
                   "tp",
                   "pp",
                   "dp",
                   "ep",
                   "value_bytes",
                   "gradient_bytes",
                   "accelerator_tflops",
                   "memory_gbytes_per_s"});
  const auto extent = [&](std::string_view key, double fallback) {
    const auto value = json.find(key);
    return value ? value->count(1, max_extent) : fallback;
  };
  ModelDescription model;
  static constexpr std::array<std::string_view, 2> modes{"training", "inference"};
  if (const auto mode = json.find("mode")) model.is_training = mode->choice(modes) == 0;
  model.layer_count = json.at("layer_count").count(1, 10'000);
  model.width = json.at("width").count(1, max_extent);
  model.kv_width = extent("kv_width", model.width);
  model.ffn_width = json.at("ffn_width").count(1, max_extent);
  if (json.find("expert_count") || json.find("active_expert_count")) {
    model.expert_count = json.at("expert_count").count(1, max_extent);
    model.active_expert_count = json.at("active_expert_count").count(1, model.expert_count);
  }
  model.sequence_length = json.at("sequence_length").count(1, max_extent);
  model.batch_size = json.at("batch_size").count(1, max_extent);
  model.micro_batch_size = static_cast<std::uint32_t>(extent("micro_batch_size", 1));
  if (const auto size = json.find("value_bytes")) model.value_bytes = size->number(0.125, 8);
  model.gradient_bytes = model.value_bytes;
  if (const auto size = json.find("gradient_bytes")) {
    if (!model.is_training) size->fail("applies only to training; remove it");
    model.gradient_bytes = size->number(0.125, 8);
  }
  model.accelerator_tflops = json.at("accelerator_tflops").number(1e-3, 1e9);
  if (const auto rate = json.find("memory_gbytes_per_s"))
    model.memory_gbytes_per_s = rate->number(1e-3, 1e9);
  read_parallelism(json, rank_count, model);
  return model;
}

}  // namespace fabricscope
