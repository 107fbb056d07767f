#include "scenarios/live/connect.h"

#include "hw/cluster/cluster_file.h"
#include "hw/control/controller.h"

namespace fabricscope {

void require_live_build() {}

std::unique_ptr<ProbeBackend> connect_cluster(const std::string& cluster_file,
                                              const std::string& backend) {
  return std::make_unique<hw::Controller>(hw::load_cluster(cluster_file, backend));
}

}  // namespace fabricscope
