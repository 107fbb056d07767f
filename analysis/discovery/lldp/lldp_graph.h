#pragma once

#include <map>

#include "analysis/discovery/keys.h"
#include "analysis/discovery/lldp/lldp_files.h"
#include "model/graph/topology.h"

namespace fabricscope::discovery {

/// A box that speaks LLDP: a host of the topology, or some other chassis.
struct LldpBox {
  LldpChassis chassis;
  /// A host's. Empty for any other chassis.
  std::vector<NodeId> endpoints;
};

struct LldpPort {
  std::string name;
  /// On a host: the endpoint that the port is known to belong to, or none.
  NodeId endpoint = none;
  HeardPort names;
};

struct LldpCable {
  LldpPort near;
  LldpPort far;
};

/// The cables that the dumps show, each once, whichever of its ends reported it. A port goes by
/// the name that its own device has for it, where that is known.
class LldpGraph {
 public:
  using Neighbours = std::map<std::uint32_t, std::vector<LldpCable>>;

  LldpGraph(const LldpRecords& records, const Topology& topology);

  const std::vector<LldpBox>& boxes() const { return boxes_; }
  std::uint32_t host_of(NodeId endpoint) const { return hosts_[endpoint]; }
  /// By the box at the far end.
  const Neighbours& cables_from(std::uint32_t box) const { return cables_[box]; }
  /// Names in `addresses.csv` that no dump mentions.
  const std::vector<std::string>& unknown_names() const { return unknown_names_; }

 private:
  std::uint32_t add_box(LldpBox box);
  std::uint32_t box_named(const std::string& name) const;
  std::uint32_t box_of(const LldpChassis& chassis);
  LldpPort port_on(std::uint32_t box, const std::string& name, HeardPort names) const;
  void add_dump(const LldpDump& dump, std::vector<Neighbours>& reports);

  const Topology& topology_;
  std::vector<LldpBox> boxes_;
  std::vector<std::uint32_t> hosts_;
  /// By name in lower case, with and without its domain. None where several boxes share it.
  std::map<std::string, std::uint32_t> by_name_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> by_name_and_id_;
  std::vector<Neighbours> cables_;
  std::vector<std::string> unknown_names_;
};

}  // namespace fabricscope::discovery
