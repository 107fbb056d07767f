#pragma once

#include "cli/framework/command.h"
#include "scenarios/run/settings.h"

namespace fabricscope {

/// A SCENARIO argument, with what the command line changes in it.
struct ScenarioSource {
  std::string file;
  std::vector<std::string> setting_texts;
  std::optional<std::uint64_t> seed;

  std::vector<Setting> settings() const {
    std::vector<Setting> parsed;
    parsed.reserve(setting_texts.size());
    for (const std::string& text : setting_texts) parsed.push_back(parse_setting(text));
    return parsed;
  }
};

/// Adds the SCENARIO argument, `--set` and `--seed`.
inline void add_scenario_option(Command& command, ScenarioSource& source) {
  command.text("SCENARIO", source.file, "A scenario file").required();
  command
      .texts("--set", source.setting_texts,
             "Change a key of the scenario, as in faults[0].loss_rate=0.01 (repeatable)")
      .shown_as("KEY=VALUE");
  command.seed(source.seed);
}

}  // namespace fabricscope
