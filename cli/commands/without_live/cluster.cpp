#include "cli/shared/live_options.h"

namespace fabricscope {

void add_cluster_command(Command& root) { add_absent_live_command(root, "cluster"); }

}  // namespace fabricscope
