#include "sim/traffic/library/library.h"

#include <fmt/core.h>

#include <vector>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr std::string_view library_format = "fabricscope.library";

}  // namespace

std::span<const NcclParameter> nccl_parameters() {
  using S = NcclSettings;
  static constexpr std::array<NcclParameter, 11> parameters{{
      {"launch_ns", &S::launch_ns, 0, 1e9, 2},
      {"local_hop_ns", &S::local_hop_ns, 0, 1e9, 1.5},
      {"network_hop_ns", &S::network_hop_ns, 0, 1e9, 4},
      {"post_ns", &S::post_ns, 0, 1e9, 8},
      {"simple_post_ratio", &S::simple_post_ratio, 0.1, 100, 1.5},
      {"peer_ns", &S::peer_ns, 0, 1e9, 8},
      {"nic_efficiency", &S::nic_efficiency, 0.001, 1, 2},
      {"scale_up_efficiency", &S::scale_up_efficiency, 0.001, 1, 1.5},
      {"pair_rate_ratio", &S::pair_rate_ratio, 0.001, 10, 2},
      {"tree_rate_ratio", &S::tree_rate_ratio, 0.001, 10, 1.5},
      {"ll_rate_ratio", &S::ll_rate_ratio, 0.001, 10, 2},
  }};
  return parameters;
}

Library load_library(const std::string& name, const std::string& beside) {
  static constexpr std::array<std::string_view, 2> presets{"ideal", "nccl"};
  if (to_lower(name) == presets[0]) return {};
  if (to_lower(name) == presets[1]) return {"nccl", NcclSettings()};
  const std::string path = beside.empty() ? name : path_beside(beside, name);
  if (!path_exists(path))
    throw InputError(fmt::format("library {} is neither a file from 'calibrate' nor a preset; {}",
                                 quote(name), suggest(name, presets)));
  return {name, read_nccl_settings(JsonValue::read(path))};
}

Library with_library_keys(Library library, const JsonValue& json) {
  std::uint32_t qp_count = library.qp_count;
  if (const auto count = json.find("qp_count")) qp_count = count->count(1, max_qp_count);
  if (const auto value = json.find("library")) {
    const std::string name = value->string();
    library = value->located([&] { return load_library(name, json.file_name()); });
  }
  library.qp_count = qp_count;
  return library;
}

NcclSettings read_nccl_settings(const JsonValue& json) {
  json.check_format(library_format);
  std::vector<std::string_view> keys{"format", "version", "description", "gpu", "ll128", "pxn"};
  for (const NcclParameter& parameter : nccl_parameters()) keys.push_back(parameter.key);
  json.allow_keys(keys);
  NcclSettings settings;
  if (const auto gpu = json.find("gpu"))
    settings.gpu = static_cast<GpuKind>(gpu->choice(gpu_kind_names));
  if (const auto flag = json.find("ll128")) settings.has_ll128 = flag->boolean();
  if (const auto flag = json.find("pxn")) settings.has_pxn = flag->boolean();
  for (const NcclParameter& parameter : nccl_parameters())
    if (const auto value = json.find(parameter.key))
      settings.*parameter.value = value->number(parameter.low, parameter.high);
  return settings;
}

void write_nccl_settings(JsonWriter& json, const NcclSettings& settings) {
  json.field("gpu", gpu_kind_names.at(static_cast<std::size_t>(settings.gpu)));
  json.field("ll128", settings.has_ll128);
  json.field("pxn", settings.has_pxn);
  for (const NcclParameter& parameter : nccl_parameters())
    json.field(parameter.key, settings.*parameter.value);
}

std::string library_file_text(const NcclSettings& settings, std::string_view description) {
  return json_object([&](JsonWriter& json) {
    json.format(library_format);
    json.field_if_set("description", description);
    write_nccl_settings(json, settings);
  });
}

}  // namespace fabricscope
