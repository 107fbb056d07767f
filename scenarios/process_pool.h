#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace fabricscope {

/// The cores that this process may run on.
unsigned available_core_count();

/// Runs `task(0)` to `task(task_count - 1)`, each in a forked process of its own, at most
/// `job_count` at a time, and returns what they returned, in order. `on_done(index)` runs in this
/// process as each ends. The first failure ends the other tasks and is thrown here: an InputError
/// as such, anything else (a crash too) as a RunError. The caller must have no other threads
/// than a ProgressDisplay's.
std::vector<std::string> run_in_processes(std::size_t task_count, unsigned job_count,
                                          const std::function<std::string(std::size_t)>& task,
                                          const std::function<void(std::size_t)>& on_done = {});

}  // namespace fabricscope
