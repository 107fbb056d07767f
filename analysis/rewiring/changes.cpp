#include "analysis/rewiring/changes.h"

#include <fmt/core.h>

#include <set>

#include "model/basics/text.h"
#include "model/graph/unseen.h"

namespace fabricscope {
namespace {

/// An endpoint's links that the other topology lacks.
struct OwnLinks {
  std::vector<std::string> names;
  std::vector<std::string> neighbours;
};

OwnLinks links_only_in(const Topology& one, const Topology& other, const std::string& endpoint) {
  OwnLinks own;
  if (const auto node = one.find_node(endpoint))
    for (const ArcId arc : one.arcs_from(*node))
      if (const std::string& name = one.link(link_of(arc)).name; !other.find_link(name)) {
        own.names.push_back(name);
        own.neighbours.push_back(one.node(one.head(arc)).name);
      }
  return own;
}

std::optional<WiringChange> change_of_endpoint(const Topology& before, const Topology& after,
                                               const std::string& name) {
  OwnLinks lost = links_only_in(before, after, name);
  const OwnLinks gained = links_only_in(after, before, name);
  const auto earlier = before.find_node(name);
  const auto later = after.find_node(name);
  if (!later) return {{"removed", name, lost.names, name + " has left the cluster"}};
  if (!earlier)
    return {{"added", name, gained.names,
             fmt::format(
                 "{} has joined, {}", name,
                 gained.names.empty() ? "with no link yet" : "on " + some_of(gained.neighbours))}};
  if (!lost.names.empty() && !gained.names.empty()) {
    lost.names.insert(lost.names.end(), gained.names.begin(), gained.names.end());
    return {{"moved", name, lost.names,
             fmt::format("{} has moved from {} to {}", name, some_of(lost.neighbours),
                         some_of(gained.neighbours))}};
  }
  if (before.node(*earlier).addresses == after.node(*later).addresses) return std::nullopt;
  return {{"readdressed", name, {}, name + " is now at " + some_of(after.node(*later).addresses)}};
}

}  // namespace

std::vector<WiringChange> wiring_changes(const Topology& before, const Topology& after) {
  std::set<std::string> endpoints;
  for (const Topology* topology : {&before, &after})
    for (const NodeId node : topology->endpoints()) endpoints.insert(topology->node(node).name);
  std::vector<WiringChange> changes;
  std::set<std::string> told;
  for (const std::string& name : endpoints)
    if (auto change = change_of_endpoint(before, after, name)) {
      told.insert(change->links.begin(), change->links.end());
      changes.push_back(std::move(*change));
    }
  const auto tell = [&](const char* kind, const Link& link, const char* deed) {
    if (!told.contains(link.name)) changes.push_back({kind, "", {link.name}, link.name + deed});
  };
  for (const Link& link : before.data().links)
    if (!after.find_link(link.name)) tell("removed", link, " is gone");
  for (const Link& link : after.data().links) {
    const auto earlier = before.find_link(link.name);
    if (!earlier) {
      tell("added", link, is_unseen(link) ? " is in the cabling plan, and not up" : " is new");
    } else if (const Link& old = before.link(*earlier); is_unseen(old) && !is_unseen(link)) {
      tell("added", link, " has come up, as the cabling plan has it");
    } else if (old.a_address != link.a_address || old.b_address != link.b_address) {
      tell("readdressed", link, " answers from another address");
    }
  }
  return changes;
}

void write_change_members(JsonWriter& json, const WiringChange& change) {
  json.field("kind", change.kind);
  json.field_if_set("node", change.node);
  json.field("links", change.links);
  json.field("summary", change.summary);
  json.field("round", change.round);
  json.field("time_ns", change.time);
}

WiringChange read_change(const JsonValue& json) {
  WiringChange change{.kind = json.text_or("kind"),
                      .node = json.text_or("node"),
                      .summary = json.text_or("summary"),
                      .round = json.at("round").count(),
                      .time = from_epoch_ns(json.at("time_ns").integer(0, INT64_MAX))};
  for (const JsonValue& link : json.at("links").items()) change.links.push_back(link.string());
  return change;
}

}  // namespace fabricscope
