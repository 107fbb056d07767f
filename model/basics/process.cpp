#include "model/basics/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "model/basics/descriptor.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// Files in memory stand in for pipes, so that neither side can block the other.
Descriptor memory_file(std::string_view content = {}) {
  Descriptor file(memfd_create("fabricscope", MFD_CLOEXEC));
  if (!file) throw_errno("memfd_create");
  if (!content.empty() &&
      pwrite(file.get(), content.data(), content.size(), 0) != std::ssize(content))
    throw_errno("pwrite");
  return file;
}

std::size_t size_of(const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

std::string content_of(const Descriptor& file, std::size_t limit) {
  std::string content(std::min(limit, size_of(file)), '\0');
  content.resize(std::max<ssize_t>(0, pread(file.get(), content.data(), content.size(), 0)));
  return content;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

/// Returns an error number.
int spawn(const ProcessSpec& spec, const std::array<Descriptor, 3>& streams, pid_t& child) {
  std::vector<char*> arguments = pointers_to(spec.arguments);
  arguments.push_back(nullptr);
  std::vector<char*> environment = pointers_to(spec.environment);
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text(*entry);
    const auto sets_it = [&](const std::string& own) {
      return own.starts_with(text.substr(0, text.find('=') + 1));
    };
    if (std::none_of(spec.environment.begin(), spec.environment.end(), sets_it))
      environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream)
    posix_spawn_file_actions_adddup2(&actions, streams[stream].get(), stream);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  const int code = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(),
                                environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

}  // namespace

ProcessResult run_process(const ProcessSpec& spec) {
  const std::array<Descriptor, 3> streams{memory_file(spec.input), memory_file(), memory_file()};
  const std::string& program = spec.arguments.at(0);
  pid_t child = 0;
  if (const int code = spawn(spec, streams, child))
    return {.errors = "cannot run " + program + ": " + std::generic_category().message(code)};
  const auto deadline = std::chrono::steady_clock::now() + spec.timeout;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const bool is_flooding =
        size_of(streams[1]) + size_of(streams[2]) > 16 * spec.output_limit_bytes;
    if (is_flooding || spec.stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      kill(-child, SIGKILL);
      // Under qemu-user, spawning returns before the child has its own group.
      kill(child, SIGKILL);
      waitpid(child, &status, 0);
      return {.errors = program + (is_flooding ? " printed too much" : " did not finish in time")};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  ProcessResult result{status == 0, content_of(streams[1], spec.output_limit_bytes),
                       std::string(trim(content_of(streams[2], 4096)))};
  if (!result.succeeded && result.errors.empty()) result.errors = program + " failed";
  return result;
}

}  // namespace fabricscope
