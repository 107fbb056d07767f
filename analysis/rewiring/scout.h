#pragma once

#include <map>
#include <set>

#include "analysis/rewiring/endpoint_view.h"
#include "analysis/rewiring/known_wiring.h"
#include "model/probing/diagnosis.h"

namespace fabricscope::rewiring {

/// Notices traces that the known wiring cannot account for, and discovers that part anew.
class Scout {
 public:
  Scout(std::shared_ptr<const Topology> topology, std::uint64_t seed);

  /// Takes the place of the known wiring.
  void learn(std::shared_ptr<const Topology> topology);
  void set_sprayed(bool is_sprayed) { is_sprayed_ = is_sprayed; }
  /// For the traces that others send.
  EndpointView::Tap tap();
  /// Traces from these endpoints, from those that have no link, and from this many more in turn.
  void look(ProbeBackend& backend, const std::set<NodeId>& sources, std::size_t further_count);
  /// The wiring that accounts for what did not fit, where there is something new and two
  /// discoveries agree. What they leave unexplained is tried again after ever longer pauses.
  std::optional<Topology> rediscover(ProbeBackend& backend, std::uint32_t round);
  /// On what has lately stayed unexplained.
  std::optional<Note> note() const;

 private:
  struct Misfit {
    std::string src;
    std::string dst;
    Trace trace;
    std::uint32_t seen_round = 0;
    std::uint32_t due_round = 0;
    std::uint32_t pause_rounds = 0;
  };

  std::optional<NodeId> partner_for(NodeId src);
  std::set<std::string> endpoints_near(std::span<const Misfit* const> misfits);
  std::optional<Topology> discover_among(ProbeBackend& backend, const std::set<std::string>& names);

  KnownWiring wiring_;
  Random random_;
  bool is_sprayed_ = false;
  std::uint32_t round_ = 0;
  std::size_t next_source_ = 0;
  /// The endpoints that cables join, under the part's first node.
  std::map<NodeId, std::vector<NodeId>> parts_;
  std::vector<NodeId> part_of_;
  /// By the step that does not fit.
  std::map<std::string, Misfit> misfits_;
};

}  // namespace fabricscope::rewiring
