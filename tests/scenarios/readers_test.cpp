#include "tests/support/readers.h"

#include "tests/support/damaged_seeds.h"

namespace fabricscope {
namespace {

TEST(Readers, DamagedFilesAreReadOrRefusedButNeverCrash) {
  try_damaged_seeds("tests/fuzz/seeds", readers_that_accept);
}

}  // namespace
}  // namespace fabricscope
