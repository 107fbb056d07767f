#pragma once

#include <cstdint>
#include <optional>

#include "model/io/json_reader.h"

namespace fabricscope {

/// A transformer and how it is spread over accelerators. docs/workloads.md has the keys.
struct ModelDescription {
  bool is_training = true;
  std::uint32_t layer_count = 0;
  double width = 0;
  double kv_width = 0;
  /// Of a dense layer, or of one expert.
  double ffn_width = 0;
  /// 0 in a dense model.
  std::uint32_t expert_count = 0;
  std::uint32_t active_expert_count = 1;

  double sequence_length = 0;
  std::uint32_t batch_size = 0;
  std::uint32_t micro_batch_size = 1;
  std::uint32_t tp = 1;
  std::uint32_t pp = 1;
  std::uint32_t dp = 1;
  std::uint32_t ep = 1;

  double value_bytes = 2;
  double gradient_bytes = 2;
  double accelerator_tflops = 0;
  std::optional<double> memory_gbytes_per_s;

  std::uint32_t micro_batch_count() const {
    const std::uint64_t round = std::uint64_t{dp} * micro_batch_size;
    return static_cast<std::uint32_t>((batch_size + round - 1) / round);
  }

  /// The rest are for one layer, on one accelerator, and for one micro-batch.
  double dense_parameter_count() const;
  double expert_parameter_count() const;
  double forward_ns() const;
  /// Those of the whole TP group.
  double activation_bytes() const { return token_count() * width * value_bytes; }
  /// What it sends to the experts, its own among them.
  double dispatch_bytes() const { return activation_bytes() / tp * active_expert_count; }

 private:
  double token_count() const { return sequence_length * micro_batch_size; }
  double attention_weights() const { return 2 * width * (width + kv_width); }
  double ffn_weights() const { return 3 * width * ffn_width; }
};

bool is_model_description(const JsonValue& json);
/// Without `dp`, the model fills as many of `rank_count` as it can. Throws InputError.
ModelDescription read_model_description(const JsonValue& json, std::size_t rank_count);

}  // namespace fabricscope
