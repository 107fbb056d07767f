#include "sim/traffic/input/htsim_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/lines.h"

namespace fabricscope {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::array<std::string_view, 4> htsim_headers{"nodes", "connections", "triggers",
                                                        "failures"};
constexpr std::array<std::string_view, 8> htsim_flow_keys{
    "id", "msg", "start", "size", "trigger", "send_done_trigger", "recv_done_trigger", "prio"};

/// Starts that all lie below this are far likelier to be microseconds: 100 ns, or 0.1 s.
constexpr double least_plain_start_ps = 1e5;
/// Ultra Ethernet's htsim holds a start in 32 bits.
constexpr double most_start_us = 0x1p32;
constexpr std::string_view start_unit_remedy =
    "Broadcom's htsim reads picoseconds and Ultra Ethernet's microseconds; say which with "
    "--start-unit ps or us, or with a line '# start-unit us' in the file";

std::vector<std::string_view> words_before_comment(std::string_view line) {
  return split_words(line.substr(0, line.find('#')));
}

std::int64_t htsim_integer(Words words, std::size_t place, std::int64_t high) {
  const auto value = place < words.size() ? parse_integer(words[place]) : std::nullopt;
  if (!value || *value < 0 || *value > high)
    throw InputError(fmt::format("{} must be followed by a whole number from 0 to {}",
                                 quote(words[place - 1]), high));
  return *value;
}

class HtsimReader {
 public:
  HtsimReader(std::span<const NodeId> ranks, std::optional<StartUnit> unit)
      : ranks_(ranks), unit_(unit) {}

  void read_line(std::string_view line) {
    if (line.starts_with('#')) return read_comment(split_words(line.substr(1)));
    const auto words = words_before_comment(line);
    const std::string first = to_lower(words.front());
    if (first.find("->") != std::string::npos) return read_flow(words);
    if (first == "trigger") return read_trigger(words);
    if (first == "failure")
      throw InputError("a failure names a switch of htsim's own tree; use --faults instead");
    if (std::ranges::count(htsim_headers, first) == 0)
      throw InputError(
          fmt::format("cannot read {}; expected a header such as 'Nodes 16', a flow "
                      "such as '0->1 start 0 size 4096', or a trigger",
                      quote(first)));
    const std::int64_t count = htsim_integer(words, 1, UINT32_MAX);
    if (first == "connections") declared_count_ = count;
    if (first == "nodes" && count > std::ssize(ranks_))
      throw InputError(
          fmt::format("the file is for {} nodes, and there are {}; use a larger fabric", count,
                      count_of(ranks_.size(), "rank")));
  }

  FlowList finish(const std::string& file_name) {
    if (declared_count_ && declared_count_ != std::ssize(list_.entries))
      throw InputError(
          fmt::format("the header says {} connections, and there are {}; correct it, "
                      "or check that the file is whole",
                      *declared_count_, list_.entries.size()));
    for (const auto& [id, trigger] : triggers_)
      if (!trigger.is_defined)
        throw InputError(
            fmt::format("trigger {0} is used but not defined; add a line such as "
                        "'trigger id {0} oneshot'",
                        id));
    const double unit_ns = start_unit(file_name) == StartUnit::picoseconds ? 1e-3 : 1e3;
    for (std::size_t index = 0; index < starts_.size(); ++index)
      list_.entries[index].start = from_ns(starts_[index] * unit_ns);
    return std::move(list_);
  }

 private:
  struct KnownTrigger {
    std::uint32_t index = 0;
    bool is_defined = false;
  };

  void read_comment(Words words) {
    if (words.empty() || words.front() != "start-unit") return;
    if (words.size() != 2 || (words[1] != "ps" && words[1] != "us"))
      throw InputError("write '# start-unit ps' or '# start-unit us'");
    const auto unit = words[1] == "ps" ? StartUnit::picoseconds : StartUnit::microseconds;
    if (unit_ && unit_ != unit) throw InputError("another unit was given before; keep one");
    unit_ = unit;
  }

  StartUnit start_unit(const std::string& file_name) const {
    if (unit_) return *unit_;
    // Only Ultra Ethernet's htsim knows messages.
    if (has_messages_) return StartUnit::microseconds;
    const double latest = starts_.empty() ? 0 : std::ranges::max(starts_);
    if (latest > 0 && latest < least_plain_start_ps)
      throw InputError(
          fmt::format("the unit of 'start {}' is in doubt: {}", latest, start_unit_remedy));
    if (latest > 0 && latest < most_start_us)
      log_warning(
          fmt::format("{}: took 'start' for picoseconds. {}", file_name, start_unit_remedy));
    return StartUnit::picoseconds;
  }

  KnownTrigger& trigger(std::int64_t id) {
    const auto [place, is_new] =
        triggers_.try_emplace(id, KnownTrigger{static_cast<std::uint32_t>(triggers_.size())});
    if (is_new) list_.triggers.emplace_back();
    return place->second;
  }

  NodeId endpoint(std::string_view text) const {
    const auto rank = parse_integer(text);
    if (!rank || *rank < 0 || *rank >= std::ssize(ranks_))
      throw InputError(
          fmt::format("{} is not a node; use 0 to {}", quote(text), ranks_.size() - 1));
    return ranks_[*rank];
  }

  void read_flow(Words words) {
    check_step_size(list_.entries.size() + 1);
    FlowList::Entry& entry = list_.entries.emplace_back();
    const std::size_t arrow = words.front().find("->");
    entry.flow = {endpoint(words.front().substr(0, arrow)),
                  endpoint(words.front().substr(arrow + 2))};
    if (entry.flow.src == entry.flow.dst) throw InputError("a flow needs two different nodes");
    entry.flow.tag = static_cast<std::uint32_t>(starts_.size());
    starts_.emplace_back();
    std::optional<std::int64_t> id;
    bool is_message = false;
    for (std::size_t i = 1; i < words.size(); i += 2) {
      const std::string key = to_lower(words[i]);
      if (std::ranges::count(htsim_flow_keys, key) == 0)
        throw InputError(
            fmt::format("unknown word {}; {}", quote(key), suggest(key, htsim_flow_keys)));
      if (key == "prio") throw InputError("all flows share links equally here; remove 'prio'");
      if (key == "start") {
        starts_.back() = read_start(words.subspan(i + 1));
        continue;
      }
      if (key == "msg") {
        has_messages_ = is_message = true;
        // Its number may be left out.
        if (i + 1 == words.size() || !parse_integer(words[i + 1])) --i;
        continue;
      }
      const std::int64_t value = htsim_integer(words, i + 1, max_message_bytes);
      if (key == "id") id = value;
      if (key == "size") entry.flow.size_bytes = value;
      if (key == "trigger") entry.waits_for = trigger(value).index;
      if (key.ends_with("_done_trigger")) entry.fires.push_back(trigger(value).index);
    }
    if (entry.flow.size_bytes == 0)
      throw InputError("the flow has no size and would never end; add 'size' and its bytes");
    if (is_message && id)
      entry.flow.tag =
          connections_.try_emplace({*id, entry.flow.src, entry.flow.dst}, entry.flow.tag)
              .first->second;
  }

  static double read_start(Words rest) {
    const auto start = rest.empty() ? std::nullopt : parse_number(rest.front());
    if (!start || *start < 0 || *start > 1e18)
      throw InputError("'start' must be followed by a number from 0 to 1e18");
    return *start;
  }

  void read_trigger(Words words) {
    const std::string kind = words.size() > 3 ? to_lower(words[3]) : "";
    const bool is_barrier = kind == "barrier" && words.size() == 6 && to_lower(words[4]) == "count";
    const bool is_plain = (kind == "oneshot" || kind == "multishot") && words.size() == 4;
    if (!(is_barrier || is_plain) || to_lower(words[1]) != "id")
      throw InputError("write 'trigger id N' and then 'oneshot', 'multishot' or 'barrier count N'");
    KnownTrigger& known = trigger(htsim_integer(words, 2, max_message_bytes));
    if (known.is_defined) throw InputError("this trigger is defined twice; remove one");
    known.is_defined = true;
    if (kind == "multishot") return;
    const std::int64_t count = is_barrier ? htsim_integer(words, 5, UINT32_MAX) : 1;
    if (count == 0) throw InputError("a barrier's count must be at least 1");
    list_.triggers[known.index].firing_count = static_cast<std::uint32_t>(count);
  }

  std::span<const NodeId> ranks_;
  std::optional<StartUnit> unit_;
  FlowList list_;
  /// By entry, as the file has them.
  std::vector<double> starts_;
  bool has_messages_ = false;
  std::map<std::tuple<std::int64_t, NodeId, NodeId>, std::uint32_t> connections_;
  std::map<std::int64_t, KnownTrigger> triggers_;
  std::optional<std::int64_t> declared_count_;
};

}  // namespace

bool is_htsim_matrix(std::string_view text) {
  for (const std::string_view line : split(text.substr(0, 65536), '\n')) {
    const auto words = words_before_comment(line);
    if (words.empty()) continue;
    return (words.size() == 2 && std::ranges::count(htsim_headers, to_lower(words.front())) > 0) ||
           words.front().find("->") != std::string_view::npos;
  }
  return false;
}

FlowList read_htsim_matrix(const TextFile& file, std::span<const NodeId> ranks,
                           std::optional<StartUnit> unit) {
  HtsimReader reader(ranks, unit);
  for (Lines lines(file, Lines::Comments::kept); lines.next();)
    lines.located([&] { reader.read_line(lines.text()); });
  try {
    return reader.finish(file.name);
  } catch (const InputError& error) {
    throw InputError(file.name + ": " + error.what());
  }
}

}  // namespace fabricscope
