#include "hw/control/protocol.h"

#include <sys/random.h>

#include "model/basics/descriptor.h"

namespace fabricscope::hw {

std::uint64_t secret_number() {
  std::uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) != sizeof number) throw_errno("getrandom");
  return number | 1;
}

}  // namespace fabricscope::hw
