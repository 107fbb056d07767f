#include "topologies/generators/servers.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace fabricscope::generators {

Servers::Servers(Spec& spec, double nic_count, std::optional<std::uint32_t> usual_size,
                 std::uint32_t accelerators_per_nic)
    : nic_count_(nic_count),
      accelerators_per_nic_(accelerators_per_nic),
      scale_up_gbps_(spec.rate_gbps("scale_up_gbps")) {
  if (usual_size || spec.has("nics_per_server"))
    size_ = spec.count("nics_per_server", 1, max_node_count, usual_size);
  if (scale_up_gbps_ && size() * accelerators_per_nic < 2)
    spec.fail("scale_up_gbps joins the NICs of one server; set nics_per_server to 2 or more");
  if (size() > nic_count)
    spec.fail(fmt::format("nics_per_server is {}, and the whole fabric has {} NICs; lower it",
                          size(), nic_count));
}

double Servers::switch_count() const { return scale_up_gbps_ ? std::ceil(nic_count_ / size()) : 0; }

void Servers::seat(Node& endpoint, std::uint32_t slot, std::uint32_t accelerator) const {
  if (!size_) return;
  endpoint.server = numbered("server", slot / *size_);
  endpoint.device = std::to_string(slot % *size_ * accelerators_per_nic_ + accelerator);
}

void Servers::add_scale_up(Builder& builder, PlaneId plane) const {
  if (!scale_up_gbps_) return;
  std::map<std::string, NodeId> switch_of;
  for (std::uint32_t server = 0; server < switch_count(); ++server) {
    const std::string name = numbered("server", server);
    switch_of[name] = builder.add_switch(numbered("scaleup", server), 1, name);
    builder.node(switch_of[name]).server = name;
  }
  for (NodeId id = 0; id < link_count(); ++id)
    builder.add_link(id, switch_of[builder.node(id).server], "scale-up", plane).rate_gbps =
        *scale_up_gbps_;
}

}  // namespace fabricscope::generators
