#include "topologies/load.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "topologies/generators/generate.h"
#include "topologies/import/import.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

bool lacks_endpoints(const Fabric& fabric) { return fabric.topology->endpoints().empty(); }

std::variant<Fabric, Inventory> read_source(const FabricSource& source) {
  if (is_spec(source.fabric)) {
    if (source.hccl_topo)
      throw InputError(
          fmt::format("the HCCL topology file {} goes with a rank table, not with a spec",
                      quote(*source.hccl_topo)));
    return make_fabric(generate(source.fabric));
  }
  if (source.fabric.find_first_of("/.") == std::string::npos && !path_exists(source.fabric))
    throw InputError(fmt::format("{} is neither a file nor a spec; {}", quote(source.fabric),
                                 suggest(source.fabric, spec_kinds())));
  auto imported = import_fabric(read_text_file(source.fabric), source.hccl_topo);
  if (auto* inventory = std::get_if<Inventory>(&imported)) return std::move(*inventory);
  try {
    return make_fabric(std::get<Topology>(std::move(imported)));
  } catch (const InputError& error) {
    throw InputError(source.fabric + ": " + error.what());
  }
}

}  // namespace

bool is_spec(const std::string& fabric) {
  const std::string kind = to_lower(trim(split(fabric, ':').front()));
  const auto kinds = spec_kinds();
  if (std::find(kinds.begin(), kinds.end(), kind) != kinds.end()) return true;
  return kind.find_first_of("/.") == std::string::npos &&
         fabric.find_first_of(":=") != std::string::npos && !path_exists(fabric);
}

std::variant<Fabric, Inventory> load_fabric_or_inventory(const FabricSource& source) {
  auto loaded = read_source(source);
  if (const auto* fabric = std::get_if<Fabric>(&loaded); fabric && lacks_endpoints(*fabric))
    log_warning(source.fabric + ": the fabric has no endpoint, so nothing can run on it");
  return loaded;
}

Fabric load_fabric(const FabricSource& source, EndpointNeed need) {
  auto loaded = need == EndpointNeed::none ? load_fabric_or_inventory(source) : read_source(source);
  if (const auto* inventory = std::get_if<Inventory>(&loaded))
    throw InputError(fmt::format(
        "{}: this {} lists {} but holds no links; {}", source.fabric, inventory->format,
        count_of(inventory->devices.size(), "endpoint"),
        inventory->format.ends_with("2.0")
            ? "give its topology file with --hccl-topo (hccl_topo in a scenario)"
            : "find them with 'fabricscope cluster init' and 'fabricscope discover --cluster'"));
  if (need == EndpointNeed::some && lacks_endpoints(std::get<Fabric>(loaded)))
    throw InputError(source.fabric +
                     ": the fabric has no endpoint; add its hosts, with the kind 'endpoint'");
  return std::get<Fabric>(std::move(loaded));
}

}  // namespace fabricscope
