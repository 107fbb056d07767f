#include "cli/shared/topo_layers.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/shared/fabric_option.h"
#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "model/io/text_table.h"
#include "topologies/import/hccl/fields.h"
#include "topologies/import/hccl/rank_graph.h"

namespace fabricscope {
namespace {

struct LayerOptions {
  FabricSource source;
  std::optional<std::uint32_t> layer;
  std::optional<std::string> rank;
  std::string src;
  std::string dst;
  bool json = false;
};

struct ShownLayer {
  std::uint32_t number = 0;
  std::vector<const hccl::NetInstance*> instances;
};

hccl::RankGraph load_rank_graph(const FabricSource& source) {
  const Fabric fabric = load_fabric(source);
  try {
    return hccl::RankGraph(fabric.topology);
  } catch (const InputError& error) {
    throw InputError(source.fabric + ": " + error.what());
  }
}

std::vector<std::uint32_t> chosen_layers(const hccl::RankGraph& graph,
                                         std::optional<std::uint32_t> wanted) {
  std::vector<std::uint32_t> layers = graph.layers();
  if (!wanted) return layers;
  if (std::ranges::binary_search(layers, *wanted)) return {*wanted};
  std::vector<std::string> numbers(layers.size());
  std::ranges::transform(layers, numbers.begin(),
                         [](std::uint32_t layer) { return std::to_string(layer); });
  throw InputError(fmt::format("--layer: no rank is on layer {}; the layers are {}", *wanted,
                               join(numbers, ", ")));
}

std::vector<std::string> names_of_nodes(const Topology& topology, std::span<const NodeId> nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(topology.node(node).name);
  return names;
}

/// A few names in full, or the first and the last.
std::string node_list_text(const Topology& topology, std::span<const NodeId> nodes) {
  if (nodes.empty()) return "-";
  if (nodes.size() <= 4) return join(names_of_nodes(topology, nodes), " ");
  return topology.node(nodes.front()).name + " ... " + topology.node(nodes.back()).name;
}

std::string layers_text(const Topology& topology, const std::vector<ShownLayer>& layers) {
  std::vector<std::vector<std::string>> rows{
      {"layer", "instance", "type", "size", "ranks", "fabrics"}};
  for (const ShownLayer& layer : layers)
    for (const hccl::NetInstance* instance : layer.instances)
      rows.push_back({std::to_string(layer.number), instance->id.empty() ? "-" : instance->id,
                      instance->net_type, std::to_string(instance->ranks.size()),
                      node_list_text(topology, instance->ranks),
                      node_list_text(topology, instance->fabrics)});
  return format_table(rows);
}

void write_net_instance(JsonWriter& json, const Topology& topology,
                        const hccl::NetInstance& instance) {
  json.field("net_instance_id", instance.id);
  json.field("net_type", instance.net_type);
  json.field("rank_count", instance.ranks.size());
  json.field("ranks", names_of_nodes(topology, instance.ranks));
  json.field("fabrics", names_of_nodes(topology, instance.fabrics));
  json.key("topo_instances").objects(instance.topo_instances, [&](const hccl::TopoInstance& part) {
    json.field("topo_instance_id", part.id);
    json.field("topo_type", part.topo_type);
    json.field("ranks", names_of_nodes(topology, part.ranks));
  });
}

ExitCode show_layers(const LayerOptions& options) {
  const hccl::RankGraph graph = load_rank_graph(options.source);
  const Topology& topology = graph.topology();
  std::vector<ShownLayer> layers;
  for (const std::uint32_t number : chosen_layers(graph, options.layer)) {
    ShownLayer layer{number};
    if (!options.rank)
      for (const auto& instance : graph.instances(number)) layer.instances.push_back(&instance);
    else if (const auto* own = graph.instance_of(topology.endpoint_named(*options.rank), number))
      layer.instances.push_back(own);
    if (!layer.instances.empty()) layers.push_back(std::move(layer));
  }
  const auto write = [&](JsonWriter& json) {
    json.key("layers").objects(layers, [&](const ShownLayer& layer) {
      json.field("net_layer", layer.number);
      json.field("instance_count", layer.instances.size());
      json.key("instances").objects(layer.instances, [&](const hccl::NetInstance* instance) {
        write_net_instance(json, topology, *instance);
      });
    });
  };
  print(options.json ? json_object(write) : layers_text(topology, layers));
  return ExitCode::done;
}

std::string interface_text(const hccl::Interface& end) {
  return fmt::format("[{}] {}", join(end.ports, ","), end.address);
}

std::string way_text(const Topology& topology, const hccl::RankPath& path) {
  if (path.fabric) return topology.node(*path.fabric).name;
  if (!path.via_local_id) return "direct";
  return fmt::format("NPU {}, {}", *path.via_local_id, path.direction);
}

std::string rank_paths_text(const Topology& topology, const std::vector<hccl::RankPath>& paths) {
  std::vector<std::vector<std::string>> rows{{"layer", "through", "protocols", "from", "to"}};
  for (const hccl::RankPath& path : paths)
    rows.push_back({std::to_string(path.layer), way_text(topology, path), join(path.protocols, ","),
                    interface_text(path.source), interface_text(path.target)});
  return paths.empty() ? "" : format_table(rows);
}

void write_rank_path(JsonWriter& json, const Topology& topology, const hccl::RankPath& path) {
  json.field("net_layer", path.layer);
  json.key("links").array([&] {
    for (const LinkId link : path.links) json.value(topology.link(link).name);
  });
  json.field("fabric",
             path.fabric ? std::optional(topology.node(*path.fabric).name) : std::nullopt);
  json.field("via_local_id", path.via_local_id);
  json.field("protocols", path.protocols);
  json.field("direction", path.direction);
  json.field("hop_count", path.hop_count);
  const auto write_end = [&](std::string_view key, const hccl::Interface& end) {
    json.key(key).object([&] {
      json.field("address", end.address.empty() ? std::nullopt : std::optional(end.address));
      json.field("ports", end.ports);
      json.field("position", end.position);
    });
  };
  write_end("source", path.source);
  write_end("target", path.target);
}

ExitCode show_layer_paths(const LayerOptions& options) {
  const hccl::RankGraph graph = load_rank_graph(options.source);
  const Topology& topology = graph.topology();
  const NodeId src = topology.endpoint_named(options.src);
  const NodeId dst = topology.endpoint_named(options.dst);
  if (src == dst) throw InputError("A and B are both " + quote(options.src) + "; name two ranks");
  std::vector<hccl::RankPath> paths;
  for (const std::uint32_t layer : chosen_layers(graph, options.layer))
    std::ranges::move(graph.paths(layer, src, dst), std::back_inserter(paths));
  const auto write = [&](JsonWriter& json) {
    json.field("path_count", paths.size());
    json.key("paths").objects(
        paths, [&](const hccl::RankPath& path) { write_rank_path(json, topology, path); });
  };
  print(options.json ? json_object(write)
                     : fmt::format("{} from {} to {}\n{}", count_of(paths.size(), "path"),
                                   topology.node(src).name, topology.node(dst).name,
                                   rank_paths_text(topology, paths)));
  return ExitCode::done;
}

LayerOptions& add_layer_options(Command& command, ExitCode (*run)(const LayerOptions&)) {
  auto& options = command.state<LayerOptions>();
  add_fabric_option(command, options.source).required();
  command.integer("--layer", options.layer, 0, hccl::max_layer, "Only this net_layer");
  command.json_flag(options.json);
  command.action([&options, run] { return run(options); });
  return options;
}

}  // namespace

void add_topo_layer_commands(Command& topo) {
  Command layers = topo.subcommand("layers", "List HCCL's layers, their instances and their sizes");
  layers
      .text("--rank", add_layer_options(layers, show_layers).rank,
            "Only the instances of this rank, such as rank0")
      .shown_as("NAME");

  Command paths = topo.subcommand(
      "layer-paths", "List HCCL's paths between two ranks, with protocols, addresses and ports");
  LayerOptions& pair = add_layer_options(paths, show_layer_paths);
  paths.text("A", pair.src, "The sending rank").required();
  paths.text("B", pair.dst, "The receiving rank").required();
}

}  // namespace fabricscope
