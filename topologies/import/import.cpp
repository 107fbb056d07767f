#include "topologies/import/import.h"

#include <algorithm>
#include <array>

#include "model/basics/text.h"
#include "model/io/topology_file.h"
#include "topologies/import/dot.h"
#include "topologies/import/dot_tokens.h"
#include "topologies/import/hccl/graph.h"
#include "topologies/import/hccl/server_list.h"
#include "topologies/import/ibnetdiscover.h"
#include "topologies/import/ns3_text.h"
#include "topologies/import/slurm_topology.h"

namespace fabricscope {
namespace {

using Imported = std::variant<Topology, Inventory>;

struct TextFormat {
  std::string_view name;
  bool (*recognises)(const TextFile&);
  Topology (*read)(const TextFile&);
};

/// Every format but JSON. The first that recognises a file reads it.
constexpr std::array<TextFormat, 5> text_formats{
    {{"Graphviz DOT", is_dot, read_dot},
     {"Slurm's topology.conf", is_slurm_topology, read_slurm_topology},
     {"the output of ibnetdiscover -p", is_ib_port_list, read_ib_port_list},
     {"the output of ibnetdiscover", is_ibnetdiscover, read_ibnetdiscover},
     {"the text of HPCC, ns3-datacenter or SimAI", is_ns3_text, read_ns3_text}}};

/// The keys that tell JSON files apart. What stands before the first of them is small.
constexpr std::array<std::string_view, 10> telling_keys{
    "nodes",     "links",     "topology",  "probes",      "fabric",
    "rank_list", "peer_list", "edge_list", "server_list", "group_list"};

bool is_json(const TextFile& file) {
  // DOT has JSON's comments and brackets.
  const DotTokens tokens(file.text);
  return tokens.is('{') || (tokens.is('[') && !is_ibnetdiscover(file) && !is_ib_port_list(file));
}

[[noreturn]] void refuse_hccl_topo(const std::string& file_name) {
  throw InputError(file_name +
                   ": an HCCL topology file was given too, but this is not a rank table 2.0; "
                   "leave --hccl-topo out, or swap the two files");
}

Imported import_hccl(const hccl::Document& document, const std::optional<std::string>& hccl_topo) {
  const JsonValue& json = document.json;
  if (document.ranks && !hccl_topo) return hccl::inventory_of(*document.ranks);
  if (document.ranks)
    return hccl::cluster_graph(*document.ranks, hccl::read_server(JsonValue::read(*hccl_topo)),
                               json.file_name());
  if (hccl_topo) refuse_hccl_topo(json.file_name());
  if (json.find("peer_list") || json.find("edge_list"))
    return hccl::server_graph(hccl::read_server(json));
  if (hccl::is_server_list(json)) return hccl::read_server_list(json);
  if (json.find("fabric"))
    json.fail("this is a scenario, not a fabric; give it to 'fabricscope run'");
  if (json.find("format")) return read_topology(json);
  json.fail(
      "this is not a fabric: it has none of the keys nodes, peer_list, rank_list, server_list and "
      "group_list");
}

Imported import_json(TextFile file, const std::optional<std::string>& hccl_topo) {
  if (!hccl_topo) {
    const JsonValue head = JsonValue::parse_head(file, telling_keys);
    if (head.find("nodes") || head.find("links")) return read_topology_file(file);
    if (head.find("topology") || head.find("probes")) return read_topology_of_plan(file);
  }
  const hccl::Document document = hccl::parse_document(file);
  // A rank table's text may be 1 GB: free it before the graph is built.
  std::string().swap(file.text);
  return import_hccl(document, hccl_topo);
}

}  // namespace

Imported import_fabric(TextFile file, const std::optional<std::string>& hccl_topo) {
  if (is_json(file)) return import_json(std::move(file), hccl_topo);
  if (hccl_topo) refuse_hccl_topo(file.name);
  std::string names = "fabricscope or HCCL JSON";
  for (const TextFormat& format : text_formats) {
    if (format.recognises(file)) return format.read(file);
    names.append(&format == &text_formats.back() ? ", or " : ", ").append(format.name);
  }
  throw InputError(file.name + ": unknown format; a fabric file is " + names);
}

}  // namespace fabricscope
