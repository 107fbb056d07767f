#include "scenarios/process_pool.h"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <memory>
#include <system_error>

#include "model/basics/error.h"

namespace fabricscope {
namespace {

enum WorkerStatus { worker_done = 0, worker_bad_input = 2, worker_failed = 3 };

[[noreturn]] void fail_pool_call(const char* call) {
  throw std::system_error(errno, std::generic_category(), call);
}

/// Sends the task's result, or its error's message, and ends the process.
[[noreturn]] void serve_task(int pipe, const std::function<std::string()>& task) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::string output;
  WorkerStatus status = worker_done;
  try {
    output = task();
  } catch (const InputError& error) {
    output = error.what();
    status = worker_bad_input;
  } catch (const std::exception& error) {
    output = error.what();
    status = worker_failed;
  }
  for (std::string_view rest = output; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(worker_failed);
    if (written > 0) rest.remove_prefix(written);
  }
  _exit(status);
}

/// A child process with the pipe that it answers on. Destroying it ends the child.
class PoolWorker {
 public:
  PoolWorker(std::size_t index, const std::function<std::string(std::size_t)>& task)
      : index_(index) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) fail_pool_call("pipe");
    pipe_ = ends[0];
    process_ = fork();
    if (process_ == 0) serve_task(ends[1], [&] { return task(index); });
    const int cause = errno;
    close(ends[1]);
    if (process_ < 0) {
      close(pipe_);
      throw std::system_error(cause, std::generic_category(), "fork");
    }
  }
  PoolWorker(const PoolWorker&) = delete;
  PoolWorker& operator=(const PoolWorker&) = delete;
  ~PoolWorker() {
    if (process_ > 0) {
      kill(process_, SIGKILL);
      reap();
    }
    close(pipe_);
  }

  std::size_t index() const { return index_; }
  int descriptor() const { return pipe_; }

  /// False once the child has said everything.
  bool read_more() {
    std::array<char, 65536> buffer;
    const ssize_t count = read(pipe_, buffer.data(), buffer.size());
    if (count < 0 && errno != EINTR) fail_pool_call("read");
    if (count > 0) output_.append(buffer.data(), count);
    return count != 0;
  }

  std::string take_result() {
    const int status = reap();
    if (WIFSIGNALED(status))
      throw RunError(
          fmt::format("simulation {} was ended by a signal ({}); if memory ran out, "
                      "run fewer jobs at once",
                      index_ + 1, strsignal(WTERMSIG(status))));
    if (WEXITSTATUS(status) == worker_bad_input) throw InputError(output_);
    if (WEXITSTATUS(status) != worker_done) throw RunError(output_);
    return std::move(output_);
  }

 private:
  int reap() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = -1;
    return status;
  }

  std::size_t index_;
  pid_t process_ = -1;
  int pipe_ = -1;
  std::string output_;
};

}  // namespace

unsigned available_core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::vector<std::string> run_in_processes(std::size_t task_count, unsigned job_count,
                                          const std::function<std::string(std::size_t)>& task,
                                          const std::function<void(std::size_t)>& on_done) {
  std::vector<std::string> results(task_count);
  std::vector<std::unique_ptr<PoolWorker>> workers;
  std::vector<pollfd> pipes;
  for (std::size_t next = 0; next < task_count || !workers.empty();) {
    while (next < task_count && workers.size() < std::max(job_count, 1U))
      workers.push_back(std::make_unique<PoolWorker>(next++, task));
    pipes.clear();
    for (const auto& worker : workers) pipes.push_back({worker->descriptor(), POLLIN, 0});
    if (poll(pipes.data(), pipes.size(), -1) < 0 && errno != EINTR) fail_pool_call("poll");
    for (std::size_t i = 0; i < workers.size(); ++i) {
      if (pipes[i].revents == 0 || workers[i]->read_more()) continue;
      results[workers[i]->index()] = workers[i]->take_result();
      if (on_done) on_done(workers[i]->index());
      workers[i].reset();
    }
    std::erase(workers, nullptr);
  }
  return results;
}

}  // namespace fabricscope
