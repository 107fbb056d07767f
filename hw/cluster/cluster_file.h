#pragma once

#include <string>

#include "hw/cluster/cluster.h"
#include "model/io/files.h"

namespace fabricscope::hw {

/// Reads either form of the cluster file; docs/cluster-file.md lists the keys. Throws InputError,
/// whose message never holds a password.
Cluster read_cluster(const TextFile& file);

/// The same from a path. A `backend` that is not empty overrides the file's.
Cluster load_cluster(const std::string& path, const std::string& backend = {});

/// Drops the hosts that neither have devices nor relay.
void drop_hosts_without_work(std::vector<ClusterHost>& hosts);

}  // namespace fabricscope::hw
