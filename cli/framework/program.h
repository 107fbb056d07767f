#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "cli/framework/command.h"

namespace fabricscope {

/// What the commands of one program have registered.
struct Command::Program {
  std::vector<std::shared_ptr<void>> states;
  std::vector<std::pair<const CLI::App*, std::function<ExitCode()>>> actions;
};

}  // namespace fabricscope
