#pragma once

#include <string>

#include "analysis/report/report.h"
#include "model/probing/diagnosis.h"
#include "model/probing/round_record.h"

namespace fabricscope {

/// What a served report asks its server for, to know whether it is still current.
struct LiveState {
  std::uint32_t round = 0;
  /// Changes whenever what is open, unwatched or wired does.
  std::uint64_t edition = 0;
  /// Since the round ended, and how long a round is meant to take.
  Duration age{};
  Duration round_interval{};
};

std::string live_state_json(const LiveState& state);

/// The report of a run that goes on. The page reads `state.json` beside it, and loads itself again.
std::string live_report_html(StoredRounds rounds, Diagnosis diagnosis, const std::string& run_json,
                             const LiveState& state, RouteFinder routes_of);

}  // namespace fabricscope
