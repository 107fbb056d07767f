#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fabricscope {

/// A stage of work, which a ProgressDisplay shows once it has lasted a second. Stages nest, may be
/// in forked workers, and need no calls to stay on show. Counting is one store, so it suits any
/// loop.
///
///     Progress progress("probing", "round", round_count);   // probing: 3 of 20 rounds
///     for (...) progress.advance();
class Progress {
 public:
  /// `unit` is a singular whose plural takes an s. Without one, nothing is counted.
  explicit Progress(std::string_view activity, std::string_view unit = {},
                    std::optional<std::uint64_t> total = {});
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// For one thread at a time.
  void set(std::uint64_t count) { count_->store(count, std::memory_order_relaxed); }
  void advance(std::uint64_t step = 1) { set(count_->load(std::memory_order_relaxed) + step); }

 private:
  std::atomic<std::uint64_t> unseen_count_ = 0;
  std::atomic<std::uint64_t>* count_ = &unseen_count_;
  std::optional<std::size_t> slot_;
};

/// Shows the stages on stderr while it exists, unless the log level hides information: on a
/// terminal as one line that updates, elsewhere as a log line every ten seconds. A program has at
/// most one, which outlives all stages.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
};

/// Keeps the progress line off the terminal while something else is written, from any process.
class ProgressPause {
 public:
  ProgressPause();
  ~ProgressPause();
  ProgressPause(const ProgressPause&) = delete;
  ProgressPause& operator=(const ProgressPause&) = delete;

 private:
  bool holds_lock_;
};

}  // namespace fabricscope
