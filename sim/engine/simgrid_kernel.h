#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

/// The process's one SimGrid engine, started on first use. Every workaround for SimGrid 3.32 is
/// behind these functions, and no other file includes SimGrid.
namespace fabricscope::simgrid_kernel {

/// Moves SimGrid's clock to its own next event, or by `limit_s` if that is sooner. Returns the time
/// that passed, or nothing where there is neither an event nor a limit.
std::optional<double> step(std::optional<double> limit_s);

}  // namespace fabricscope::simgrid_kernel
