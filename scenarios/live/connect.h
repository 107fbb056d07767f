#pragma once

#include <memory>
#include <string>

#include "model/probing/probe_backend.h"

namespace fabricscope {

/// Throws InputError in a build that leaves out the live half, as `connect_cluster` and `run_live`
/// do there.
void require_live_build();

/// Connects to the agents of a cluster file. `backend` is `verbs` or `udp`; empty means the file's
/// own choice. Throws InputError for a bad file, and RunError when no agent answers.
std::unique_ptr<ProbeBackend> connect_cluster(const std::string& cluster_file,
                                              const std::string& backend);

}  // namespace fabricscope
