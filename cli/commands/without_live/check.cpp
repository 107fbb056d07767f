#include "cli/shared/live_options.h"

namespace fabricscope {

void add_check_command(Command& root) { add_absent_live_command(root, "check"); }

}  // namespace fabricscope
