#pragma once

#include <string>

#include "cli/framework/command.h"
#include "hw/cluster/cluster_file.h"

namespace fabricscope {

struct ClusterSource {
  std::string file;
  /// Empty: as the file says.
  std::string backend;

  hw::Cluster load() const { return hw::load_cluster(file, backend); }
};

inline Option add_cluster_option(Command& command, ClusterSource& source) {
  return command.text("--cluster", source.file, "The cluster file").shown_as("FILE");
}

inline Option add_live_backend_option(Command& command, ClusterSource& source) {
  return command.text("--backend", source.backend, "The transport, in place of the cluster file's")
      .choices({"verbs", "udp", "ascend"});
}

}  // namespace fabricscope
