#include <fmt/core.h>

#include <array>

#include "model/routing/balance.h"
#include "topologies/generators/builder.h"
#include "topologies/generators/families.h"
#include "topologies/generators/servers.h"
#include "topologies/generators/switch_tree.h"

namespace fabricscope::generators {
namespace {

/// Distances within a row are found by search, which this keeps quick.
constexpr std::uint32_t max_line_length = 8192;

struct AxisWords {
  std::string_view line;
  std::string_view low_port;
  std::string_view high_port;
};
constexpr std::array<AxisWords, 2> axis_words{{{"row", "west", "east"}, {"col", "north", "south"}}};

/// Axis 0 runs along rows and axis 1 along columns. A line is one row or column of accelerators.
class MeshBuilder {
 public:
  explicit MeshBuilder(Spec& spec)
      : builder_(spec),
        board_(spec.dims("board", 2, 2)),
        grid_(spec.dims("grid", 2, 2)),
        plane_count_(spec.count("planes", 1, max_plane_count, 1)),
        servers_(spec, volume(board_) * volume(grid_)) {
    set_dealing(builder_.routing(),
                spec.choice("routing", {"spray", "ecmp", "weighted", "adaptive"}));
    for (const std::size_t axis : {0, 1}) trees_.push_back(line_network(spec, axis));
  }

  Topology build() {
    reserve();
    add_accelerators();
    for (PlaneId plane = 0; plane < plane_count_; ++plane)
      for (const std::size_t axis : {0, 1})
        for (std::uint32_t line = 0; line < length(1 - axis); ++line) add_line(plane, axis, line);
    servers_.add_scale_up(builder_, plane_count_);
    return builder_.finish();
  }

 private:
  std::uint32_t length(std::size_t axis) const { return board_[axis] * grid_[axis]; }

  SwitchTree line_network(const Spec& spec, std::size_t axis) const {
    const std::string_view line = axis == 0 ? "row" : "column";
    if (volume({board_[axis], grid_[axis]}) > max_line_length)
      spec.fail(fmt::format("a {} of {} x {} accelerators is beyond the limit of {}; shorten it",
                            line, board_[axis], grid_[axis], max_line_length));
    const std::uint32_t radix = builder_.radix();
    SwitchTree tree = SwitchTree::non_blocking(2 * grid_[axis], radix);
    if (tree.tiers().size() > 2)
      spec.fail(
          fmt::format("a {} of {} boards needs {} switch ports, and a two-level fat tree of radix "
                      "{} has {}; raise radix or use larger boards",
                      line, grid_[axis], 2 * grid_[axis], radix, radix * (radix / 2)));
    return tree;
  }

  void reserve() {
    double node_count = volume(board_) * volume(grid_) + servers_.switch_count();
    double link_count = servers_.link_count();
    for (const std::size_t axis : {0, 1}) {
      const double line_count = volume({plane_count_, length(1 - axis)});
      const auto per_line = length(axis) + grid_[axis] + trees_[axis].link_count();
      node_count += line_count * static_cast<double>(trees_[axis].switch_count());
      link_count += line_count * static_cast<double>(per_line);
    }
    builder_.reserve(node_count, link_count);
  }

  static std::vector<int> place(std::size_t axis, std::uint32_t along, std::uint32_t line) {
    std::vector<int> coordinates(2, static_cast<int>(line));
    coordinates[axis] = static_cast<int>(along);
    return coordinates;
  }

  /// Accelerators are numbered board by board.
  NodeId accelerator(std::size_t axis, std::uint32_t along, std::uint32_t line) const {
    const std::uint32_t x = axis == 0 ? along : line;
    const std::uint32_t y = axis == 0 ? line : along;
    const std::uint32_t board = y / board_[1] * grid_[0] + x / board_[0];
    return (board * board_[1] + y % board_[1]) * board_[0] + x % board_[0];
  }

  void add_accelerators() {
    for (NodeId id = 0; id < length(0) * length(1); ++id)
      builder_.add_endpoint(numbered("node", id), numbered("board", id / (board_[0] * board_[1])));
    for (std::uint32_t y = 0; y < length(1); ++y) {
      for (std::uint32_t x = 0; x < length(0); ++x) {
        Node& node = builder_.node(accelerator(0, x, y));
        servers_.seat(node, accelerator(0, x, y));
        node.forwards = true;
        node.coordinates = place(0, x, y);
      }
    }
  }

  /// A line's switches take the coordinates past its last accelerator. Returns the first.
  NodeId add_line_switches(PlaneId plane, std::size_t axis, std::uint32_t line) {
    const std::string prefix = plane_count_ > 1 ? fmt::format("plane{}_", plane) : "";
    const std::string name = prefix + numbered(axis_words[axis].line, line);
    const auto& tiers = trees_[axis].tiers();
    const NodeId first = builder_.node_count();
    for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
      for (std::uint32_t number = 0; number < tiers[tier].switch_count(); ++number) {
        const std::string part =
            tiers.size() == 1 ? "" : numbered("_" + trees_[axis].name_prefix(tier), number);
        const NodeId id = builder_.add_switch(name + part, static_cast<int>(tier) + 1, name);
        builder_.node(id).coordinates = place(axis, length(axis) + id - first, line);
      }
    }
    return first;
  }

  void add_line(PlaneId plane, std::size_t axis, std::uint32_t line) {
    const SwitchTree& tree = trees_[axis];
    const NodeId first_switch = add_line_switches(plane, axis, line);
    const std::string suffix = plane_count_ > 1 ? std::to_string(plane) : "";
    const std::string low_port = std::string(axis_words[axis].low_port) + suffix;
    const std::string high_port = std::string(axis_words[axis].high_port) + suffix;
    std::uint32_t cable_count = 0;
    const auto add_cable = [&](NodeId edge, const std::string& port) {
      const NodeId leaf = first_switch + tree.leaf_of(cable_count++);
      builder_.add_link(edge, leaf, "cable", plane).a_port = port;
    };
    for (std::uint32_t along = 0; along < length(axis); ++along) {
      const NodeId node = accelerator(axis, along, line);
      if (along % board_[axis] == 0) add_cable(node, low_port);
      if ((along + 1) % board_[axis] == 0) {
        add_cable(node, high_port);
        continue;
      }
      Link& link = builder_.add_link(node, accelerator(axis, along + 1, line), "board", plane);
      link.a_port = high_port;
      link.b_port = low_port;
    }
    const NodeId first_spine = first_switch + tree.tiers().front().width;
    tree.for_each_link(0, [&](std::uint32_t leaf, std::uint32_t spine) {
      builder_.add_link(first_switch + leaf, first_spine + spine, "uplink", plane);
    });
  }

  Builder builder_;
  Dims board_;
  Dims grid_;
  std::uint32_t plane_count_;
  Servers servers_;
  std::vector<SwitchTree> trees_;
};

}  // namespace

Topology hammingmesh(Spec& spec) { return MeshBuilder(spec).build(); }

}  // namespace fabricscope::generators
