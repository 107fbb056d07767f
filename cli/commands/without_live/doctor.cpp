#include "cli/shared/live_options.h"

namespace fabricscope {

void add_doctor_command(Command& root) { add_absent_live_command(root, "doctor"); }

}  // namespace fabricscope
