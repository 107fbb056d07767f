#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// What a thing that a file lists is to the fabric.
enum class DeviceRole {
  /// A server. Each of its ports is an adapter, and so an endpoint.
  host,
  /// One endpoint, however many ports it has.
  adapter,
  switch_node,
  /// A device of the out-of-band network.
  management,
  /// Stands where a port has no cable.
  placeholder,
  /// Listed as an adapter, but inside a switch chip, as a SHARP aggregation node is.
  switch_part,
};

/// The devices and cables that another tool's file lists, and the one way from them to a fabric.
/// Errors and warnings name the file, and the line where a reader gives one.
class FabricRecords {
 public:
  explicit FabricRecords(std::string file_name, TopologyData settings = {})
      : file_name_(std::move(file_name)), data_(std::move(settings)) {}

  /// These throw InputError past the limits of a fabric. The role decides the node's kind.
  NodeId add_device(Node node, DeviceRole role, std::uint64_t line = 0);
  void add_cable(Link link, std::uint64_t line = 0);

  /// Logs `FILE: text: a, b and 3 more; remedy`, unless there is no item.
  void warn(std::string_view text, std::span<const std::string> items,
            std::string_view remedy = {}) const;

  /// Leaves out what is no host and no cable, with a warning, and gives hosts their adapters.
  /// Throws InputError if no endpoint is left, unless that is allowed.
  Topology build(bool may_lack_endpoints = false) &&;

 private:
  void check_room(std::size_t count, std::uint64_t limit, std::string_view what,
                  std::uint64_t line) const;
  void leave_out(DeviceRole role, std::string_view singular, std::string_view plural);
  void warn_of_repeated_ports(const Topology& topology) const;

  std::string file_name_;
  TopologyData data_;
  std::vector<DeviceRole> roles_;
  std::vector<std::string> loopbacks_;
  std::size_t cable_count_ = 0;
};

/// Such as `'leaf1' port 'swp2'`, for a message.
std::string quote_port(std::string_view device, std::string_view port);

}  // namespace fabricscope
