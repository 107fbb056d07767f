#include "topologies/export/dot.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/printable.h"
#include "model/basics/text.h"
#include "model/io/topology_file.h"

namespace fabricscope {
namespace {

/// Control characters are spelt out after a single backslash, and a real one is doubled.
std::string dot_string(std::string_view text) {
  // Graphviz 2.42 cannot scan a string over 16 KB, but joins shorter ones. Spelling out makes a
  // piece up to six times as long.
  constexpr std::size_t longest_piece = 2000;
  std::string quoted = "\"";
  std::size_t piece_start = 0;
  for (const char letter : text) {
    const bool starts_character = (static_cast<unsigned char>(letter) & 0xc0) != 0x80;
    if (starts_character && quoted.size() - piece_start > longest_piece) {
      quoted += "\" + \"";
      piece_start = quoted.size();
    }
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return printable(quoted) + '"';
}

std::string attribute_list(const JsonValue& object,
                           std::initializer_list<std::string_view> left_out) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : object.members())
    if (std::find(left_out.begin(), left_out.end(), key) == left_out.end())
      pairs.push_back(key + "=" + dot_string(value.is_string() ? value.string() : value.dump()));
  return join(pairs, " ");
}

std::string cable_end(const JsonValue& link, const std::string& side) {
  const std::string port = link.text_or(side + "_port");
  return dot_string(link.at(side).string()) + (port.empty() ? "" : ":" + dot_string(port));
}

}  // namespace

std::string dot_text(const Topology& topology) {
  std::string cables;
  const JsonValue file = JsonValue::parse_streaming(
      {"export", topology_json(topology)}, "links", [&](const JsonValue& link) {
        cables += fmt::format("  {} -- {} [{}]\n", cable_end(link, "a"), cable_end(link, "b"),
                              attribute_list(link, {"a", "b", "a_port", "b_port"}));
      });
  std::string text = fmt::format("graph fabric {{\n  graph [{}]\n",
                                 attribute_list(file, {"format", "version", "nodes", "links"}));
  for (const JsonValue& node : file.at("nodes").items())
    text += fmt::format("  {} [{}{}]\n", dot_string(node.at("name").string()),
                        attribute_list(node, {"name"}),
                        node.at("kind").string() == "switch" ? " shape=box" : "");
  return text + cables + "}\n";
}

}  // namespace fabricscope
