#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/discovery/keys.h"
#include "analysis/discovery/trace_checker.h"

namespace fabricscope::discovery {

/// Something that a node is known by. The first are the plane's interfaces, the rest addresses.
using Alias = std::uint32_t;

struct SurveyedInterface {
  std::uint32_t endpoint = 0;
  Interface interface;
  std::string server;
};

struct FlowChoice {
  Alias src = 0;
  Alias dst = 0;
  SourcePort sport = 0;
};

/// A flow that arrives, with what its trace showed.
struct TracedFlow {
  Alias src = 0;
  Alias dst = 0;
  std::size_t first_hop = 0;
  std::uint32_t hop_count = 0;
  /// It goes on beyond these hops.
  bool is_cut = false;
};

/// All that has been seen of one plane.
class Survey {
 public:
  Survey(PlaneId plane, std::vector<SurveyedInterface> interfaces, bool destination_answers);

  void observe(std::span<const FlowChoice> choices, TraceChecker& checker);

  PlaneId plane() const { return plane_; }
  bool destination_answers() const { return destination_answers_; }
  std::uint32_t interface_count() const { return static_cast<std::uint32_t>(interfaces_.size()); }
  const SurveyedInterface& interface(Alias alias) const { return interfaces_[alias]; }
  bool is_interface(Alias alias) const { return alias < interface_count(); }
  std::uint32_t alias_count() const { return static_cast<std::uint32_t>(addresses_.size()); }
  const Address& address(Alias alias) const { return addresses_[alias]; }
  /// The interface that an address belongs to by the backend's word, or none.
  Alias owner(Alias alias) const { return alias < owners_.size() ? owners_[alias] : none; }

  std::span<const TracedFlow> flows() const { return flows_; }
  /// None for a silent hop.
  std::span<const Alias> hops(const TracedFlow& flow) const {
    return {hops_.data() + flow.first_hop, flow.hop_count};
  }
  /// What comes before a hop: the source, an address, or none.
  Alias before(const TracedFlow& flow, std::size_t position) const {
    return position == 0 ? flow.src : hops_[flow.first_hop + position - 1];
  }
  /// An interface that this one has reached or been reached by, or none.
  Alias partner(Alias alias) const { return partners_[alias]; }
  /// Traces that were set aside because they show an address twice.
  std::uint64_t loop_count() const { return loop_count_; }

 private:
  InterfaceRef reference(Alias alias) const { return {interfaces_[alias].endpoint, plane_}; }
  Alias intern(const Address& address);
  void record(const FlowChoice& choice, const CheckedTrace& checked);

  PlaneId plane_;
  std::vector<SurveyedInterface> interfaces_;
  bool destination_answers_;
  std::vector<Address> addresses_;
  std::unordered_map<Address, Alias> aliases_;
  std::vector<Alias> owners_;
  std::vector<TracedFlow> flows_;
  std::vector<Alias> hops_;
  std::vector<Alias> partners_;
  std::uint64_t loop_count_ = 0;
};

}  // namespace fabricscope::discovery
