#include "model/basics/error.h"

#include <fmt/core.h>

namespace fabricscope {

void fail_check(const char* condition, const char* file, int line) {
  throw std::logic_error(fmt::format("{}:{}: check failed: {}", file, line, condition));
}

}  // namespace fabricscope
