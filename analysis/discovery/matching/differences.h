#pragma once

#include <string>
#include <vector>

#include "model/io/json_writer.h"

namespace fabricscope {

/// A cable as a technician needs it described. Ports and the label may be empty.
struct CableDescription {
  std::string name;
  std::string label;
  std::string a;
  std::string a_port;
  std::string b;
  std::string b_port;
};

enum class DifferenceKind {
  /// In the cabling plan, and on no trace.
  missing,
  /// On a trace, and not in the cabling plan.
  extra,
  /// Two cables, each with one end where the other's belongs.
  swapped,
  /// Between the planned nodes, but in another port.
  moved,
  /// Two cables in one port, in the cabling plan or in LLDP.
  duplicate,
};

struct CablingDifference {
  DifferenceKind kind = DifferenceKind::missing;
  std::vector<CableDescription> expected;
  std::vector<CableDescription> found;
  /// Whether it names a node that only structure matched, among others that are wired alike.
  bool is_guess = false;
};

/// One sentence, such as `missing: leaf0 port 4 to spine0 port 0 (A17)`.
std::string describe(const CablingDifference& difference);
void write_differences(JsonWriter& json, const std::vector<CablingDifference>& differences);

}  // namespace fabricscope
