#include "topologies/import/import.h"

#include "model/basics/text.h"
#include "model/io/topology_file.h"
#include "topologies/import/dot.h"
#include "topologies/import/hccl/graph.h"
#include "topologies/import/hccl/server_list.h"
#include "topologies/import/ibnetdiscover.h"
#include "topologies/import/ns3_text.h"

namespace fabricscope {
namespace {

/// The text from its first character that is neither white space nor in a comment.
std::string_view first_content(std::string_view text) {
  while (true) {
    text = trim(text);
    const bool is_line_comment = text.starts_with("//") || text.starts_with('#');
    if (!is_line_comment && !text.starts_with("/*")) return text;
    const std::string_view closer = is_line_comment ? "\n" : "*/";
    const std::size_t end = text.find(closer);
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + closer.size());
  }
}

[[noreturn]] void refuse_hccl_topo(const std::string& file_name) {
  throw InputError(file_name +
                   ": an HCCL topology file was given too, but this is not a rank table 2.0; "
                   "leave --hccl-topo out, or swap the two files");
}

std::variant<Topology, Inventory> import_json(const hccl::Document& document,
                                              const std::optional<std::string>& hccl_topo) {
  const JsonValue& json = document.json;
  if (document.ranks && !hccl_topo) return hccl::inventory_of(*document.ranks);
  if (document.ranks)
    return hccl::cluster_graph(*document.ranks, hccl::read_server(JsonValue::read(*hccl_topo)),
                               json.file_name());
  if (hccl_topo) refuse_hccl_topo(json.file_name());
  if (json.find("peer_list") || json.find("edge_list"))
    return hccl::server_graph(hccl::read_server(json));
  if (hccl::is_server_list(json)) return hccl::read_server_list(json);
  if (json.find("probes") && json.find("topology")) return read_topology(json.at("topology"));
  if (json.find("fabric"))
    json.fail("this is a scenario, not a fabric; give it to 'fabricscope run'");
  if (json.find("format") || json.find("nodes") || json.find("links")) return read_topology(json);
  json.fail(
      "this is not a fabric: it has none of the keys nodes, peer_list, rank_list, server_list and "
      "group_list");
}

}  // namespace

std::variant<Topology, Inventory> import_fabric(TextFile file,
                                                const std::optional<std::string>& hccl_topo) {
  const std::string start = to_lower(first_content(file.text).substr(0, 8));
  if (start.starts_with('{') || (start.starts_with('[') && !is_ibnetdiscover(file.text))) {
    const hccl::Document document = hccl::parse_document(file);
    // A rank table's text may be 1 GB: free it before the graph is built.
    std::string().swap(file.text);
    return import_json(document, hccl_topo);
  }
  if (hccl_topo) refuse_hccl_topo(file.name);
  if (start.starts_with("graph") || start.starts_with("digraph") || start.starts_with("strict"))
    return read_dot(file);
  if (is_ibnetdiscover(file.text)) return read_ibnetdiscover(file);
  if (!start.empty() && start[0] >= '0' && start[0] <= '9') return read_ns3_text(file);
  throw InputError(file.name +
                   ": unknown format; a fabric file is fabricscope or HCCL JSON, Graphviz DOT, "
                   "ibnetdiscover output, or HPCC or SimAI text");
}

}  // namespace fabricscope
