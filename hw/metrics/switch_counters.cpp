#include "hw/metrics/switch_counters.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/graph/ports.h"
#include "model/io/counter_file.h"

namespace fabricscope::hw {
namespace {

constexpr std::chrono::seconds query_timeout{3};
/// No port counts more in a second.
constexpr double largest_reading = 1e12;

/// Finds switches by what a scrape target is usually called: a name, with or without its domain, or
/// an address, either with any port.
class SwitchFinder {
 public:
  SwitchFinder(const Topology& topology, const SwitchQueries& settings) : settings_(settings) {
    for (ArcId arc = 0; arc < topology.arc_count(); ++arc) {
      const NodeId id = topology.head(arc);
      if (topology.is_endpoint(id)) continue;
      by_word_[topology.node(id).name] = by_word_[topology.head_address(arc)] = id;
      for (const Address& address : topology.node(id).addresses) by_word_[address] = id;
    }
    by_word_.erase("");
  }

  std::optional<NodeId> find(const std::string& label) const {
    const auto given = settings_.switch_names.find(label);
    const std::string& name = given == settings_.switch_names.end() ? label : given->second;
    const std::string host = name.substr(0, name.rfind(':'));
    for (const std::string& word : {name, host, host.substr(0, host.find('.'))})
      if (const auto found = by_word_.find(word); found != by_word_.end()) return found->second;
    return std::nullopt;
  }

 private:
  const SwitchQueries& settings_;
  std::map<std::string, NodeId> by_word_;
};

bool has_port(const Topology& topology, NodeId node, const std::string& port) {
  return std::ranges::any_of(topology.arcs_from(node), [&](ArcId arc) {
    return std::ranges::count(tail_ports(topology, arc), port) > 0;
  });
}

void set_column(const std::string& column, double value, double seconds, double& rest,
                CounterSample& sample) {
  if (column == "rate_gbps") {
    sample.rate_gbps = value;
    return;
  }
  if (const auto load = std::ranges::find(load_columns, column, &LoadColumn::name);
      load != load_columns.end()) {
    sample.load.*load->member = value;
    return;
  }
  rest += value * seconds;
  const auto count = static_cast<std::uint64_t>(rest);
  rest -= static_cast<double>(count);
  if (column == "received_count")
    sample.received_count = count;
  else
    sample.counters.*(std::ranges::find(counter_columns, column, &CounterColumn::name)->member) =
        count;
}

}  // namespace

SwitchCounters::SwitchCounters(const std::string& url, SwitchQueries settings)
    : client_(url, query_timeout), settings_(std::move(settings)) {}

auto SwitchCounters::ask() const -> Readings {
  Readings readings;
  for (const auto& [column, query] : settings_.queries) {
    const JsonValue answer = JsonValue::parse(
        {"its answer to " + quote(query), client_.get("/api/v1/query", {{"query", query}})});
    for (const JsonValue& series : answer.at("data").at("result").items()) {
      const JsonValue labels = series.at("metric");
      // Prometheus may also give NaN.
      const auto value = parse_number(series.at("value").items().at(1).text());
      if (value && *value >= 0 &&
          *value <= (column.ends_with("_gbps") ? max_port_gbps : largest_reading))
        readings[{labels.text_or(settings_.switch_label), labels.text_or(settings_.port_label)}]
                [column] = *value;
    }
  }
  return readings;
}

void SwitchCounters::take_answer(Instant now) {
  if (answer_.valid() && answer_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    has_answer_ = true;
    readings_.clear();
    failure_.clear();
    try {
      readings_ = answer_.get();
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
  }
  if (answer_.valid() || now < next_query_) return;
  next_query_ = now + settings_.interval;
  answer_ = std::async(std::launch::async, [this] { return ask(); });
}

void SwitchCounters::set_note(std::optional<Note> note) {
  if (note && (!note_ || note_->text != note->text)) log_warning(note->text);
  if (note_ && !note) log_info("switch counters are read again");
  note_ = std::move(note);
}

std::vector<CounterSample> SwitchCounters::read(const Topology& topology, Instant now) {
  take_answer(now);
  const double seconds =
      std::chrono::duration<double>(now - std::exchange(last_read_, now).value_or(now)).count();
  const SwitchFinder finder(topology, settings_);
  std::vector<CounterSample> samples;
  std::set<NodeId> read_switches;
  std::erase_if(rests_, [&](const auto& entry) { return !readings_.contains(entry.first); });
  for (const auto& [key, values] : readings_) {
    const std::optional<NodeId> node = finder.find(key.first);
    if (!node || !has_port(topology, *node, key.second)) continue;
    read_switches.insert(*node);
    samples.push_back({.port = key.second, .switch_name = topology.node(*node).name});
    for (const auto& [column, value] : values)
      set_column(column, value, seconds, rests_[key][column], samples.back());
  }
  port_count_ = samples.size();
  if (!has_answer_) return samples;

  Note note{"no_switch_counters", "there are no switch counters: " + failure_};
  if (failure_.empty()) {
    for (NodeId node = 0; node < topology.node_count(); ++node)
      if (!topology.is_endpoint(node) && !read_switches.contains(node))
        note.nodes.push_back(topology.node(node).name);
    note.text = fmt::format(
        "{} has no counters of {}. The label {} must hold a switch's name or address, and {} a "
        "port as LLDP or the cabling plan names it",
        client_.name(), count_of(note.nodes.size(), "switch", "switches"),
        quote(settings_.switch_label), quote(settings_.port_label));
  }
  set_note(failure_.empty() && note.nodes.empty() ? std::nullopt : std::optional(note));
  return samples;
}

}  // namespace fabricscope::hw
