#include "topologies/import/ibnetdiscover.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "model/basics/text.h"
#include "model/io/lines.h"
#include "topologies/import/ib_subnet.h"

namespace fabricscope {
namespace {

/// The text between the next pair of delimiters; `text` moves past it.
std::optional<std::string_view> take_between(std::string_view& text, char open, char close) {
  const std::size_t first = text.find(open);
  const std::size_t last = first == std::string_view::npos ? first : text.find(close, first + 1);
  if (last == std::string_view::npos) return std::nullopt;
  const std::string_view inside = text.substr(first + 1, last - first - 1);
  text.remove_prefix(last + 1);
  return inside;
}

/// A terminal's log may have prompts and messages before and among the output.
bool has_early_line(const TextFile& file, bool (*is_wanted)(std::string_view)) {
  return std::ranges::any_of(split(std::string_view(file.text).substr(0, 1 << 20), '\n'),
                             [&](std::string_view line) { return is_wanted(trim(line)); });
}

void check_ib_size(const IbSubnet& subnet, const Lines& lines) {
  if (subnet.devices.size() > max_node_count || subnet.ports.size() > 2 * max_link_count)
    lines.fail(fmt::format("the fabric is beyond the limits of {} nodes and {} links",
                           max_node_count, max_link_count));
}

/// Whether a line such as `Switch 36 "S-..."` opens a switch or an adapter. The tab before the
/// number of ports may be lost.
std::optional<bool> opens_switch(std::string_view line) {
  const std::size_t digit = line.substr(0, 64).find_first_of("0123456789");
  if (digit == std::string_view::npos) return std::nullopt;
  const std::string_view count = line.substr(digit, line.find_first_of(" \t\"", digit) - digit);
  if (!parse_integer(count)) return std::nullopt;
  const std::string type = to_lower(trim(line.substr(0, digit)));
  if (type == "switch" || type == "rt") return true;
  if (type == "ca" || type == "hca") return false;
  return std::nullopt;
}

/// A line of `ibnetdiscover -p` starts with a type, a LID, a port and a GUID.
bool is_port_line(std::string_view line) {
  const auto words = split_words(line.substr(0, 128));
  return words.size() >= 4 && (words[0] == "CA" || words[0] == "SW" || words[0] == "RT") &&
         parse_integer(words[1]) && parse_integer(words[2]) && words[3].starts_with("0x");
}

void read_node_line(const Lines& lines, bool is_switch, std::string_view system, IbSubnet& subnet) {
  std::string_view text = lines.text();
  const auto id = take_between(text, '"', '"');
  if (!id || id->empty())
    lines.fail("a node is written as: Switch 36 \"id\"; is the file cut off?");
  if (!subnet.ids.emplace(*id, subnet.devices.size()).second)
    lines.fail("node " + quote(*id) + " is described twice; keep one dump in a file");
  subnet.devices.push_back({std::string(*id), is_switch,
                            trim(take_between(text, '"', '"').value_or("")), system,
                            lines.number()});
}

void read_port_of_node(const Lines& lines, IbSubnet& subnet) {
  std::string_view text = lines.text();
  const auto number = parse_integer(take_between(text, '[', ']').value_or(""));
  const auto peer = take_between(text, '"', '"');
  const auto peer_number = parse_integer(take_between(text, '[', ']').value_or(""));
  if (!number || !peer || !peer_number)
    lines.fail("a port is written as: [1] \"peer\"[2]; is the file cut off?");
  if (subnet.devices.empty()) lines.fail("a port comes before the first Switch or Ca line");
  IbSubnet::Port port{static_cast<NodeId>(subnet.devices.size() - 1),
                      *number,
                      std::string(*peer),
                      *peer_number,
                      std::nullopt,
                      lines.number()};
  take_between(text, '"', '"');
  for (const std::string_view word : split_words(text)) {
    const std::size_t speed = word.find('x') + 1;
    if (const auto rate = ib_rate_gbps(word.substr(0, speed), word.substr(speed)))
      port.rate_gbps = rate;
  }
  subnet.ports.push_back(std::move(port));
}

/// Reads lines such as `CA 4 1 0x... 4x EDR - SW 1 7 0x... ( 'gpu1 HCA-1' - 'leaf1' )`.
class IbPortListReader {
 public:
  explicit IbPortListReader(const TextFile& file) : lines_(file, Lines::Comments::kept) {}

  IbSubnet read() && {
    while (lines_.next()) {
      const std::string_view text = lines_.text();
      if (is_port_line(text))
        read_line();
      else if (text.starts_with("CA ") || text.starts_with("SW ") ||
               text.find("' - '") != std::string_view::npos)
        fail_form();
      check_ib_size(subnet_, lines_);
    }
    join_ports_of_adapters();
    return std::move(subnet_);
  }

 private:
  [[noreturn]] void fail_form() const {
    lines_.fail(
        "a port is written as: CA 4 1 0x... 4x EDR - SW 1 7 0x... ( 'name' - 'name' ); is the "
        "file cut off?");
  }

  void read_line() {
    const std::string_view text = lines_.text();
    const std::size_t first = text.find('\'');
    const std::size_t last = text.rfind('\'');
    if (first == last) fail_form();
    const std::string_view names = text.substr(first + 1, last - first - 1);
    const auto words = split_words(text.substr(0, first));
    const auto dash = std::ranges::find(words, "-");
    // A port with no cable has no second half.
    if (dash == words.end()) return;
    const std::span far(dash + 1, words.end());
    const std::size_t between = names.find("' - '");
    if (dash - words.begin() < 5 || far.size() < 4 || !parse_integer(far[2]) ||
        between == std::string_view::npos)
      fail_form();
    const NodeId near_id = device(words[0], words[3], names.substr(0, between));
    const NodeId far_id = device(far[0], far[3], names.substr(between + 5));
    subnet_.ports.push_back({near_id, parse_integer(words[2]).value_or(0),
                             subnet_.devices[far_id].id, parse_integer(far[2]).value_or(0),
                             ib_rate_gbps(words[4], *(dash - 1)), lines_.number()});
  }

  NodeId device(std::string_view type, std::string_view guid, std::string_view description) {
    if (!guid.starts_with("0x")) fail_form();
    const std::string id =
        fmt::format("{}-{}", type == "CA" ? 'H' : type.front(), to_lower(guid.substr(2)));
    const auto [entry, is_new] = subnet_.ids.try_emplace(id, subnet_.devices.size());
    if (is_new)
      subnet_.devices.push_back({id, type != "CA", trim(description), {}, lines_.number()});
    return entry->second;
  }

  /// Each port of an adapter has a GUID of its own, so only the description tells whose it is.
  void join_ports_of_adapters() {
    std::set<std::pair<std::string_view, std::int64_t>> seen;
    std::set<std::string_view> ambiguous;
    for (const IbSubnet::Port& port : subnet_.ports)
      if (const std::string_view text = subnet_.devices[port.device].description;
          !seen.emplace(text, port.number).second)
        ambiguous.insert(text);
    std::map<std::string_view, NodeId> adapters;
    IbSubnet joined;
    std::vector<NodeId> new_ids;
    for (const IbSubnet::Device& listed : subnet_.devices) {
      NodeId& id = new_ids.emplace_back(joined.devices.size());
      if (!listed.is_switch && ib_host_and_device(listed.description) &&
          !ambiguous.contains(listed.description))
        id = adapters.try_emplace(listed.description, id).first->second;
      if (id < joined.devices.size()) continue;
      joined.ids[listed.id] = id;
      joined.devices.push_back(listed);
    }
    joined.ports = std::move(subnet_.ports);
    for (IbSubnet::Port& port : joined.ports) {
      port.device = new_ids[port.device];
      port.peer_id = joined.devices[new_ids[subnet_.ids.at(port.peer_id)]].id;
    }
    subnet_ = std::move(joined);
  }

  Lines lines_;
  IbSubnet subnet_;
};

}  // namespace

bool is_ibnetdiscover(const TextFile& file) {
  return has_early_line(file, [](std::string_view line) { return opens_switch(line).has_value(); });
}

Topology read_ibnetdiscover(const TextFile& file) {
  constexpr std::string_view system_key = "sysimgguid=0x";
  IbSubnet subnet;
  std::string_view system;
  for (Lines lines(file, Lines::Comments::kept); lines.next(); check_ib_size(subnet, lines)) {
    const std::string_view text = lines.text();
    if (text.starts_with(system_key))
      system = trim(text.substr(0, text.find('#')).substr(system_key.size()));
    else if (const auto is_switch = opens_switch(text))
      read_node_line(lines, *is_switch, std::exchange(system, {}), subnet);
    // A shell's prompt may start with a bracket too.
    else if (text.starts_with('[') && text.substr(0, text.find(']')).find('@') == text.npos)
      read_port_of_node(lines, subnet);
    if (system == "0") system = {};
  }
  return ib_fabric(subnet, file);
}

bool is_ib_port_list(const TextFile& file) { return has_early_line(file, is_port_line); }

Topology read_ib_port_list(const TextFile& file) {
  return ib_fabric(IbPortListReader(file).read(), file);
}

}  // namespace fabricscope
