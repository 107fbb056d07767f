#include "topologies/import/dot_graph.h"

#include <cgraph.h>
#include <fmt/core.h>
#include <utf8cpp/utf8/unchecked.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "topologies/import/dot_limits.h"

namespace fabricscope {
namespace {

struct CloseGraph {
  void operator()(Agraph_t* graph) const noexcept { agclose(graph); }
};
struct FreeText {
  void operator()(char* text) const noexcept { std::free(text); }
};

/// cgraph leaves a doubled backslash doubled, and Graphviz draws it as one. An export also spells
/// out control characters, as `\x1b` or `\u009b`.
std::string dot_unescaped(std::string_view text, bool is_export) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    const std::size_t length = rest.starts_with("\\x") ? 4 : rest.starts_with("\\u00") ? 6 : 0;
    std::uint8_t code = 0;
    if (is_export && length > 0 && length <= rest.size() &&
        std::from_chars(&rest[length - 2], rest.data() + length, code, 16).ptr ==
            rest.data() + length) {
      utf8::unchecked::append(code, std::back_inserter(plain));
      i += length - 1;
      continue;
    }
    plain += text[i];
    if (rest.starts_with("\\\\")) ++i;
  }
  return plain;
}

Attributes dot_attributes(Agraph_t* graph, int kind, void* object, bool is_export) {
  Attributes attributes;
  for (Agsym_t* key = agnxtattr(graph, kind, nullptr); key != nullptr;
       key = agnxtattr(graph, kind, key))
    if (const char* value = agxget(object, key); value != nullptr && *value != '\0')
      attributes[to_lower(key->name)] = dot_unescaped(value, is_export);
  return attributes;
}

std::string take_attribute(Attributes& attributes, const std::string& key) {
  const auto entry = attributes.extract(key);
  return entry ? std::move(entry.mapped()) : std::string();
}

}  // namespace

std::string_view dot_attribute(const Attributes& attributes, std::string_view key) {
  const auto found = attributes.find(key);
  return found == attributes.end() ? std::string_view() : found->second;
}

DotGraph parse_dot(const TextFile& file) {
  const DotOutline outline = check_dot_limits(file);
  // cgraph would keep what follows the graph, and take it for the start of the next file.
  std::string text = file.text.substr(0, outline.end);
  // A strict graph would lose its parallel cables.
  if (outline.strict_at) text.replace(*outline.strict_at, 6, 6, ' ');
  agseterr(AGMAX);
  agreseterrors();
  agreadline(1);
  const std::unique_ptr<Agraph_t, CloseGraph> owner(agmemread(text.c_str()));
  Agraph_t* graph = owner.get();
  if (graph == nullptr || agerrors() >= AGERR) {
    const std::unique_ptr<char, FreeText> message(aglasterr());
    throw InputError(
        fmt::format("{}: invalid DOT: {}", file.name, message ? trim(message.get()) : "no graph"));
  }

  DotGraph dot{.attributes = dot_attributes(graph, AGRAPH, graph, false),
               .is_strict = outline.strict_at.has_value()};
  const bool is_export = dot.is_export();
  dot.attributes = dot_attributes(graph, AGRAPH, graph, is_export);
  std::unordered_map<Agnode_t*, NodeId> ids;
  std::vector<Agedge_t*> edges;
  for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node)) {
    ids.emplace(node, dot.devices.size());
    dot.devices.push_back(
        {dot_unescaped(agnameof(node), is_export), dot_attributes(graph, AGNODE, node, is_export)});
    for (Agedge_t* edge = agfstout(graph, node); edge != nullptr; edge = agnxtout(graph, edge))
      edges.push_back(edge);
  }
  std::ranges::sort(edges, {}, [](Agedge_t* edge) { return std::uint64_t{edge->base.tag.seq}; });
  dot.cables.reserve(edges.size());
  for (Agedge_t* edge : edges) {
    Attributes attributes = dot_attributes(graph, AGEDGE, edge, is_export);
    dot.cables.push_back({ids.at(agtail(edge)), ids.at(aghead(edge)),
                          take_attribute(attributes, "tailport"),
                          take_attribute(attributes, "headport"), std::move(attributes)});
  }
  return dot;
}

}  // namespace fabricscope
