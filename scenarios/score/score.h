#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/probing/truth.h"

namespace fabricscope {

/// What became of one injected fault or event.
struct FaultOutcome {
  TrueFault fault;
  /// Some finding names its place, perhaps within a group.
  bool found = false;
  bool right_cause = false;
  /// The links or nodes that the best such finding names.
  std::uint32_t group_size = 0;
  /// 1 where it was reported at the end of its first round. Absent where the finding does not say.
  std::optional<std::uint32_t> rounds_to_detect;
};

/// Strict: each link or node that findings name is one blame, so a group of n links is n blames.
struct Score {
  std::uint32_t right_blame_count = 0;
  /// The names, ascending.
  std::vector<std::string> false_blames;
  /// In the order of the truth.
  std::vector<FaultOutcome> outcomes;

  std::uint32_t blame_count() const;
  /// These two leave events out.
  std::uint32_t fault_count() const;
  std::uint32_t found_count() const;
  /// 1 where nothing is blamed.
  double precision() const;
  /// 1 where nothing is wrong.
  double recall() const;
};

double f1_score(double precision, double recall);

Score score_findings(const Truth& truth, std::span<const Finding> findings);

}  // namespace fabricscope
