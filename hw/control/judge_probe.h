#pragma once

#include "hw/control/protocol.h"
#include "model/probing/probe.h"

namespace fabricscope::hw {

/// What the tallies of both ends say about the network. Whatever a host dropped or delayed itself
/// is taken out, or spoils the result. `has_exact_times`: neither agent stamps arrivals itself.
ProbeResult judge_probe(const rpc::Tally& prober, const rpc::Tally& responder, bool one_way,
                        bool has_exact_times, Duration timeout,
                        std::int32_t contrast_extra_bytes = 0);

/// The same from an NPU, whose peer counts nothing.
ProbeResult judge_npu_probe(const rpc::Tally& prober, std::int32_t contrast_extra_bytes);

}  // namespace fabricscope::hw
