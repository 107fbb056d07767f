#include "tests/hw/host_readers.h"

#include "tests/support/damaged_seeds.h"

namespace fabricscope {
namespace {

TEST(HostReaders, DamagedFilesAreReadOrRefusedButNeverCrash) {
  try_damaged_seeds("tests/fuzz/host_seeds", host_readers_that_accept);
}

}  // namespace
}  // namespace fabricscope
