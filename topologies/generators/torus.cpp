#include "model/routing/balance.h"
#include "topologies/generators/builder.h"
#include "topologies/generators/families.h"
#include "topologies/generators/servers.h"

namespace fabricscope::generators {
namespace {

void read_torus_routing(Spec& spec, Routing& routing) {
  const std::string_view mode =
      spec.choice("routing", {"dimension-order", "ecmp", "spray", "weighted", "adaptive"});
  if (mode == "dimension-order") routing.kind = mode;
  set_dealing(routing, mode == "dimension-order" ? "spray" : mode);
}

}  // namespace

Topology torus(Spec& spec) {
  Builder builder(spec);
  read_torus_routing(spec, builder.routing());
  const Dims dims = spec.dims("dims", 1, 3);
  const bool wrap = spec.flag("wrap", true);
  double link_count = 0;
  for (const std::uint32_t size : dims)
    if (size > 1) link_count += volume(dims) / size * (wrap ? size : size - 1);
  const Servers servers(spec, volume(dims));
  builder.reserve(volume(dims) + servers.switch_count(), link_count + servers.link_count());

  for (NodeId id = 0; id < volume(dims); ++id) {
    Node& node = builder.node(builder.add_endpoint(numbered("node", id), ""));
    node.forwards = true;
    servers.seat(node, id);
    NodeId rest = id;
    for (const std::uint32_t size : dims) {
      node.coordinates.push_back(static_cast<int>(rest % size));
      rest /= size;
    }
  }
  for (NodeId id = 0; id < builder.node_count(); ++id) {
    std::uint32_t stride = 1;
    for (std::size_t axis = 0; axis < dims.size(); stride *= dims[axis++]) {
      const std::uint32_t position = id / stride % dims[axis];
      const bool last = position + 1 == dims[axis];
      if (last && (!wrap || position == 0)) continue;
      Link& link = last ? builder.add_link(id, id - position * stride, "wrap")
                        : builder.add_link(id, id + stride, "cable");
      link.a_port = {"xyz"[axis], '+'};
      link.b_port = {"xyz"[axis], '-'};
    }
  }
  servers.add_scale_up(builder, 1);
  return builder.finish();
}

}  // namespace fabricscope::generators
