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
enum class StudyPart { all_to_all, all_reduce, failures, plan };
/// In the order of StudyPart.
std::span<const std::string_view> study_part_names();

struct Candidate {
  std::string name;
  FabricSource source;
};

/// Fabrics to compare, and on what.
struct Study {
  std::string description;
  std::vector<Candidate> candidates;
  /// Link rates are scaled so that each endpoint of each fabric can send this much.
  std::optional<double> injection_gbps;
  std::optional<std::string> workload_file;
  PriceList prices;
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
  std::set<StudyPart> skipped;
  NetworkOptions network;
  /// Whether to time all-reduce over a range of sizes, and to keep each link's load.
  bool is_detailed = false;

  bool includes(StudyPart part) const { return !skipped.contains(part); }
};

/// Reads a study file. The files that it names are relative to it. Throws InputError.
Study read_study(const JsonValue& json);

/// Replaces each candidate with one for each value of a sweep, `KEY=A,B`, of a key of its spec.
/// Throws InputError.
void sweep_candidates(std::vector<Candidate>& candidates, std::string_view sweep);

}  // namespace fabricscope
