#pragma once

#include "model/routing/path_space.h"

namespace fabricscope {

enum class SwitchAddressing {
  /// Each port has an address of its own, so a trace tells which cable it arrived over.
  per_port,
  /// All ports of a switch answer from its loopback, as on BGP-unnumbered fabrics. Parallel cables
  /// into a switch then form a bundle.
  per_switch,
};

/// The same fabric with an address on every link end, as an operator's cabling plan has them.
/// Existing addresses stay, except on the ports of a per_switch switch; new ones come from
/// 10.0.0.0/8 in the order of the links. Ids and routes do not change.
Fabric with_addresses(const Fabric& fabric,
                      SwitchAddressing addressing = SwitchAddressing::per_port);

}  // namespace fabricscope
