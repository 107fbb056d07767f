#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "scenarios/compare/prices.h"
#include "sim/traffic/library/library.h"
#include "sim/traffic/patterns/pattern.h"
#include "sim/world/world_options.h"
#include "topologies/load.h"

namespace fabricscope {

inline constexpr std::size_t max_candidate_count = 256;
inline constexpr std::uint32_t max_seed_count = 1000;

/// The parts of a comparison that take time, and can be left out.
enum class StudyPart { all_to_all, all_reduce, failures, plan, model_check };
/// In the order of StudyPart.
std::span<const std::string_view> study_part_names();

struct Candidate {
  std::string name;
  FabricSource source;
  /// False for a fabric that is too small for the workload.
  bool runs_workload = true;
};

/// Fabrics to compare, and on what.
struct Study {
  std::string description;
  std::vector<Candidate> candidates;
  /// Link rates are scaled so that each endpoint of each fabric can send this much.
  std::optional<double> injection_gbps;
  std::optional<std::string> workload_file;
  PriceList prices = assumed_prices();
  /// For each pair of endpoints, and for the whole buffer.
  std::uint64_t all_to_all_bytes = 1'000'000;
  std::uint64_t all_reduce_bytes = std::uint64_t{1} << 30;
  /// That of the all-reduce.
  Algorithm algorithm = Algorithm::automatic;
  Library library;
  /// The hash seeds tried on a fabric that hashes, counted from `seed`. Absent: five, or fewer
  /// on a very large one.
  std::optional<std::uint32_t> seed_count;
  std::uint64_t seed = 1;
  /// The share of links that fail, and at least one.
  double failed_fraction = 0.01;
  /// The random sets of failed links that are tried. Absent: five, or fewer on a large fabric.
  std::optional<std::uint32_t> draw_count;
  /// For each pair, in the all-to-all that runs in both models. Absent: what is affordable.
  std::optional<std::uint64_t> model_check_bytes;
  std::set<StudyPart> skipped;
  NetworkOptions network;
  /// Whether to time all-reduce over a range of sizes, and to keep each link's load.
  bool is_detailed = false;

  bool includes(StudyPart part) const { return !skipped.contains(part); }
  /// One fabric has no ranking to check, unless a size asks for it.
  bool checks_models() const {
    return includes(StudyPart::all_to_all) && includes(StudyPart::model_check) &&
           (candidates.size() > 1 || model_check_bytes);
  }
};

/// Reads a study file. The files that it names are relative to it. Throws InputError.
Study read_study(const JsonValue& json);

/// Replaces each candidate with one for each value of a sweep, `KEY=A,B`, of a key of its spec.
/// Throws InputError.
void sweep_candidates(std::vector<Candidate>& candidates, std::string_view sweep);

}  // namespace fabricscope
