#include "scenarios/compare/study.h"

#include <fmt/core.h>

#include <array>

#include "model/basics/text.h"
#include "sim/traffic/patterns/pattern.h"
#include "topologies/generators/generate.h"

namespace fabricscope {
namespace {

Candidate read_candidate(const JsonValue& json) {
  const auto beside = [&](const std::string& name) { return path_beside(json.file_name(), name); };
  if (json.is_object()) json.allow_keys({"name", "fabric", "hccl_topo", "runs_workload"});
  const std::string fabric = (json.is_object() ? json.at("fabric") : json).string();
  Candidate candidate{fabric, {is_spec(fabric) ? fabric : beside(fabric)}};
  if (!json.is_object()) return candidate;
  candidate.name = json.text_or("name", fabric);
  if (const auto topo = json.find("hccl_topo")) candidate.source.hccl_topo = beside(topo->string());
  if (const auto runs = json.find("runs_workload")) candidate.runs_workload = runs->boolean();
  return candidate;
}

}  // namespace

std::span<const std::string_view> study_part_names() {
  static constexpr std::array<std::string_view, 5> names{"all-to-all", "all-reduce", "failures",
                                                         "plan", "model-check"};
  return names;
}

Study read_study(const JsonValue& json) {
  json.check_format("fabricscope.study");
  json.allow_keys({"format", "version", "description", "fabrics", "injection_gbps", "workload",
                   "prices", "all_to_all_bytes", "all_reduce_bytes", "seed", "seed_count",
                   "failed_fraction", "skip", "algorithm", "library", "qp_count", "draw_count",
                   "model_check_bytes"});
  const auto beside = [&](const JsonValue& name) {
    return path_beside(json.file_name(), name.string());
  };
  const auto size_of = [](const JsonValue& size) {
    const std::uint64_t size_bytes = size.size_bytes();
    return size.located([&] { return checked_message_bytes(size_bytes); });
  };
  Study study{json.text_or("description")};
  for (const JsonValue& item : json.at("fabrics").items())
    study.candidates.push_back(read_candidate(item));
  if (const auto rate = json.find("injection_gbps")) study.injection_gbps = rate->number(1e-3, 1e6);
  if (const auto file = json.find("workload")) study.workload_file = beside(*file);
  if (const auto prices = json.find("prices"))
    study.prices =
        read_price_list(prices->is_object() ? *prices : JsonValue::read(beside(*prices)));
  if (const auto size = json.find("all_to_all_bytes")) study.all_to_all_bytes = size_of(*size);
  if (const auto size = json.find("all_reduce_bytes")) study.all_reduce_bytes = size_of(*size);
  if (const auto name = json.find("algorithm"))
    study.algorithm = static_cast<Algorithm>(name->choice(algorithm_names()));
  study.library = with_library_keys({}, json);
  if (const auto seed = json.find("seed")) study.seed = seed->integer(0, INT64_MAX);
  if (const auto count = json.find("seed_count"))
    study.seed_count = count->count(1, max_seed_count);
  if (const auto share = json.find("failed_fraction"))
    study.failed_fraction = share->number(1e-9, 0.5);
  if (const auto count = json.find("draw_count"))
    study.draw_count = count->count(1, max_seed_count);
  if (const auto size = json.find("model_check_bytes")) study.model_check_bytes = size_of(*size);
  if (const auto parts = json.find("skip"))
    for (const JsonValue& part : parts->items())
      study.skipped.insert(static_cast<StudyPart>(part.choice(study_part_names())));
  return study;
}

void sweep_candidates(std::vector<Candidate>& candidates, std::string_view sweep) {
  const std::size_t equals = sweep.find('=');
  if (equals == std::string_view::npos || equals == 0 || equals + 1 == sweep.size())
    throw InputError(
        fmt::format("cannot read the sweep {}; write a key of the spec and its values, "
                    "as in spines=2,4,8",
                    quote(sweep)));
  const std::string_view key = trim(sweep.substr(0, equals));
  const auto values = split(sweep.substr(equals + 1), ',');
  if (candidates.size() * values.size() > max_candidate_count)
    throw InputError(
        fmt::format("the sweep makes over {} fabrics; give fewer values", max_candidate_count));
  std::vector<Candidate> swept;
  for (const Candidate& base : candidates) {
    if (!is_spec(base.source.fabric))
      throw InputError(fmt::format("a sweep changes a spec, and {} is a file; compare it apart",
                                   quote(base.source.fabric)));
    for (const std::string_view value : values) {
      const std::string spec = spec_with(base.source.fabric, key, trim(value));
      const bool is_named = base.name != base.source.fabric;
      swept.push_back({is_named ? fmt::format("{}, {}={}", base.name, key, trim(value)) : spec,
                       {spec},
                       base.runs_workload});
    }
  }
  candidates = std::move(swept);
}

}  // namespace fabricscope
