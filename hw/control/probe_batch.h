#pragma once

#include <span>
#include <vector>

#include "hw/control/roster.h"

namespace fabricscope::hw {

/// Whether a NIC can send from a source port, within the range that the settings allow.
bool can_send_from(const RosterNic& nic, SourcePort port, const ProbeSettings& settings);

/// One end's train, towards the other.
rpc::Train make_train(const RosterNic& own, const RosterNic& peer, SourcePort port);
rpc::Marking make_marking(const ProbeSettings& settings);

/// What the tallies of both ends say about the network. Whatever a host dropped or delayed itself
/// is taken out, or spoils the result. `has_exact_times`: neither agent stamps arrivals itself.
ProbeResult judge_probe(const rpc::Tally& prober, const rpc::Tally& responder, bool one_way,
                        bool has_exact_times, Duration timeout);

/// Arms the responders, fires, and collects what the responders saw.
std::vector<ProbeResult> run_probe_batch(Roster& roster, const ProbeSettings& settings,
                                         std::span<const Probe> probes, Duration timeout);

}  // namespace fabricscope::hw
