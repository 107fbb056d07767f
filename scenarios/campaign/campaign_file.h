#pragma once

#include "scenarios/campaign/campaign.h"

namespace fabricscope {

/// The text of campaign.json: the summary of all trials, and that of each point.
std::string campaign_json(const Campaign& campaign);

/// The text of trials.csv: a row for each trial.
std::string trials_csv(const Campaign& campaign);

}  // namespace fabricscope
