#include "cli/shared/topo_routes.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/shared/fabric_option.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/text_table.h"
#include "model/io/topology_file.h"
#include "model/probing/probe.h"
#include "topologies/routing/walk.h"
#include "topologies/sg2262/describe.h"

namespace fabricscope {
namespace {

/// The options of `topo paths`, `topo walk` and `topo cle`.
struct TopoQuery {
  FabricSource source;
  std::string src;
  std::string dst;
  std::vector<std::string> failures;
  std::uint32_t limit = 10'000;
  std::optional<PlaneId> plane;
  SourcePort sport = first_source_port;
  std::uint64_t seed = 1;
  bool json = false;
};

/// A fabric whose routes have converged after some failures.
struct DegradedFabric {
  Fabric fabric;
  std::vector<LinkId> failed;
};

DegradedFabric load_degraded(const TopoQuery& options) {
  DegradedFabric loaded{load_fabric(options.source)};
  const Topology& topology = *loaded.fabric.topology;
  for (const std::string& name : options.failures) {
    const bool is_link = !topology.find_node(name) &&
                         (topology.find_link(name) || name.find("--") != std::string::npos);
    if (is_link)
      loaded.failed.push_back(topology.link_named(name));
    else
      for (const ArcId arc : topology.arcs_from(topology.node_named(name)))
        loaded.failed.push_back(link_of(arc));
  }
  std::sort(loaded.failed.begin(), loaded.failed.end());
  if (!loaded.failed.empty()) loaded.fabric.paths = loaded.fabric.paths->without(loaded.failed);
  return loaded;
}

std::pair<NodeId, NodeId> query_ends(const Topology& topology, const TopoQuery& options) {
  const NodeId src = topology.endpoint_named(options.src);
  const NodeId dst = topology.endpoint_named(options.dst);
  if (src == dst)
    throw InputError("A and B are both " + quote(options.src) + "; name two endpoints");
  return {src, dst};
}

ExitCode show_paths(const TopoQuery& options) {
  const DegradedFabric loaded = load_degraded(options);
  const Topology& topology = *loaded.fabric.topology;
  const auto [src, dst] = query_ends(topology, options);
  std::vector<Path> paths = routable_paths(loaded.fabric, src, dst, options.limit + 1);
  const bool truncated = paths.size() > options.limit;
  if (truncated) {
    paths.pop_back();
    log_warning(fmt::format("there are more than {} paths; --limit shows more", options.limit));
  }
  std::vector<std::vector<std::string>> working;
  std::vector<std::vector<std::string>> lost;
  for (const Path& path : paths) {
    const bool is_lost = std::any_of(path.begin(), path.end(), [&](ArcId arc) {
      return std::binary_search(loaded.failed.begin(), loaded.failed.end(), link_of(arc));
    });
    (is_lost ? lost : working).push_back(link_names(topology, path));
  }
  if (options.json) {
    print(json_object([&](JsonWriter& json) {
      json.field("paths", working);
      json.field("lost_paths", lost);
      json.field("truncated", truncated);
    }));
    return ExitCode::done;
  }
  std::string text = fmt::format("{} from {} to {}\n", count_of(working.size(), "path"),
                                 topology.node(src).name, topology.node(dst).name);
  for (const auto& names : working) text += "  " + join(names, "  ") + "\n";
  if (!lost.empty())
    text += fmt::format("Traffic is lost on {} that static tables keep over a failed link\n",
                        count_of(lost.size(), "path"));
  for (const auto& names : lost) text += "  " + join(names, "  ") + "\n";
  print(text);
  return ExitCode::done;
}

/// The plane asked for, or else the first with a route.
PlaneId walk_plane(const Fabric& fabric, NodeId src, NodeId dst, std::optional<PlaneId> wanted) {
  const std::vector<PlaneId> planes = fabric.topology->planes_of(src);
  if (wanted) {
    if (std::binary_search(planes.begin(), planes.end(), *wanted)) return *wanted;
    std::vector<std::string> numbers(planes.size());
    std::transform(planes.begin(), planes.end(), numbers.begin(),
                   [](PlaneId plane) { return std::to_string(plane); });
    throw InputError(fmt::format("--plane: {} has no link in plane {}; its planes are [{}]",
                                 quote(fabric.topology->node(src).name), *wanted,
                                 join(numbers, ", ")));
  }
  std::vector<ArcId> arcs;
  for (const PlaneId plane : planes) {
    fabric.paths->next_arcs(src, dst, plane, arcs);
    if (!arcs.empty()) return plane;
  }
  return 0;
}

std::string walk_text(const Topology& topology, const FrameWalk& walk) {
  std::vector<std::vector<std::string>> rows{{"hop", "from", "port", "to", "link", "reason"}};
  for (const auto& [arc, reason] : walk.hops)
    rows.push_back({std::to_string(rows.size()), topology.node(topology.tail(arc)).name,
                    topology.head_port(opposite(arc)), topology.node(topology.head(arc)).name,
                    topology.link(link_of(arc)).name, reason});
  return (walk.hops.empty() ? "" : format_table(rows)) +
         (walk.loss ? "The frame is lost: " + *walk.loss + ".\n"
                    : "The frame arrives after " + count_of(walk.hops.size(), "link") + ".\n");
}

ExitCode show_walk(const TopoQuery& options) {
  const DegradedFabric loaded = load_degraded(options);
  const Topology& topology = *loaded.fabric.topology;
  const auto [src, dst] = query_ends(topology, options);
  const FlowKey frame{src, dst, walk_plane(loaded.fabric, src, dst, options.plane), options.sport};
  const FrameWalk walk = walk_frame(loaded.fabric, loaded.failed, frame, options.seed);
  const auto write = [&](JsonWriter& json) {
    json.field("plane", frame.plane);
    json.key("hops").objects(walk.hops, [&](const FrameHop& hop) {
      json.field("from", topology.node(topology.tail(hop.arc)).name);
      json.field("port", topology.head_port(opposite(hop.arc)));
      json.field("to", topology.node(topology.head(hop.arc)).name);
      json.field("link", topology.link(link_of(hop.arc)).name);
      json.field("reason", hop.reason);
    });
    json.field("delivered", !walk.loss);
    json.field("loss_reason", walk.loss);
  };
  print(options.json ? json_object(write) : walk_text(topology, walk));
  return ExitCode::done;
}

ExitCode show_cle(const TopoQuery& options) {
  const DegradedFabric loaded = load_degraded(options);
  if (loaded.fabric.topology->data().routing.kind != sg2262::routing_kind)
    throw InputError(quote(options.source.fabric) +
                     " has no CLE; give an SG2262 fabric, such as sg2262-cube");
  const NodeId chip = loaded.fabric.topology->endpoint_named(options.src);
  const sg2262::ClePaths paths(loaded.fabric.topology, loaded.failed);
  if (!loaded.failed.empty() && !paths.wiring().settings().dynamic)
    log_warning("static tables stay as they are after a failure; setup=dynamic rebuilds them");
  print(options.json ? sg2262::cle_json(paths, chip) : sg2262::cle_text(paths, chip));
  return ExitCode::done;
}

TopoQuery& add_query_options(Command& command, ExitCode (*run)(const TopoQuery&)) {
  auto& options = command.state<TopoQuery>();
  add_fabric_option(command, options.source).required();
  command.texts("--fail", options.failures, "Take this link or node down first; may be repeated")
      .shown_as("NAME");
  command.json_flag(options.json);
  command.action([&options, run] { return run(options); });
  return options;
}

TopoQuery& add_pair_options(Command& command, ExitCode (*run)(const TopoQuery&)) {
  TopoQuery& options = add_query_options(command, run);
  command.text("A", options.src, "The sending endpoint").required();
  command.text("B", options.dst, "The receiving endpoint").required();
  return options;
}

}  // namespace

void add_topo_route_commands(Command& topo) {
  Command paths = topo.subcommand("paths", "List the routable paths between two endpoints");
  paths.integer("--limit", add_pair_options(paths, show_paths).limit, 1, 1'000'000,
                "The most paths to list");

  Command walk = topo.subcommand("walk", "Follow one frame, with the reason for each hop");
  TopoQuery& frame = add_pair_options(walk, show_walk);
  walk.integer("--sport", frame.sport, 0, 65535, "The source port, which the nodes hash");
  walk.integer("--plane", frame.plane, 0, UINT32_MAX,
               "The plane, or the die under DMAP (default: the first with a route)");
  walk.seed(frame.seed);

  Command cle = topo.subcommand("cle", "Print the CLE registers and table of one SG2262 chip");
  cle.text("CHIP", add_query_options(cle, show_cle).src, "The chip, such as chip0").required();
}

}  // namespace fabricscope
