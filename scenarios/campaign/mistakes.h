#pragma once

#include "scenarios/campaign/campaign.h"

namespace fabricscope {

/// What a trial got wrong, for people.
struct Mistakes {
  std::vector<std::string> missed;
  /// Found, but with another cause.
  std::vector<std::string> miscalled;
  std::vector<std::string> false_blames;

  bool empty() const { return missed.empty() && miscalled.empty() && false_blames.empty(); }
};

Mistakes mistakes_of(const Trial& trial);

/// The shell command that repeats a trial, from the folder in which the campaign was started.
std::string replay_command(const Campaign& campaign, const CampaignPoint& point,
                           const Trial& trial);

}  // namespace fabricscope
