#pragma once

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define FABRICSCOPE_TSAN
#endif
#endif

namespace fabricscope::hw {

/// Tells ThreadSanitizer of an order between threads that gRPC keeps out of its sight: whatever
/// precedes a `publish` precedes each later `observe`. It does nothing in other builds.
struct CallOrder {
#ifdef FABRICSCOPE_TSAN
  void publish() { __tsan_release(this); }
  void observe() { __tsan_acquire(this); }
#else
  void publish() {}
  void observe() {}
#endif
};

}  // namespace fabricscope::hw
