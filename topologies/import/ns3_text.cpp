#include "topologies/import/ns3_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/lines.h"
#include "topologies/import/fabric_records.h"

namespace fabricscope {
namespace {

struct Ns3Unit {
  std::string_view name;
  double factor;
};
constexpr std::array<Ns3Unit, 11> gbps_per_unit{{{"Tbps", 1e3},
                                                 {"Gbps", 1},
                                                 {"Gb/s", 1},
                                                 {"Mbps", 1e-3},
                                                 {"Mb/s", 1e-3},
                                                 {"Kbps", 1e-6},
                                                 {"kbps", 1e-6},
                                                 {"Kb/s", 1e-6},
                                                 {"kb/s", 1e-6},
                                                 {"bps", 1e-9},
                                                 {"b/s", 1e-9}}};
/// ns-3 takes a bare number for bits a second. One below this was hardly meant so.
constexpr double least_bare_rate_bps = 1e6;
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
  explicit Ns3Reader(const TextFile& file)
      : file_(file), lines_(file, Lines::Comments::cut_at_hash) {}

  Topology read() {
    read_header();
    FabricRecords records = read_devices();
    std::uint64_t first_extra_line = 0;
    std::size_t listed_count = 0;
    // HPCC's own files end in a legend, which starts with a word.
    while (next_line() && (listed_count < stated_link_count_ || parse_integer(words_[0]))) {
      if (++listed_count <= stated_link_count_)
        records.add_cable(read_link(), lines_.number());
      else if (first_extra_line == 0)
        first_extra_line = lines_.number();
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
    return std::move(records).build();
  }

 private:
  enum class Kind : std::uint8_t { host, plain_switch, nvswitch };

  bool next_line() {
    lines_.next();
    words_ = lines_.words();
    return !words_.empty();
  }

  [[noreturn]] void fail(const std::string& cause) const { lines_.fail(cause); }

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
    if (words_.size() != 3 && words_.size() != 4 && words_.size() != 6)
      fail(fmt::format(
          "the header has {}; HPCC has 3 (nodes, switches, links), ns3-datacenter 4 (nodes, "
          "switches, ToRs, links) and SimAI 6 (nodes, GPUs per server, NVSwitches, switches, "
          "links, GPU type){}",
          count_of(words_.size(), "field"),
          words_.size() == 1 ? "; a file of flows goes to --flows" : ""));
    // Some of ns3-datacenter's headers end in two rates, which the links repeat.
    const bool is_simai =
        words_.size() == 6 &&
        (!parse_number(words_[5]) || parse_number(words_[4]).value_or(0) <= max_link_count);
    const std::uint32_t node_count = integer(0, "a node count", 1, max_node_count);
    if (is_simai) {
      gpus_per_server_ = integer(1, "GPUs per server", 1, max_node_count);
      nvswitch_count_ = integer(2, "an NVSwitch count", 0, node_count);
    }
    switch_count_ = nvswitch_count_ +
                    integer(is_simai ? 3 : 1, "a switch count", 0, node_count - nvswitch_count_);
    const std::size_t link_field = is_simai ? 4 : std::min<std::size_t>(words_.size() - 1, 3);
    stated_link_count_ = integer(link_field, "a link count", 0, max_link_count);
    kinds_.resize(node_count, Kind::host);
    if (is_simai) family_.parameters["gpu_type"] = words_[5];
  }

  NodeId node_id(std::size_t word) const {
    return integer(word, "a node id", 0, kinds_.size() - 1);
  }

  FabricRecords read_devices() {
    for (std::uint32_t listed = 0; listed < switch_count_;) {
      if (!next_line()) fail("the file ends before its switch ids; is it cut off?");
      const bool is_link =
          words_.size() == 5 && !(parse_integer(words_[2]) && parse_integer(words_[3]));
      if (listed + words_.size() > switch_count_ || is_link)
        fail(fmt::format("the header announces {} switch ids, but another number is listed",
                         switch_count_));
      for (std::size_t word = 0; word < words_.size(); ++word, ++listed) {
        const NodeId id = node_id(word);
        if (kinds_[id] != Kind::host) fail(fmt::format("switch {} is listed twice", id));
        kinds_[id] = listed < nvswitch_count_ ? Kind::nvswitch : Kind::plain_switch;
      }
    }
    constexpr std::array<std::string_view, 3> prefixes{"node", "switch", "nvswitch"};
    FabricRecords records(file_.name, {.family = family_});
    for (NodeId id = 0; id < kinds_.size(); ++id) {
      const bool is_host = kinds_[id] == Kind::host;
      Node node{.name = fmt::format("{}{}", prefixes.at(static_cast<std::size_t>(kinds_[id])), id)};
      if (is_host && gpus_per_server_ > 0) {
        node.server = fmt::format("server{}", id / gpus_per_server_);
        node.device = std::to_string(id % gpus_per_server_);
      }
      // A node of ns-3 is one rank, however many links it has.
      records.add_device(std::move(node), is_host ? DeviceRole::adapter : DeviceRole::switch_node);
    }
    return records;
  }

  double read_rate_gbps(std::string_view word) const {
    const auto bare_bps = parse_number(word);
    if (bare_bps && *bare_bps < least_bare_rate_bps)
      fail(fmt::format("ns-3 reads {} as bits a second; add its unit, as in 100Gbps", quote(word)));
    const auto rate_gbps = bare_bps ? *bare_bps / 1e9 : parse_with_unit(word, gbps_per_unit);
    if (!rate_gbps || *rate_gbps < 1e-6 || *rate_gbps > 1e9)
      fail(quote(word) + " is not a rate such as 100Gbps");
    return *rate_gbps;
  }

  Link read_link() {
    if (words_.size() != 5)
      fail("a link is written as: node node rate delay error_rate, such as 0 8 100Gbps 1000ns 0");
    Link link{.a = node_id(0), .b = node_id(1)};
    link.rate_gbps = read_rate_gbps(words_[2]);
    const auto delay_ns = parse_with_unit(words_[3], ns_per_unit);
    if (!delay_ns || *delay_ns < 0 || *delay_ns > 1e9)
      fail(quote(words_[3]) + " is not a delay of up to 1 s, such as 1000ns or 0.001ms");
    const auto error_rate = parse_number(words_[4]);
    if (!error_rate || *error_rate < 0 || *error_rate > 1)
      fail(quote(words_[4]) + " is not an error rate from 0 to 1");
    link.latency = from_ns(*delay_ns);
    if (*error_rate > 0) link.attributes["error_rate"] = words_[4];
    has_error_rates_ |= *error_rate > 0;
    if (kinds_[link.a] == Kind::nvswitch || kinds_[link.b] == Kind::nvswitch) {
      link.role = "scale-up";
      link.plane = 1;
    }
    return link;
  }

  const TextFile& file_;
  Lines lines_;
  std::vector<std::string_view> words_;
  std::uint32_t gpus_per_server_ = 0;
  std::uint32_t nvswitch_count_ = 0;
  std::uint32_t switch_count_ = 0;
  std::uint32_t stated_link_count_ = 0;
  bool has_error_rates_ = false;
  std::vector<Kind> kinds_;
  Family family_;
};

}  // namespace

bool is_ns3_text(const TextFile& file) {
  Lines lines(file, Lines::Comments::cut_at_hash);
  return lines.next() && lines.text().front() >= '0' && lines.text().front() <= '9';
}

Topology read_ns3_text(const TextFile& file) { return Ns3Reader(file).read(); }

}  // namespace fabricscope
