#include "topologies/import/ns3_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

struct Ns3Unit {
  std::string_view name;
  double factor;
};
constexpr std::array<Ns3Unit, 8> gbps_per_unit{{{"Tbps", 1e3},
                                                {"Gbps", 1},
                                                {"Gb/s", 1},
                                                {"Mbps", 1e-3},
                                                {"Mb/s", 1e-3},
                                                {"Kbps", 1e-6},
                                                {"kbps", 1e-6},
                                                {"bps", 1e-9}}};
constexpr std::array<Ns3Unit, 5> ns_per_unit{
    {{"ps", 1e-3}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}};

std::optional<double> parse_with_unit(std::string_view word, std::span<const Ns3Unit> units) {
  for (const Ns3Unit& unit : units) {
    if (!word.ends_with(unit.name)) continue;
    if (const auto amount = parse_number(word.substr(0, word.size() - unit.name.size())))
      return *amount * unit.factor;
  }
  return std::nullopt;
}

class Ns3Reader {
 public:
  explicit Ns3Reader(const TextFile& file) : file_(file), rest_(file.text) {}

  Topology read() {
    read_header();
    read_switches();
    std::uint64_t first_extra_line = 0;
    std::size_t listed_count = 0;
    // HPCC's own files end in a legend, which starts with a word.
    while (next_line() && (listed_count < stated_link_count_ || parse_integer(words_[0]))) {
      if (++listed_count <= stated_link_count_)
        read_link();
      else if (first_extra_line == 0)
        first_extra_line = line_;
    }
    if (listed_count != stated_link_count_)
      throw InputError(fmt::format(
          "{}: the header says {} links, but the file lists {}; {}", file_.name, stated_link_count_,
          listed_count,
          first_extra_line == 0
              ? "is it cut off?"
              : fmt::format(
                    "correct the header, or delete the links from line {} on, which ns-3 ignores",
                    first_extra_line)));
    if (has_error_rates_)
      log_warning(file_.name +
                  ": error rates are kept as attributes but not simulated; use link_loss faults");
    return Topology(std::move(data_));
  }

 private:
  bool next_line() {
    words_.clear();
    while (words_.empty() && !rest_.empty()) {
      const std::string_view text = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
      words_ = split_words(text.substr(0, text.find('#')));
      ++line_;
    }
    return !words_.empty();
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_.name, line_, cause));
  }

  std::uint32_t integer(std::size_t word, std::string_view what, std::uint64_t low,
                        std::uint64_t high) const {
    const auto value = parse_integer(words_[word]);
    if (!value || *value < static_cast<std::int64_t>(low) ||
        *value > static_cast<std::int64_t>(high))
      fail(
          fmt::format("expected {} from {} to {}, found {}", what, low, high, quote(words_[word])));
    return static_cast<std::uint32_t>(*value);
  }

  void read_header() {
    next_line();
    if (words_.size() != 3 && words_.size() != 6)
      fail(
          fmt::format("the header has {}; HPCC has 3 (nodes, switches, links) and SimAI 6 "
                      "(nodes, GPUs per server, NVSwitches, switches, links, GPU type)",
                      count_of(words_.size(), "field")));
    const bool is_simai = words_.size() == 6;
    const std::uint32_t node_count = integer(0, "a node count", 1, max_node_count);
    if (is_simai) {
      gpus_per_server_ = integer(1, "GPUs per server", 1, max_node_count);
      nvswitch_count_ = integer(2, "an NVSwitch count", 0, node_count);
    }
    switch_count_ = nvswitch_count_ +
                    integer(is_simai ? 3 : 1, "a switch count", 0, node_count - nvswitch_count_);
    stated_link_count_ = integer(is_simai ? 4 : 2, "a link count", 0, max_link_count);
    data_.nodes.resize(node_count);
    is_nvswitch_.resize(node_count);
    if (is_simai) data_.family.parameters["gpu_type"] = words_[5];
  }

  NodeId node_id(std::size_t word) const {
    return integer(word, "a node id", 0, data_.nodes.size() - 1);
  }

  void read_switches() {
    for (std::uint32_t listed = 0; listed < switch_count_;) {
      if (!next_line()) fail("the file ends before its switch ids; is it cut off?");
      if (listed + words_.size() > switch_count_ ||
          !parse_integer(words_[std::min<std::size_t>(2, words_.size() - 1)]))
        fail(fmt::format("the header announces {} switch ids, but another number is listed",
                         switch_count_));
      for (std::size_t word = 0; word < words_.size(); ++word, ++listed) {
        const NodeId id = node_id(word);
        if (!data_.nodes[id].name.empty()) fail(fmt::format("switch {} is listed twice", id));
        is_nvswitch_[id] = listed < nvswitch_count_;
        data_.nodes[id] = {
            .name = fmt::format("{}{}", is_nvswitch_[id] ? "nvswitch" : "switch", id),
            .kind = NodeKind::switch_node};
      }
    }
    for (NodeId id = 0; id < data_.nodes.size(); ++id) {
      Node& node = data_.nodes[id];
      if (!node.name.empty()) continue;
      node.name = fmt::format("node{}", id);
      if (gpus_per_server_ > 0) node.server = fmt::format("server{}", id / gpus_per_server_);
    }
  }

  void read_link() {
    if (words_.size() != 5)
      fail("a link is written as: node node rate delay error_rate, such as 0 8 100Gbps 1000ns 0");
    Link link{.a = node_id(0), .b = node_id(1)};
    if (link.a == link.b) fail("the link joins a node to itself");
    const auto rate_gbps = parse_with_unit(words_[2], gbps_per_unit);
    if (!rate_gbps || *rate_gbps < 1e-6 || *rate_gbps > 1e9)
      fail(quote(words_[2]) + " is not a rate such as 100Gbps");
    const auto delay_ns = parse_with_unit(words_[3], ns_per_unit);
    if (!delay_ns || *delay_ns < 0 || *delay_ns > 1e9)
      fail(quote(words_[3]) + " is not a delay of up to 1 s, such as 1000ns or 0.001ms");
    const auto error_rate = parse_number(words_[4]);
    if (!error_rate || *error_rate < 0 || *error_rate > 1)
      fail(quote(words_[4]) + " is not an error rate from 0 to 1");
    link.rate_gbps = *rate_gbps;
    link.latency = from_ns(*delay_ns);
    if (*error_rate > 0) link.attributes["error_rate"] = words_[4];
    has_error_rates_ |= *error_rate > 0;
    if (is_nvswitch_[link.a] || is_nvswitch_[link.b]) {
      link.role = "scale-up";
      link.plane = 1;
    }
    data_.links.push_back(std::move(link));
  }

  const TextFile& file_;
  std::string_view rest_;
  std::uint64_t line_ = 0;
  std::vector<std::string_view> words_;
  std::uint32_t gpus_per_server_ = 0;
  std::uint32_t nvswitch_count_ = 0;
  std::uint32_t switch_count_ = 0;
  std::uint32_t stated_link_count_ = 0;
  bool has_error_rates_ = false;
  std::vector<bool> is_nvswitch_;
  TopologyData data_;
};

}  // namespace

Topology read_ns3_text(const TextFile& file) { return Ns3Reader(file).read(); }

}  // namespace fabricscope
