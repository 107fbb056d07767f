#include "analysis/discovery/matching/differences.h"

#include <array>

#include "model/basics/printable.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

std::string difference_name(DifferenceKind kind) {
  constexpr std::array names{"missing", "extra", "swapped", "moved", "duplicate"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string cables_in_words(const std::vector<CableDescription>& cables) {
  const auto end = [](const std::string& node, const std::string& port) {
    return port.empty() ? node : node + " port " + port;
  };
  std::vector<std::string> pieces;
  for (const CableDescription& cable : cables) {
    pieces.push_back(end(cable.a, cable.a_port) + " to " + end(cable.b, cable.b_port));
    if (!cable.label.empty()) pieces.back() += " (" + cable.label + ")";
  }
  return join(pieces, " and ");
}

void write_cables(JsonWriter& json, const std::vector<CableDescription>& cables) {
  json.objects(cables, [&](const CableDescription& cable) {
    json.field("name", cable.name);
    json.field("a", cable.a);
    json.field("b", cable.b);
    json.field_if_set("a_port", cable.a_port);
    json.field_if_set("b_port", cable.b_port);
    json.field_if_set("label", cable.label);
  });
}

}  // namespace

std::string describe(const CablingDifference& difference) {
  const std::string expected = cables_in_words(difference.expected);
  const std::string found = cables_in_words(difference.found);
  std::string text = expected + found;
  if (!expected.empty() && !found.empty()) text = "expected " + expected + "; found " + found;
  if (difference.kind == DifferenceKind::duplicate)
    text = (found.empty() ? "the plan has one port for " : "LLDP shows one port for ") + text;
  return difference_name(difference.kind) + ": " + printable(text) +
         (difference.is_guess ? " (or the same on nodes that are wired alike)" : "");
}

void write_differences(JsonWriter& json, const std::vector<CablingDifference>& differences) {
  json.objects(differences, [&](const CablingDifference& difference) {
    json.field("kind", difference_name(difference.kind));
    json.key("links").array([&] {
      for (const auto& cable : difference.expected.empty() ? difference.found : difference.expected)
        json.value(cable.name);
    });
    json.field("guess", difference.is_guess);
    write_cables(json.key("expected"), difference.expected);
    write_cables(json.key("found"), difference.found);
  });
}

}  // namespace fabricscope
