#pragma once

#include "cli/framework/command.h"
#include "scenarios/live/live_run.h"

namespace fabricscope {

/// Adds the options of `run` that concern a real cluster.
void add_live_options(Command& command, LiveOptions& options);

/// Whether the options ask for a real cluster. Throws InputError where they contradict each other.
bool is_live(const LiveOptions& options);

/// Stands in for a command that this build leaves out, and says so whatever follows its name.
void add_absent_live_command(Command& root, const std::string& name);

}  // namespace fabricscope
