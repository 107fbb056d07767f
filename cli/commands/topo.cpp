#include "cli/shared/fabric_option.h"
#include "cli/shared/topo_layers.h"
#include "cli/shared/topo_routes.h"
#include "cli/shared/topo_summary.h"
#include "model/basics/error.h"
#include "model/io/files.h"
#include "model/io/topology_file.h"
#include "topologies/export/dot.h"
#include "topologies/export/simai.h"

namespace fabricscope {
namespace {

struct TopoOptions {
  FabricSource source;
  std::string format = "json";
  std::optional<std::string> output;
  bool json = false;
};

ExitCode show_topo(const TopoOptions& options) {
  print(std::visit([&](const auto& loaded) { return topo_summary(loaded, options.json); },
                   load_fabric_or_inventory(options.source)));
  return ExitCode::done;
}

ExitCode export_topo(const TopoOptions& options) {
  if (options.json && options.format != "json")
    throw InputError("--json contradicts --format " + options.format + "; give only one");
  const Fabric fabric = load_fabric(options.source, EndpointNeed::none);
  const auto write = options.format == "json"  ? topology_json
                     : options.format == "dot" ? dot_text
                                               : simai_text;
  const std::string text = write(*fabric.topology);
  if (options.output) write_file(*options.output, text);
  if (!options.output || options.json) print(text);
  return ExitCode::done;
}

}  // namespace

void add_topo_command(Command& root) {
  Command topo = root.subcommand("topo", "Show, export and trace routes through a fabric");
  auto& options = topo.state<TopoOptions>();

  Command show = topo.subcommand("show", "Print a fabric's counts, diameter and bisection");
  add_fabric_option(show, options.source).required();
  show.json_flag(options.json);
  show.action([&options] { return show_topo(options); });

  Command save = topo.subcommand("export", "Write a fabric as a file");
  add_fabric_option(save, options.source).required();
  save.text("--format", options.format, "Our topology file, Graphviz, or SimAI's text")
      .choices({"json", "dot", "simai"});
  save.text("-o,--output", options.output, "Write here instead of to stdout").shown_as("FILE");
  save.json_flag(options.json);
  save.action([&options] { return export_topo(options); });

  add_topo_route_commands(topo);
  add_topo_layer_commands(topo);
}

}  // namespace fabricscope
