#pragma once

#include <optional>
#include <vector>

#include "topologies/sg2262/setup.h"

namespace fabricscope::sg2262 {

/// The Chip Address Lookup Engine of one chip: its registers, its table and its state machine.
struct Cle {
  enum class Rule { l1_table, l1_itlv, l2_itlv, l2_relay };
  struct Decision {
    Rule rule;
    /// Has no slots where there is no route.
    const Itlv& itlv;
  };

  MacLayout mac_layout;
  /// The L2 field of this chip's MAC id.
  std::uint32_t cluster = 0;
  /// L1 in itlv mode: one for the chip, or under DMAP one for each die.
  std::vector<Itlv> l1_itlv;
  /// L1 in table mode: by the L1 field of the target's MAC id.
  std::vector<Itlv> table;
  bool l2_port_exist = false;
  Itlv l2_itlv;
  /// The L1 field of the chip that relays this one's L2 traffic.
  std::optional<std::uint32_t> l2_sw_cap_port;

  /// L2 first: the cluster field decides before the chip field is read.
  Decision decide(MacId target, std::uint32_t die) const;
};

/// By node. A table entry is the aggregation group with the lowest port among the shortest ways,
/// which is how the preferred dimension comes first. A chip's relay is the nearest that has an L2
/// link, which rules out loops, and equally near ones are dealt in turn. Under static set-up, a
/// chip's attributes `cle.l2_sw_cap_port` and `cle.table.<chip>` replace these. Throws InputError.
std::vector<Cle> program_cles(const Wiring& wiring, const std::vector<ChipView>& views);

}  // namespace fabricscope::sg2262
