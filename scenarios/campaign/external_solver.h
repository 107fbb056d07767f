#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "scenarios/run/probe_run.h"

namespace fabricscope {

/// A user's program that takes the options of `diagnose` and prints a diagnosis.
class ExternalSolver {
 public:
  /// `command` is a file, or words that are split at spaces. No shell reads it.
  ExternalSolver(const std::string& command, std::chrono::seconds timeout);

  const std::vector<std::string>& words() const { return words_; }

  /// The program gets a scratch folder's files, among which the truth is not. Throws InputError if
  /// it cannot be started, fails, overruns or prints no diagnosis.
  Diagnosis solve(RunFiles& files, std::uint64_t seed) const;

 private:
  std::vector<std::string> words_;
  std::chrono::seconds timeout_;
};

}  // namespace fabricscope
