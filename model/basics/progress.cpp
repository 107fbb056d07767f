#include "model/basics/progress.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "model/basics/blocked_signals.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

using ProgressClock = std::chrono::steady_clock;

/// Shorter stages would only flicker.
constexpr std::chrono::seconds shown_stage_age(1);
constexpr std::chrono::milliseconds redraw_period(200);
constexpr std::chrono::seconds progress_log_period(10);

/// Aligned so that workers do not count in one cache line.
struct alignas(64) StageSlot {
  std::atomic<std::uint64_t> count = 0;
  /// 0 in a free slot.
  pid_t process = 0;
  ProgressClock::time_point start;
  std::optional<std::uint64_t> total;
  std::array<char, 80> activity{};
  std::array<char, 24> unit{};
};

/// Lies in memory that forked workers share.
class StageBoard {
 public:
  StageBoard() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    // A worker may be killed while it holds the lock.
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex_, &attributes);
    pthread_mutexattr_destroy(&attributes);
  }

  void lock() {
    if (pthread_mutex_lock(&mutex_) == EOWNERDEAD) pthread_mutex_consistent(&mutex_);
  }
  void unlock() { pthread_mutex_unlock(&mutex_); }

  /// Replaces the terminal's last line, or erases it.
  void draw(std::string_view line) {
    if (line.empty() && !is_drawn_) return;
    const std::string text = fmt::format("\r{}\x1b[K", line);
    is_drawn_ = write(STDERR_FILENO, text.data(), text.size()) > 0 && !line.empty();
  }

  /// Stages beyond these go unseen.
  std::array<StageSlot, 256> slots;

 private:
  pthread_mutex_t mutex_{};
  bool is_drawn_ = false;
};

/// Global, as the log is. Null while nothing is displayed.
std::atomic<StageBoard*> stage_board = nullptr;

/// Keeps to printable ASCII, so that a byte is a column.
template <std::size_t Size>
void copy_label(std::string_view text, std::array<char, Size>& label) {
  label.fill('\0');
  std::ranges::transform(text.substr(0, Size - 1), label.begin(),
                         [](char letter) { return letter >= ' ' && letter <= '~' ? letter : '?'; });
}

std::string stage_text(const StageSlot& stage) {
  const std::uint64_t count = stage.count.load(std::memory_order_relaxed);
  const char* const activity = stage.activity.data();
  if (stage.unit.front() == '\0') return activity;
  if (!stage.total) return fmt::format("{}: {}", activity, count_of(count, stage.unit.data()));
  return fmt::format("{}: {} of {}", activity, count, count_of(*stage.total, stage.unit.data()));
}

/// This process's stages, then those of the worker that has been busy for longest.
std::string progress_line(const StageBoard& board) {
  const auto now = ProgressClock::now();
  std::vector<const StageSlot*> stages;
  for (const StageSlot& slot : board.slots)
    if (slot.process != 0 && now - slot.start >= shown_stage_age) stages.push_back(&slot);
  if (stages.empty()) return {};
  std::ranges::stable_sort(stages, {}, &StageSlot::start);
  const pid_t own = getpid();
  pid_t worker = 0;
  std::vector<std::string> parts;
  for (const StageSlot* stage : stages) {
    if (stage->process != own && worker == 0) worker = stage->process;
    if (stage->process == own || stage->process == worker) parts.push_back(stage_text(*stage));
  }
  const auto seconds = (now - stages.front()->start) / std::chrono::seconds(1);
  return fmt::format("[{}:{:02}] {}", seconds / 60, seconds % 60, join(parts, " > "));
}

bool stderr_can_redraw() {
  const char* const kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

bool is_background_job() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

/// A line that wrapped could not be erased. The middle goes, since the counts are at the ends.
std::string fitted_to_terminal(const std::string& line) {
  winsize size{};
  const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  const std::size_t width = is_known ? size.ws_col - 1 : 79;
  if (line.size() <= width || width < 3) return line.substr(0, width);
  const std::size_t half = (width - 3) / 2;
  return line.substr(0, half) + "..." + line.substr(line.size() - half);
}

/// The thread that shows the board. It starts with the first stage, so that other programs and
/// commands stay without threads.
class ProgressTicker {
 public:
  void start(StageBoard& board) {
    if (thread_.joinable() || getpid() != process_) return;
    const BlockedSignals blocked;
    try {
      thread_ = std::thread([this, &board] { run(board); });
    } catch (const std::system_error& error) {
      log_debug(fmt::format("progress is not shown: {}", error.what()));
    }
  }

  ~ProgressTicker() {
    if (!thread_.joinable()) return;
    {
      const std::scoped_lock lock(mutex_);
      is_stopped_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  void run(StageBoard& board) {
    const bool redraws = stderr_can_redraw();
    auto logged_at = ProgressClock::now();
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, redraw_period, [this] { return is_stopped_; })) {
      const std::scoped_lock board_lock(board);
      if (redraws) {
        if (!is_background_job()) board.draw(fitted_to_terminal(progress_line(board)));
      } else if (ProgressClock::now() - logged_at >= progress_log_period) {
        const std::string line = progress_line(board);
        if (line.empty()) continue;
        log_info(line);
        logged_at = ProgressClock::now();
      }
    }
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_stopped_ = false;
  std::thread thread_;
};

/// Owned by the ProgressDisplay.
ProgressTicker* progress_ticker = nullptr;

bool lock_stage_board() {
  StageBoard* const board = stage_board;
  if (board != nullptr) board->lock();
  return board != nullptr;
}

void unlock_stage_board() {
  if (StageBoard* const board = stage_board) board->unlock();
}

/// Lasts as long as the process, since any thread may be logging. Null where memory is short.
StageBoard* shared_stage_board() {
  static StageBoard* const board = []() -> StageBoard* {
    void* const memory = mmap(nullptr, sizeof(StageBoard), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    // The ticker allocates and logs only under the lock, so no worker inherits a lock of its.
    pthread_atfork([] { lock_stage_board(); }, unlock_stage_board, nullptr);
    return new (memory) StageBoard;
  }();
  return board;
}

}  // namespace

Progress::Progress(std::string_view activity, std::string_view unit,
                   std::optional<std::uint64_t> total) {
  if (progress_ticker == nullptr) return;
  StageBoard* const board = shared_stage_board();
  if (board == nullptr) return;
  stage_board = board;
  const std::scoped_lock lock(*board);
  auto* const slot = std::ranges::find(board->slots, 0, &StageSlot::process);
  if (slot == board->slots.end()) return;
  slot->count = 0;
  slot->start = ProgressClock::now();
  slot->total = total;
  copy_label(activity, slot->activity);
  copy_label(unit, slot->unit);
  slot->process = getpid();
  slot_ = slot - board->slots.begin();
  count_ = &slot->count;
  progress_ticker->start(*board);
}

Progress::~Progress() {
  if (!slot_) return;
  StageBoard& board = *stage_board;
  const std::scoped_lock lock(board);
  board.slots[*slot_].process = 0;
}

ProgressDisplay::ProgressDisplay() {
  if (is_logged(LogLevel::info)) progress_ticker = new ProgressTicker;
}

ProgressDisplay::~ProgressDisplay() {
  delete std::exchange(progress_ticker, nullptr);
  const ProgressPause erases_the_line;
}

ProgressPause::ProgressPause() : holds_lock_(lock_stage_board()) {
  if (holds_lock_) stage_board.load()->draw({});
}

ProgressPause::~ProgressPause() {
  if (holds_lock_) unlock_stage_board();
}

}  // namespace fabricscope
