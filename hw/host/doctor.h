#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hw/host/machine.h"

namespace fabricscope::hw {

struct HostCheck {
  /// Empty for a check of the whole host.
  std::string device;
  std::string name;
  /// `ok`, `warning` (probing works, with a limit) or `failed`.
  std::string grade;
  std::string detail;
  /// Empty where the grade is ok.
  std::string remedy;
};

/// How much memory this process may lock.
std::uint64_t lockable_bytes();

/// Checks whether the selected devices can carry probes. Sends nothing.
std::vector<HostCheck> examine_machine(const Machine& machine, TransportKind kind,
                                       std::span<const std::string> selectors,
                                       std::uint64_t memlock_bytes = lockable_bytes());

}  // namespace fabricscope::hw
