#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analysis/diagnosis/solver/least_squares.h"
#include "analysis/diagnosis/solver/sites.h"
#include "model/probing/plan.h"
#include "model/routing/path_space.h"

namespace fabricscope::planning {
class ProbeSpace;
}

namespace fabricscope::diagnosing {

/// Which part of a probe is meant.
enum class Way { request, reply, both };

/// Says which sites a probe's packets cross, and how likely: those of its paths if it is pinned,
/// and otherwise those of all the routes between its ends.
class Footprints {
 public:
  Footprints(Fabric fabric, const Sites& sites);
  ~Footprints();
  Footprints(const Footprints&) = delete;
  Footprints& operator=(const Footprints&) = delete;

  /// From now on, routes go around these links, ascending, where they can.
  void avoid(const std::vector<LinkId>& links);

  /// Each site once. Valid until the next call.
  std::vector<Crossing>& crossings(const PlannedProbe& probe, Way way = Way::both);
  /// The links among the sites of both ways.
  std::vector<LinkTerm> links(const PlannedProbe& probe);
  /// How many links a packet crosses on average, and at least one.
  double link_count(std::span<const Crossing> crossings) const;
  /// The same for two probes whose packets go the same ways.
  std::uint64_t key(const PlannedProbe& probe);

 private:
  struct Spread {
    /// By ascending site.
    std::vector<Crossing> crossings;
    std::uint64_t key = 0;
  };
  const Spread& spread(const Path& path);

  Fabric fabric_;
  const Sites& sites_;
  std::vector<LinkId> avoided_;
  /// These two are made on first use, and hold for `avoided_`.
  std::unique_ptr<planning::ProbeSpace> space_;
  std::map<std::array<std::uint32_t, 3>, Spread> spreads_;
  std::size_t kept_count_ = 0;
  std::vector<Crossing> crossings_;
};

}  // namespace fabricscope::diagnosing
