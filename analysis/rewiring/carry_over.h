#pragma once

#include <memory>
#include <optional>
#include <span>

#include "model/probing/diagnosis.h"
#include "model/probing/round_record.h"

namespace fabricscope {

/// The same probe in the ids of another wiring. Nothing where one of its links is gone.
std::optional<PlannedProbe> carry_over(PlannedProbe probe, const Topology& from,
                                       const Topology& to);

/// The same rounds in the ids of the wiring that followed them, less what was measured on links
/// that are gone. A change is noticed some rounds late, and until then probes near it may have
/// taken other paths than were recorded. Their rows go too, unless they bear out one of `findings`.
StoredRounds carry_over(StoredRounds stored, const std::shared_ptr<const Topology>& to,
                        std::span<const Finding> findings);

}  // namespace fabricscope
