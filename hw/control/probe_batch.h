#pragma once

#include <span>
#include <vector>

#include "hw/control/roster.h"

namespace fabricscope::hw {

/// Whether a NIC can send from a source port, within the range that the settings allow.
bool can_send_from(const RosterNic& nic, SourcePort port, const ProbeSettings& settings);

/// One end's train, towards the other.
rpc::Train make_train(const RosterNic& own, const RosterNic& peer, SourcePort port);

/// Arms the responders, fires, and collects what the responders saw.
std::vector<ProbeResult> run_probe_batch(Roster& roster, const ProbeSettings& settings,
                                         std::span<const Probe> probes, const BatchTiming& timing);

}  // namespace fabricscope::hw
