#pragma once

#include <stdexcept>

namespace fabricscope {

/// Bad input or usage (exit 2). The message names the place, the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A run that could not finish although its input was good (exit 3).
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace fabricscope

/// Guards an invariant, in release builds too. Throws std::logic_error.
#define FABRICSCOPE_CHECK(condition) \
  ((condition) ? void() : ::fabricscope::fail_check(#condition, __FILE__, __LINE__))
