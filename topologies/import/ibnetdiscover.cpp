#include "topologies/import/ibnetdiscover.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// A lane's data rate, after line coding.
constexpr std::array<std::pair<std::string_view, double>, 9> lane_rates_gbps{{{"SDR", 2},
                                                                              {"DDR", 4},
                                                                              {"QDR", 8},
                                                                              {"FDR10", 10},
                                                                              {"FDR", 13.64},
                                                                              {"EDR", 25},
                                                                              {"HDR", 50},
                                                                              {"NDR", 100},
                                                                              {"XDR", 200}}};

/// Reads a word such as 4xHDR.
std::optional<double> ib_rate_gbps(std::string_view word) {
  const std::size_t x = word.find('x');
  const auto lanes = parse_integer(word.substr(0, x));
  if (x == std::string_view::npos || !lanes || *lanes < 1 || *lanes > 12) return std::nullopt;
  for (const auto& [name, rate] : lane_rates_gbps)
    if (word.substr(x + 1) == name) return static_cast<double>(*lanes) * rate;
  return std::nullopt;
}

/// The text between the next pair of delimiters; `text` moves past it.
std::optional<std::string_view> take_between(std::string_view& text, char open, char close) {
  const std::size_t first = text.find(open);
  const std::size_t last = first == std::string_view::npos ? first : text.find(close, first + 1);
  if (last == std::string_view::npos) return std::nullopt;
  const std::string_view inside = text.substr(first + 1, last - first - 1);
  text.remove_prefix(last + 1);
  return inside;
}

/// The kind of node that a line such as `Switch 36 "S-..."` opens.
std::optional<NodeKind> record_kind(std::string_view line) {
  const auto words = split_words(line.substr(0, 64));
  if (words.size() < 2 || !parse_integer(words[1])) return std::nullopt;
  const std::string type = to_lower(words[0]);
  if (type == "switch" || type == "rt") return NodeKind::switch_node;
  if (type == "ca" || type == "hca") return NodeKind::endpoint;
  return std::nullopt;
}

class IbReader {
 public:
  explicit IbReader(const TextFile& file) : file_(file) {}

  Topology read() {
    for (const std::string_view text : split(file_.text, '\n')) {
      ++line_;
      if (trim(text).starts_with('['))
        read_port(trim(text));
      else if (const auto kind = record_kind(text))
        read_node(text, *kind);
    }
    if (listings_.empty())
      throw InputError(fmt::format(
          "{}: the file lists {} and no links; was the port down when ibnetdiscover ran?",
          file_.name, count_of(data_.nodes.size(), "node")));
    for (const auto& [port, listing] : listings_) add_link(port, listing);
    name_nodes();
    for (const auto& [count, what] :
         {std::pair{one_sided_count_, "listed at one end only"},
          {unequal_rate_count_, "with different rates at its two ends; took the lower"},
          {unrated_count_, "with no rate; assumed 400 Gb/s"}})
      if (count > 0)
        log_warning(fmt::format("{}: {} {}", file_.name, count_of(count, "link"), what));
    return Topology(std::move(data_));
  }

 private:
  using Port = std::pair<NodeId, std::int64_t>;
  struct Listing {
    std::string_view peer;
    std::int64_t peer_port = 0;
    std::optional<double> rate_gbps;
    std::uint64_t line = 0;
  };

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_.name, line_, cause));
  }

  void read_node(std::string_view text, NodeKind kind) {
    const auto id = take_between(text, '"', '"');
    if (!id || id->empty()) fail("a node is written as: Switch 36 \"id\"; is the file cut off?");
    if (!ids_.emplace(*id, data_.nodes.size()).second)
      fail("node " + quote(*id) + " is described twice");
    data_.nodes.push_back({.name = std::string(*id), .kind = kind});
    descriptions_.push_back(trim(take_between(text, '"', '"').value_or("")));
  }

  void read_port(std::string_view text) {
    const auto port = parse_integer(take_between(text, '[', ']').value_or(""));
    const auto peer = take_between(text, '"', '"');
    const auto peer_port = parse_integer(take_between(text, '[', ']').value_or(""));
    if (!port || !peer || !peer_port)
      fail("a port is written as: [1] \"peer\"[2]; is the file cut off?");
    if (data_.nodes.empty()) fail("a port comes before the first Switch or Ca line");
    Listing listing{*peer, *peer_port, std::nullopt, line_};
    take_between(text, '"', '"');
    for (const std::string_view word : split_words(text))
      if (const auto rate = ib_rate_gbps(word)) listing.rate_gbps = rate;
    if (!listings_.emplace(Port(data_.nodes.size() - 1, *port), listing).second)
      fail(fmt::format("port {} is listed twice", *port));
  }

  void add_link(const Port& port, const Listing& listing) {
    line_ = listing.line;
    const auto peer = ids_.find(listing.peer);
    if (peer == ids_.end())
      fail("node " + quote(listing.peer) + " is never described; is the file cut off?");
    if (peer->second == port.first)
      return log_warning(fmt::format("{}:{}: left out a loopback cable", file_.name, line_));
    const Port far{peer->second, listing.peer_port};
    std::optional<double> rate_gbps = listing.rate_gbps;
    if (const auto back = listings_.find(far); back == listings_.end()) {
      ++one_sided_count_;
    } else {
      const Listing& other = back->second;
      if (other.peer != data_.nodes[port.first].name || other.peer_port != port.second)
        fail(fmt::format("line {} says that port {} of {} leads elsewhere", other.line, far.second,
                         quote(listing.peer)));
      if (far < port) return;
      if (rate_gbps && other.rate_gbps && rate_gbps != other.rate_gbps) ++unequal_rate_count_;
      if (other.rate_gbps)
        rate_gbps = std::min(rate_gbps.value_or(*other.rate_gbps), *other.rate_gbps);
    }
    Link link{.a = port.first,
              .b = far.first,
              .a_port = std::to_string(port.second),
              .b_port = std::to_string(far.second)};
    link.rate_gbps = rate_gbps.value_or(link.rate_gbps);
    if (!rate_gbps) ++unrated_count_;
    data_.links.push_back(std::move(link));
  }

  /// People know a node by its description, which serves as its name where it is unique.
  void name_nodes() {
    std::map<std::string_view, int> uses;
    for (const std::string_view description : descriptions_) ++uses[description];
    for (NodeId id = 0; id < data_.nodes.size(); ++id) {
      const std::string_view description = descriptions_[id];
      if (description.empty()) continue;
      Node& node = data_.nodes[id];
      node.attributes = {{"ib_id", node.name}, {"description", std::string(description)}};
      if (uses[description] == 1 && !ids_.contains(description)) node.name = description;
    }
  }

  const TextFile& file_;
  std::uint64_t line_ = 0;
  TopologyData data_;
  std::map<std::string_view, NodeId> ids_;
  std::vector<std::string_view> descriptions_;
  std::map<Port, Listing> listings_;
  std::size_t one_sided_count_ = 0;
  std::size_t unequal_rate_count_ = 0;
  std::size_t unrated_count_ = 0;
};

}  // namespace

bool is_ibnetdiscover(std::string_view text) {
  const auto lines = split(text.substr(0, 1 << 20), '\n');
  return std::any_of(lines.begin(), lines.end(),
                     [](std::string_view line) { return record_kind(line).has_value(); });
}

Topology read_ibnetdiscover(const TextFile& file) { return IbReader(file).read(); }

}  // namespace fabricscope
