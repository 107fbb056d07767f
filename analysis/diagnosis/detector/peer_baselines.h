#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "analysis/diagnosis/detector/detector.h"

namespace fabricscope::diagnosing {

/// What a probe's median RTT should be, and by how much a healthy one may exceed that.
struct Expectation {
  double rtt_ns = 0;
  double margin_ns = 0;
};

/// What a probe's paths are made of, on average.
struct Makeup {
  std::uint64_t tiers = 0;
  double link_count = 0;
  /// The links' own latencies, which may differ within a tier.
  double wire_ns = 0;
  /// With a full frame's serialisation and the switches.
  double modelled_ns = 0;
};

/// Judges a probe by the others that cross links of the same tiers, which needs no past and so
/// finds a fault that was there from the start.
class PeerBaselines {
 public:
  /// One timed probe of a round.
  struct Member {
    const Makeup* makeup = nullptr;
    std::span<const LinkTerm> links;
    double rtt_ns = 0;
  };

  explicit PeerBaselines(const Context& context);

  Makeup makeup_of(const PlannedProbe& probe, std::span<const LinkTerm> links) const;
  void learn(std::span<const Member> timed);
  Expectation expect(const Makeup& makeup) const;
  /// The same for links of one role, rate and place in the fabric.
  std::uint64_t tier_of(LinkId link) const { return links_[link].tiers; }

 private:
  struct Peers {
    Makeup makeup;
    /// Without the wires.
    double centre_ns = 0;
    double deviation_ns = 0;
    std::size_t count = 0;
    /// Enough of them avoid each link for one bad link not to set the centre.
    bool is_diverse = false;
  };

  static bool is_diverse(std::span<const Member> members);
  double bound_from_other_tiers(const Makeup& makeup) const;

  const Topology& topology_;
  const Tuning::Delay& tuning_;
  std::vector<Makeup> links_;
  std::map<std::uint64_t, Peers> peers_;
  /// Pooled over all peers, for a path of one link.
  double deviation_ns_ = 0;
  /// The commonest peers.
  std::vector<Peers> references_;
};

}  // namespace fabricscope::diagnosing
