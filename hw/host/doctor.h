#pragma once

#include <cstdint>
#include <functional>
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

struct Exam {
  TransportKind kind = TransportKind::verbs;
  std::span<const std::string> selectors;
  /// The traffic class and the service level to try.
  PeerSpec marking;
  /// Throws where it fails. An NPU has one user at a time, so an agent must use its own.
  std::function<void(const Device&)> open_npu;
  std::uint64_t memlock_bytes = lockable_bytes();
};

/// Checks whether the selected devices can carry probes. Each NIC sends one packet, to itself.
std::vector<HostCheck> examine_machine(const Machine& machine, const Exam& exam);

}  // namespace fabricscope::hw
