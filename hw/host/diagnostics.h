#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hw/host/machine.h"

namespace fabricscope::hw {

/// The only commands that a controller can have an agent run.
std::vector<std::string> diagnostic_names();

/// Runs one without a shell, and returns what it printed. Throws InputError for an unknown name,
/// and RunError where the command fails.
std::string run_diagnostic(std::string_view name, const Machine& machine);

}  // namespace fabricscope::hw
