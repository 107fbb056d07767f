#include "topologies/import/dot_graph.h"

#include <cgraph.h>
#include <fmt/core.h>

#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// cgraph needs about 30 times the text's size in memory.
constexpr std::size_t max_dot_bytes = std::size_t{256} << 20;

struct CloseGraph {
  void operator()(Agraph_t* graph) const noexcept { agclose(graph); }
};
struct FreeText {
  void operator()(char* text) const noexcept { std::free(text); }
};

/// cgraph leaves a doubled backslash doubled, and Graphviz draws it as one.
std::string dot_unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    plain += text[i];
    if (text.substr(i).starts_with("\\\\")) ++i;
  }
  return plain;
}

Attributes dot_attributes(Agraph_t* graph, int kind, void* object) {
  Attributes attributes;
  for (Agsym_t* key = agnxtattr(graph, kind, nullptr); key != nullptr;
       key = agnxtattr(graph, kind, key))
    if (const char* value = agxget(object, key); value != nullptr && *value != '\0')
      attributes[to_lower(key->name)] = dot_unescaped(value);
  return attributes;
}

}  // namespace

DotGraph parse_dot(const TextFile& file) {
  if (file.text.size() > max_dot_bytes)
    throw InputError(
        fmt::format("{}: a DOT file is limited to {}", file.name, format_size(max_dot_bytes)));
  agseterr(AGMAX);
  agreseterrors();
  agreadline(1);
  const std::unique_ptr<Agraph_t, CloseGraph> owner(agmemread(file.text.c_str()));
  Agraph_t* graph = owner.get();
  if (graph == nullptr || agerrors() >= AGERR) {
    const std::unique_ptr<char, FreeText> message(aglasterr());
    throw InputError(
        fmt::format("{}: invalid DOT: {}", file.name, message ? trim(message.get()) : "no graph"));
  }

  DotGraph dot{.attributes = dot_attributes(graph, AGRAPH, graph)};
  std::unordered_map<Agnode_t*, NodeId> ids;
  std::map<std::uint64_t, Agedge_t*> edges;
  for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node)) {
    ids.emplace(node, dot.devices.size());
    dot.devices.push_back({dot_unescaped(agnameof(node)), dot_attributes(graph, AGNODE, node)});
    for (Agedge_t* edge = agfstout(graph, node); edge != nullptr; edge = agnxtout(graph, edge))
      edges.emplace(std::uint64_t{edge->base.tag.seq}, edge);
  }
  for (const auto& [position, edge] : edges)
    dot.cables.push_back(
        {ids.at(agtail(edge)), ids.at(aghead(edge)), dot_attributes(graph, AGEDGE, edge)});
  return dot;
}

}  // namespace fabricscope
