#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

namespace fabricscope {

struct ProcessSpec {
  /// The program, looked up in PATH, and its arguments. No shell reads them.
  std::vector<std::string> arguments;
  std::string input;
  /// `NAME=VALUE` entries on top of this process's own.
  std::vector<std::string> environment;
  std::chrono::milliseconds timeout{10'000};
  /// What a program prints beyond this is dropped.
  std::size_t output_limit_bytes = 1 << 20;
  /// Ends the program before the timeout.
  std::stop_token stop;
};

struct ProcessResult {
  bool succeeded = false;
  std::string output;
  /// Its stderr, or why it did not run or finish.
  std::string errors;
};

/// Runs a program to its end, or kills it and its children at the timeout.
ProcessResult run_process(const ProcessSpec& spec);

}  // namespace fabricscope
