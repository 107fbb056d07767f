#include "scenarios/compare/model_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/progress.h"
#include "sim/traffic/frame_forecast.h"
#include "sim/traffic/input/request.h"
#include "sim/traffic/result_text.h"

namespace fabricscope {
namespace {

/// A few seconds of frames for each fabric.
constexpr double most_checked_hops = 1e7;
/// Messages of fewer frames show how a burst starts, and little of the fabric.
constexpr std::uint64_t least_checked_bytes = 64 << 10;
/// More would not be affordable even at that size, and take long to find so.
constexpr std::size_t most_checked_flows = 300'000;

NetworkOptions with_model(NetworkOptions options, ModelKind model) {
  if (model == ModelKind::frame && options.kind != SharingKind::fast)
    options = {.transport = options.transport};
  options.model = model;
  return options;
}

TrafficProgram all_to_all_of(const Fabric& fabric, const Study& study, std::uint64_t size_bytes) {
  OperationScheduler scheduler(fabric, study.seed, study.library);
  return build_program(
      {.pattern = Pattern::all_to_all, .size_bytes = size_bytes, .seed = study.seed}, scheduler);
}

}  // namespace

std::optional<std::uint64_t> model_check_bytes(const Study& study,
                                               std::span<const Fabric> fabrics) {
  if (!study.checks_models()) return std::nullopt;
  if (study.model_check_bytes) return study.model_check_bytes;
  const NetworkOptions frames = with_model(study.network, ModelKind::frame);
  std::uint64_t size_bytes = study.all_to_all_bytes;
  for (const Fabric& fabric : fabrics) {
    const std::size_t count = fabric.topology->endpoints().size();
    if (count * count * study.library.qp_count > most_checked_flows) return std::nullopt;
    while (forecast_hop_count(fabric, all_to_all_of(fabric, study, size_bytes), frames) >
           most_checked_hops) {
      if (size_bytes <= least_checked_bytes) return std::nullopt;
      size_bytes = std::max(size_bytes / 10, least_checked_bytes);
    }
  }
  return size_bytes;
}

void write_model_check(JsonWriter& json, const Fabric& fabric, const Study& study,
                       std::uint64_t size_bytes, std::vector<std::string>& notes) {
  const Progress progress("all-to-all in both models");
  const TrafficProgram program = all_to_all_of(fabric, study, size_bytes);
  const auto bits = static_cast<double>((fabric.topology->endpoints().size() - 1) * size_bytes) * 8;
  for (const ModelKind model : {ModelKind::flow, ModelKind::frame}) {
    const TrafficResult result =
        simulate_traffic(fabric, program, {with_model(study.network, model), study.seed});
    std::optional<double> gbps;
    if (result.completion)
      gbps = bits / to_ns(*result.completion);
    else
      notes.push_back(fmt::format("all-to-all in the {} model: {}", name_of(model),
                                  unfinished_summary({*fabric.topology, program, result})));
    json.field(fmt::format("model_check_{}_gbps", name_of(model)), gbps);
  }
}

}  // namespace fabricscope
