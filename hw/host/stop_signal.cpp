#include "hw/host/stop_signal.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>

#include "model/basics/descriptor.h"

namespace fabricscope::hw {
namespace {

/// A signal handler can reach nothing but a global.
std::atomic<int> stop_event = -1;
std::atomic<bool> has_hung_up = false;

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

bool StopSignal::wait_for(std::chrono::milliseconds time) const { return wait_for_stop(time); }

ReloadSignal::ReloadSignal() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { has_hung_up = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGHUP, &action, &earlier_);
}

ReloadSignal::~ReloadSignal() { sigaction(SIGHUP, &earlier_, nullptr); }

bool ReloadSignal::take() { return has_hung_up.exchange(false); }

bool wait_for_stop(std::chrono::nanoseconds time) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + time;
  // Without a StopSignal the descriptor is negative, and ppoll only sleeps.
  pollfd event{.fd = stop_event, .events = POLLIN};
  while (true) {
    const std::int64_t ns = std::max<std::chrono::nanoseconds>(end - Clock::now(), {}).count();
    const timespec rest{ns / 1'000'000'000, ns % 1'000'000'000};
    const int ready = ppoll(&event, 1, &rest, nullptr);
    if (ready >= 0) return ready > 0;
    if (errno != EINTR) throw_errno("ppoll");
  }
}

}  // namespace fabricscope::hw
