#include "topologies/import/slurm_topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "model/basics/log.h"
#include "model/basics/name_list.h"
#include "model/basics/text.h"
#include "model/io/lines.h"
#include "topologies/import/fabric_records.h"

namespace fabricscope {
namespace {

constexpr std::array<std::string_view, 4> slurm_tree_keys{"SwitchName", "Nodes", "Switches",
                                                          "LinkSpeed"};
/// Those of the plugins that group nodes and know no switches.
constexpr std::array<std::string_view, 3> slurm_group_keys{"blockname", "blocksizes", "ringname"};

struct SlurmSwitch {
  std::string_view name;
  /// Lists of names, not yet expanded.
  std::string_view nodes;
  std::string_view switches;
  std::uint64_t line = 0;
};

void read_slurm_setting(std::string_view word, const Lines& lines, SlurmSwitch& entry) {
  const std::size_t sign = word.find('=');
  const std::string key = to_lower(word.substr(0, sign));
  if (std::ranges::count(slurm_group_keys, key) > 0)
    lines.fail("blocks and rings group nodes but list no cables; give a file of SwitchName lines");
  if (std::ranges::count(slurm_tree_keys, key, to_lower) == 0)
    lines.fail(fmt::format("unknown key {}; {}", quote(word.substr(0, sign)),
                           suggest(key, slurm_tree_keys)));
  std::string_view value = sign == std::string_view::npos ? "" : word.substr(sign + 1);
  if (value.size() > 1 && value.front() == '"' && value.back() == '"')
    value = value.substr(1, value.size() - 2);
  if (value.empty()) lines.fail(quote(word) + " has no value; write it like Nodes=gpu[1-4]");
  if (key == "linkspeed") return;
  std::string_view& field = key == "nodes"      ? entry.nodes
                            : key == "switches" ? entry.switches
                                                : entry.name;
  if (!field.empty()) lines.fail(quote(word) + " repeats a key; write each switch on one line");
  field = value;
}

std::vector<SlurmSwitch> read_slurm_switches(const TextFile& file) {
  std::vector<SlurmSwitch> switches;
  bool is_continued = false;
  for (Lines lines(file, Lines::Comments::cut_at_hash); lines.next();) {
    if (switches.size() > max_node_count) break;
    if (!is_continued) switches.push_back({.line = lines.number()});
    is_continued = lines.text().ends_with('\\');
    for (const std::string_view word :
         split_words(lines.text().substr(0, lines.text().size() - (is_continued ? 1 : 0))))
      // `scontrol show topology` adds the level.
      if (!word.starts_with("Level=")) read_slurm_setting(word, lines, switches.back());
  }
  return switches;
}

class SlurmReader {
 public:
  explicit SlurmReader(const TextFile& file) : file_(file), records_(file.name) {}

  Topology read() && {
    const std::vector<SlurmSwitch> switches = read_slurm_switches(file_);
    check_size(switches);
    for (const SlurmSwitch& entry : switches) {
      if (entry.name.empty()) fail_at_line(file_, entry.line, "the line has no SwitchName; add it");
      const NodeId id = records_.add_device({.name = std::string(entry.name)},
                                            DeviceRole::switch_node, entry.line);
      if (const auto [first, is_new] = ids_.emplace(entry.name, id); !is_new)
        fail_at_line(file_, entry.line,
                     fmt::format("switch {} is on line {} too; keep one", quote(entry.name),
                                 switches[first->second].line));
    }
    for (NodeId id = 0; id < switches.size(); ++id) {
      const SlurmSwitch& entry = switches[id];
      // For a switch above others, `scontrol show topology` lists all the nodes below.
      const bool is_leaf = entry.switches.empty();
      for (const std::string& name : children(is_leaf ? entry.nodes : entry.switches, entry)) {
        const NodeId child = is_leaf ? host(name, entry) : child_switch(name, entry);
        if (is_leaf == (child < switches.size()))
          fail_at_line(file_, entry.line,
                       quote(name) + " names both a node and a switch; rename the switch");
        records_.add_cable({.a = child, .b = id}, entry.line);
      }
    }
    check_nodes_of_upper_switches(switches);
    log_warning(file_.name +
                ": Slurm gives no rates and no numbers of cables; assumed one cable of 400 Gb/s "
                "to each child");
    return std::move(records_).build();
  }

 private:
  std::vector<std::string> names_in(std::string_view list, const SlurmSwitch& entry) const {
    if (list.empty())
      fail_at_line(file_, entry.line, "the switch has no children; add Nodes= or Switches=");
    try {
      return expand_name_list(list, max_node_count);
    } catch (const InputError& error) {
      fail_at_line(file_, entry.line, error.what());
    }
  }

  /// Slurm keeps them as a set.
  std::vector<std::string> children(std::string_view list, const SlurmSwitch& entry) const {
    std::vector<std::string> names = names_in(list, entry);
    std::unordered_set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
    return names;
  }

  /// A line of 30 bytes may list a million nodes, so they are counted before any link is made.
  void check_size(const std::vector<SlurmSwitch>& switches) const {
    std::uint64_t link_count = 0;
    std::uint64_t restated_count = 0;
    for (const SlurmSwitch& entry : switches) {
      const bool is_leaf = entry.switches.empty();
      link_count += names_in(is_leaf ? entry.nodes : entry.switches, entry).size();
      if (!is_leaf && !entry.nodes.empty()) restated_count += names_in(entry.nodes, entry).size();
      if (std::max(link_count, restated_count) > max_link_count)
        fail_at_line(file_, entry.line,
                     fmt::format("the fabric is beyond the limit of {} links; give a part of it",
                                 max_link_count));
    }
  }

  NodeId host(const std::string& name, const SlurmSwitch& leaf) {
    const auto [entry, is_new] = ids_.try_emplace(name);
    if (is_new)
      entry->second = records_.add_device({.name = name, .domain = std::string(leaf.name)},
                                          DeviceRole::host, leaf.line);
    return entry->second;
  }

  NodeId child_switch(const std::string& name, const SlurmSwitch& parent) const {
    const auto found = ids_.find(name);
    if (found == ids_.end())
      fail_at_line(file_, parent.line, "no SwitchName line describes " + quote(name) + "; add one");
    return found->second;
  }

  void check_nodes_of_upper_switches(const std::vector<SlurmSwitch>& switches) const {
    for (const SlurmSwitch& entry : switches) {
      if (entry.switches.empty() || entry.nodes.empty()) continue;
      for (const std::string& name : names_in(entry.nodes, entry)) {
        if (!ids_.contains(name))
          fail_at_line(file_, entry.line,
                       "a switch has either Nodes or Switches; put " + quote(name) + " on a leaf");
      }
    }
  }

  const TextFile& file_;
  FabricRecords records_;
  std::unordered_map<std::string, NodeId> ids_;
};

}  // namespace

bool is_slurm_topology(const TextFile& file) {
  Lines lines(file, Lines::Comments::cut_at_hash);
  if (!lines.next()) return false;
  const std::string key = to_lower(trim(lines.text().substr(0, lines.text().find('='))));
  return key == "switchname" || std::ranges::count(slurm_group_keys, key) > 0;
}

Topology read_slurm_topology(const TextFile& file) { return SlurmReader(file).read(); }

}  // namespace fabricscope
