#pragma once

#include <cstdint>
#include <optional>

#include "topologies/generators/builder.h"

namespace fabricscope::generators {

/// The servers that hold a fabric's endpoints, and the scale-up network in each.
class Servers {
 public:
  /// Reads `nics_per_server` and `scale_up_gbps`. Without either key or a usual size, endpoints are
  /// in no server.
  Servers(Spec& spec, double nic_count, std::optional<std::uint32_t> usual_size = {},
          std::uint32_t accelerators_per_nic = 1);

  std::uint32_t size() const { return size_.value_or(1); }
  /// What the scale-up networks add to the fabric.
  double switch_count() const;
  double link_count() const { return scale_up_gbps_ ? nic_count_ * accelerators_per_nic_ : 0; }

  /// Places an accelerator of the NIC that has this number when they are counted server by server.
  void seat(Node& endpoint, std::uint32_t slot, std::uint32_t accelerator = 0) const;
  /// One switch in each server, on a plane after the others. The endpoints are the first nodes.
  void add_scale_up(Builder& builder, PlaneId plane) const;

 private:
  double nic_count_;
  std::uint32_t accelerators_per_nic_;
  std::optional<std::uint32_t> size_;
  std::optional<double> scale_up_gbps_;
};

}  // namespace fabricscope::generators
