#pragma once

#include <chrono>
#include <csignal>
#include <exception>

namespace fabricscope::hw {

/// While it lives, the first SIGINT or SIGTERM is only noted, so that the program can end in good
/// order; a second one ends it at once. At most one may exist.
class StopSignal {
 public:
  StopSignal();
  ~StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;

  /// Whether a signal has come, or comes within this time.
  bool wait_for(std::chrono::milliseconds time) const;

 private:
  struct sigaction earlier_interrupt_ {};
  struct sigaction earlier_terminate_ {};
};

/// While it lives, SIGHUP only asks for something to be read again. At most one may exist.
class ReloadSignal {
 public:
  ReloadSignal();
  ~ReloadSignal();
  ReloadSignal(const ReloadSignal&) = delete;
  ReloadSignal& operator=(const ReloadSignal&) = delete;

  /// Whether one has come since the last call.
  bool take();

 private:
  struct sigaction earlier_ {};
};

/// Work was given up because a StopSignal has noted a signal.
class Stopped : public std::exception {};

/// Sleeps for this time, or until a StopSignal has noted a signal, and says whether one has.
bool wait_for_stop(std::chrono::nanoseconds time);

}  // namespace fabricscope::hw
