#include "hw/host/stop_signal.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>

#include "hw/net/descriptor.h"

namespace fabricscope::hw {
namespace {

/// A signal handler can reach nothing but a global.
std::atomic<int> stop_event = -1;

void note_stop(int /*signal*/) { eventfd_write(stop_event, 1); }

}  // namespace

StopSignal::StopSignal() {
  stop_event = eventfd(0, EFD_CLOEXEC);
  if (stop_event < 0) throw_errno("eventfd");
  struct sigaction action {};
  action.sa_handler = note_stop;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGINT, &action, &earlier_interrupt_);
  sigaction(SIGTERM, &action, &earlier_terminate_);
}

StopSignal::~StopSignal() {
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
  close(stop_event.exchange(-1));
}

bool StopSignal::wait_for(std::chrono::milliseconds time) const {
  pollfd event{.fd = stop_event, .events = POLLIN};
  const int wait_ms = static_cast<int>(std::max<std::int64_t>(0, time.count()));
  return poll(&event, 1, wait_ms) > 0 || poll(&event, 1, 0) > 0;
}

}  // namespace fabricscope::hw
