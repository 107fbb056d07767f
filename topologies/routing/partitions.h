#pragma once

#include <memory>
#include <optional>

#include "model/routing/path_space.h"

/// A physical switch may be cut into partitions, as by VLANs, between which it forwards nothing.
/// A link's attribute `b_partition` names the one that its end `b` is in.
namespace fabricscope::routing {

/// Puts a link's end `b` in the partition that stands for `part`, and keeps that switch's place.
void put_in_partition(TopologyData& data, LinkId link, const Node& part);
bool is_partitioned(const Topology& topology, NodeId id);

/// The same graph with a switch for each partition, or nothing where there is none. All links and
/// all other nodes keep their ids. Throws InputError.
std::optional<Topology> split_partitions(const Topology& topology);

/// The routes of a fabric, from those of its split graph.
std::shared_ptr<const PathSpace> partitioned_paths(const Topology& topology, const Fabric& split);

}  // namespace fabricscope::routing
