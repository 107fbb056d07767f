#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/planning/draft.h"
#include "analysis/planning/legs.h"
#include "analysis/planning/row_space.h"

namespace fabricscope::planning {

/// Finds short, well-conditioned probes, layer by layer from the probers up. A link between two
/// probers gets a probe of its own. At each higher node, legs are joined in threes: the three
/// mirrored probes of such a triangle determine its three top links and involve no others that
/// are unknown. What is left over is tied to links that are known.
///
/// This is a heuristic, which on common fabrics leaves nothing for MissingProbes to find.
class LayeredSearch {
 public:
  LayeredSearch(const ProbeSpace& space, Draft& draft, Legs& legs, std::uint64_t seed);

  /// Adds probes that raise the rank of `basis`. Each further call builds other triangles.
  void extend(RowSpace& basis);

 private:
  /// A link into a hub, with the leg that ends in it once that is chosen.
  struct Spoke {
    ArcId arc;
    Path leg;
  };

  bool offer(RoundTrip trip);
  void probe_directly(LinkId link);
  std::vector<std::vector<Spoke>> untouched_spokes(NodeId hub);
  void close_cycles(std::vector<Spoke> spokes);
  bool close_cycle(std::vector<Spoke>& spokes, std::size_t length);
  bool can_join(Spoke& from, Spoke& to);
  float cost_of_tie(const Path& path, ArcId tied) const;
  bool tie_to_known(LinkId link, std::uint32_t top_layer);

  const ProbeSpace& space_;
  Draft& draft_;
  Legs& legs_;
  Random random_;
  std::vector<std::uint64_t> places_;
  RowSpace* basis_ = nullptr;
  std::uint32_t basis_count_ = 0;
  /// Roughly the variance of a link's estimate, to choose between ways to tie another to it.
  std::vector<float> noises_;
  /// Links that share their sprayed probes with one that could not be tied in this layer.
  std::vector<bool> is_given_up_;
  /// Where the leg started with which a link was last put into a cycle.
  std::vector<std::optional<NodeId>> leg_starts_;
};

}  // namespace fabricscope::planning
