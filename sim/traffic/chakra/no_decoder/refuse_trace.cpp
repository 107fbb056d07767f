#include "model/basics/error.h"
#include "sim/traffic/chakra/trace.h"

namespace fabricscope::chakra {

Trace decode_trace(const std::string& file_name, std::string_view /*bytes*/) {
  throw InputError(file_name +
                   ": Chakra traces need the Protocol Buffers library, which this build leaves "
                   "out with the live half; build with -DFABRICSCOPE_LIVE=ON");
}

}  // namespace fabricscope::chakra
