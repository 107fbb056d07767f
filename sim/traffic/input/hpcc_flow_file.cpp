#include "sim/traffic/input/hpcc_flow_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/lines.h"

namespace fabricscope {
namespace {

class HpccFlowReader {
 public:
  HpccFlowReader(const Topology& topology, std::span<const NodeId> ranks)
      : topology_(topology),
        ranks_(ranks),
        has_node_ids_(std::ranges::all_of(topology.endpoints(), [&](NodeId id) {
          return topology.node(id).name == fmt::format("node{}", id);
        })) {}

  FlowList::Entry read(const std::vector<std::string_view>& words) {
    if (words.size() != 6)
      throw InputError(
          "a flow is written as: src dst priority_group port bytes start_seconds, such as "
          "0 1 3 100 4096 2.001");
    FlowList::Entry entry;
    entry.flow.src = endpoint(words[0]);
    entry.flow.dst = endpoint(words[1]);
    if (entry.flow.src == entry.flow.dst) throw InputError("a flow needs two different nodes");
    priority_groups_.insert(whole(words[2], "a priority group", 0, 65535));
    whole(words[3], "a port", 0, 65535);
    entry.flow.size_bytes = whole(words[4], "a size in bytes", 1, max_message_bytes);
    const auto start_s = parse_number(words[5]);
    if (!start_s || *start_s < 0 || *start_s > 1e6)
      throw InputError(quote(words[5]) + " is not a start in seconds, from 0 to 1e6");
    entry.start = from_ns(*start_s * 1e9);
    return entry;
  }

  bool has_priorities() const { return priority_groups_.size() > 1; }

 private:
  static std::int64_t whole(std::string_view word, std::string_view what, std::int64_t low,
                            std::int64_t high) {
    const auto value = parse_integer(word);
    if (!value || *value < low || *value > high)
      throw InputError(
          fmt::format("expected {} from {} to {}, found {}", what, low, high, quote(word)));
    return *value;
  }

  NodeId endpoint(std::string_view word) const {
    if (!has_node_ids_) return ranks_[whole(word, "a rank", 0, std::ssize(ranks_) - 1)];
    const auto id = static_cast<NodeId>(whole(word, "a node id", 0, topology_.node_count() - 1));
    if (!topology_.is_endpoint(id))
      throw InputError(fmt::format("node {} is a switch; a flow runs between hosts", id));
    const auto hosts = topology_.endpoints();
    const auto rank = std::ranges::lower_bound(hosts, id) - hosts.begin();
    if (rank >= std::ssize(ranks_))
      throw InputError(fmt::format("node {} is past the {} ranks; use more", id, ranks_.size()));
    return ranks_[rank];
  }

  const Topology& topology_;
  std::span<const NodeId> ranks_;
  bool has_node_ids_;
  std::set<std::int64_t> priority_groups_;
};

}  // namespace

bool is_hpcc_flow_file(const TextFile& file) {
  Lines lines(file, Lines::Comments::cut_at_hash);
  return lines.next() && parse_integer(lines.text()) &&
         (!lines.next() || parse_integer(lines.words().front()));
}

FlowList read_hpcc_flow_file(const TextFile& file, const Topology& topology,
                             std::span<const NodeId> ranks) {
  Lines lines(file, Lines::Comments::cut_at_hash);
  lines.next();
  const std::int64_t stated_count = parse_integer(lines.text()).value_or(-1);
  if (stated_count < 0) lines.fail("the first line must be the number of flows");
  lines.located([&] { check_step_size(stated_count); });
  HpccFlowReader reader(topology, ranks);
  FlowList list;
  while (std::ssize(list.entries) < stated_count && lines.next())
    list.entries.push_back(lines.located([&] { return reader.read(lines.words()); }));
  if (std::ssize(list.entries) < stated_count)
    throw InputError(
        fmt::format("{}: the header says {} flows, but the file lists {}; is it cut off?",
                    file.name, stated_count, list.entries.size()));
  // People choose how many flows run by the header alone. HPCC's own files end in a legend.
  std::uint64_t first_extra_line = 0;
  std::uint64_t extra_count = 0;
  while (lines.next() && parse_integer(lines.words().front()))
    if (extra_count++ == 0) first_extra_line = lines.number();
  if (extra_count > 0)
    log_warning(fmt::format("{}:{}: left out {} past the header's count, as ns-3 does", file.name,
                            first_extra_line, count_of(extra_count, "flow")));
  if (reader.has_priorities())
    log_warning(file.name + ": priority groups are not simulated; all flows share links equally");
  return list;
}

}  // namespace fabricscope
