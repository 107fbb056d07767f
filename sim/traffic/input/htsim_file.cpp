#include "sim/traffic/input/htsim_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::array<std::string_view, 4> htsim_headers{"nodes", "connections", "triggers",
                                                        "failures"};
constexpr std::array<std::string_view, 7> htsim_flow_keys{
    "id", "start", "size", "trigger", "send_done_trigger", "recv_done_trigger", "prio"};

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
  explicit HtsimReader(std::span<const NodeId> ranks) : ranks_(ranks) {}

  void read_line(Words words) {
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

  FlowList finish() {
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
    return std::move(list_);
  }

 private:
  struct KnownTrigger {
    std::uint32_t index = 0;
    bool is_defined = false;
  };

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
    FlowList::Entry& entry = list_.entries.emplace_back();
    const std::size_t arrow = words.front().find("->");
    entry.flow = {endpoint(words.front().substr(0, arrow)),
                  endpoint(words.front().substr(arrow + 2))};
    if (entry.flow.src == entry.flow.dst) throw InputError("a flow needs two different nodes");
    for (std::size_t i = 1; i < words.size(); i += 2) {
      const std::string key = to_lower(words[i]);
      if (std::ranges::count(htsim_flow_keys, key) == 0)
        throw InputError(
            fmt::format("unknown word {}; {}", quote(key), suggest(key, htsim_flow_keys)));
      if (key == "prio") throw InputError("all flows share links equally here; remove 'prio'");
      if (key == "start") {
        entry.start = read_start(words.subspan(i + 1));
        continue;
      }
      const std::int64_t value = htsim_integer(words, i + 1, max_message_bytes);
      if (key == "size") entry.flow.size_bytes = value;
      if (key == "trigger") entry.waits_for = trigger(value).index;
      if (key.ends_with("_done_trigger")) entry.fires.push_back(trigger(value).index);
    }
    if (entry.flow.size_bytes == 0)
      throw InputError("the flow has no size and would never end; add 'size' and its bytes");
  }

  static Duration read_start(Words rest) {
    const auto start_ps = rest.empty() ? std::nullopt : parse_number(rest.front());
    if (!start_ps || *start_ps < 0 || *start_ps > 1e18)
      throw InputError("'start' must be followed by picoseconds, from 0 to 1e18");
    return from_ns(*start_ps / 1e3);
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
  FlowList list_;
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

FlowList read_htsim_matrix(const TextFile& file, std::span<const NodeId> ranks) {
  HtsimReader reader(ranks);
  std::size_t line_number = 0;
  try {
    for (const std::string_view line : split(file.text, '\n')) {
      ++line_number;
      if (const auto words = words_before_comment(line); !words.empty()) reader.read_line(words);
    }
    line_number = 0;
    return reader.finish();
  } catch (const InputError& error) {
    const std::string line = line_number > 0 ? fmt::format(":{}", line_number) : "";
    throw InputError(fmt::format("{}{}: {}", file.name, line, error.what()));
  }
}

}  // namespace fabricscope
