#pragma once

#include <span>
#include <string_view>

#include "model/io/json_reader.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// A numeric key of a fault in a file.
struct FaultParameter {
  std::string_view key;
  /// Bit k is set for each FaultKind k that takes the key, or that cannot do without it.
  unsigned kinds;
  unsigned required_kinds;
  double low;
  double high;
  void (*set)(Fault&, double);
  /// Set only on the one key of each kind that says how severe a fault is.
  double (*severity)(const Fault&) = nullptr;

  bool is_taken_by(FaultKind kind) const { return (kinds >> static_cast<int>(kind) & 1U) != 0; }
  bool is_required_by(FaultKind kind) const {
    return (required_kinds >> static_cast<int>(kind) & 1U) != 0;
  }
  /// Throws InputError for a value out of range, and for a count that is not whole.
  double read(const JsonValue& json) const;
};

std::span<const FaultParameter> fault_parameters();
/// Null for a kind that has no degrees.
const FaultParameter* severity_parameter(FaultKind kind);

}  // namespace fabricscope
