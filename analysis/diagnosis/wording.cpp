#include "analysis/diagnosis/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "analysis/diagnosis/stakes.h"
#include "model/basics/printable.h"
#include "model/basics/text.h"
#include "model/graph/link_roles.h"

namespace fabricscope {
namespace {

/// A longer group is cut short in words; the diagnosis file has all of it.
constexpr std::size_t named_link_limit = 8;

std::string delay_words(double ns) { return format_duration(from_ns(std::clamp(ns, 0.0, 1e15))); }

/// A live clock gives a date. A simulated one says no more than the round does.
std::string round_words(std::uint32_t round, Instant time) {
  constexpr std::chrono::hours longest_simulation(24 * 365);
  if (time.time_since_epoch() < longest_simulation) return fmt::format("round {}", round);
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%F %T UTC", &parts);
  return fmt::format("round {} ({})", round, date.data());
}

std::string place_words(const Finding& finding) {
  const std::vector<std::string>& others = finding.other_nodes;
  if (!others.empty() && finding.kind == FindingKind::agent_down)
    return fmt::format("the host of {}, {}", finding.node, some_of(others));
  if (!others.empty())
    return fmt::format("{}, or one of {} that the probes cannot tell from it ({})", finding.node,
                       others.size(), some_of(others));
  if (!finding.node.empty()) return finding.node;
  if (finding.links.size() == 1) return finding.links.front();
  return fmt::format("one of {} links that the probes cannot tell apart ({})", finding.links.size(),
                     some_of(finding.links));
}

std::string direction_words(const Finding& finding) {
  if (finding.direction_from.empty() || finding.cables.empty()) return {};
  const Cable& cable = finding.cables.front();
  const CableEnd& to = cable.a.node == finding.direction_from ? cable.b : cable.a;
  return fmt::format(", from {} to {}", finding.direction_from, to.node);
}

std::string size_words(const Finding& finding) {
  if (finding.extra_delay_ns)
    return ": " + delay_words(*finding.extra_delay_ns) +
           (finding.kind == FindingKind::slow_link ? "" : " extra delay");
  if (!finding.loss_rate || finding.kind == FindingKind::down || finding.kind == FindingKind::flap)
    return {};
  return ": " + format_percent(*finding.loss_rate) + " of packets lost";
}

std::string end_words(const CableEnd& end) {
  return end.node + (end.port.empty() ? "" : " port " + end.port) +
         (end.location.empty() ? "" : " (" + end.location + ")");
}

std::string labelled_line(std::string_view label, std::string_view text) {
  return fmt::format("  {:<10}  {}\n", label, printable(text));
}

std::string cable_lines(const Cable& cable) {
  std::string text =
      labelled_line(is_built_in(cable.role) ? "built in" : "cable",
                    fmt::format("{} to {}{}", end_words(cable.a), end_words(cable.b),
                                cable.label.empty() ? "" : ", labelled " + cable.label));
  if (!cable.shares_ports_with.empty())
    text += labelled_line("same ports", join(cable.shares_ports_with, ", "));
  return text;
}

std::string note_lines(const Note& note) {
  const std::vector<std::string>& names = note.links.empty() ? note.nodes : note.links;
  return "  " + printable(note.text) + "\n" +
         (names.empty() ? "" : "    " + printable(some_of(names)) + "\n");
}

std::string labelled_lines(std::string_view label, const std::vector<std::string>& sentences) {
  std::string text;
  for (const std::string& sentence : sentences)
    text += labelled_line(text.empty() ? label : "", sentence);
  return text;
}

}  // namespace

std::string headline(const Finding& finding) {
  static constexpr std::array<std::string_view, finding_kind_names.size()> openings = {
      "Packet loss on", "Link down at",  "Flapping on",   "Extra delay on",
      "Congestion on",  "PFC pauses on", "Faulty switch", "Drops inside endpoint",
      "Slow host",      "Agent down on"};
  return fmt::format("{} {}{}{}", openings.at(static_cast<std::size_t>(finding.kind)),
                     place_words(finding), size_words(finding), direction_words(finding));
}

std::string advice(const Finding& finding) {
  static constexpr std::array<std::string_view, 3> steps_without_cable = {
      "Read both ports' error counters, then reseat the modules or replace the board.",
      "Check that both ports are enabled, then reseat the modules or replace the board.",
      "Take the board out of service, then reseat its modules or replace it."};
  static constexpr std::array<std::string_view, finding_kind_names.size()> steps = {
      "Read both ports' error counters, then clean or replace the cable and its transceivers.",
      "Check that both ports are enabled, then reseat or replace the cable.",
      "Take the link out of service, then reseat or replace the cable and its transceivers.",
      "Compare both ports' speed, lane count and FEC mode with those of their neighbours.",
      "Check that both ports run at their full rate, then spread or slow the flows that share it.",
      "Find the receiver that sends the pause frames, and check its NIC and its PFC watchdog.",
      "Drain the switch, then read its logs and its drop counters.",
      "Leave the cable alone: check the device's receive buffers, driver and firmware.",
      "Leave the network alone: check the host's CPU load, interrupts and power state.",
      "Restart the agent or its host. Its links are not watched meanwhile."};
  const auto kind = static_cast<std::size_t>(finding.kind);
  const auto count =
      static_cast<std::size_t>(std::ranges::count_if(finding.cables, is_built_in, &Cable::role));
  if (kind >= steps_without_cable.size()) return std::string(steps.at(kind));
  std::string text = finding.links.size() > 1
                         ? "The ports' counters or state must first tell which link it is. "
                         : "";
  if (count == 0 || count < finding.cables.size())
    text += steps.at(kind);
  else
    text +=
        fmt::format("It is built in, with no cable to change. {}", steps_without_cable.at(kind));
  if (count > 0 && count < finding.cables.size())
    text += fmt::format(" {} built in, with no cable to change.",
                        count_of(count, "of these links is", "of these links are"));
  return text;
}

std::string describe(const Finding& finding) {
  std::string text = headline(finding) + "\n";
  for (std::size_t at = 0; at < finding.cables.size() && at < named_link_limit; ++at)
    text += cable_lines(finding.cables[at]);
  if (!finding.location.empty()) text += labelled_line("location", finding.location);
  text += labelled_line(
      "since", fmt::format("{}, {} {}", round_words(finding.first_round, finding.first_time),
                           finding.open ? "last seen in" : "cleared after",
                           round_words(finding.last_round, finding.last_time)));
  text += labelled_line("confidence", format_percent(finding.confidence));
  text += labelled_lines("evidence", finding.evidence);
  if (finding.stakes)
    text +=
        labelled_lines("at stake", describe(*finding.stakes, finding.kind == FindingKind::down));
  return text + labelled_line("next", advice(finding));
}

std::vector<std::string> unprobed_nodes(const Diagnosis& diagnosis) {
  std::vector<std::string> names;
  for (const Note& note : diagnosis.notes)
    if (note.kind == "unplaced" || note.kind == "not_offered")
      names.insert(names.end(), note.nodes.begin(), note.nodes.end());
  return names;
}

std::string describe(const Diagnosis& diagnosis) {
  const auto probed_count = static_cast<std::size_t>(std::ranges::count_if(
      diagnosis.links, [](const LinkEstimate& link) { return link.loss_rate || link.delay_ns; }));
  std::string text = fmt::format(
      "{} after {} and {}.\n",
      diagnosis.findings.empty() ? "No findings" : count_of(diagnosis.findings.size(), "finding"),
      count_of(diagnosis.round_count, "round"), count_of(diagnosis.packet_count, "packet"));
  if (diagnosis.findings.empty() && probed_count < diagnosis.links.size())
    text += fmt::format("Only {} of {} were measured.\n", probed_count,
                        count_of(diagnosis.links.size(), "link"));
  if (!diagnosis.unwatched.empty())
    text += fmt::format("{} of {} unwatched: see the notes.\n", diagnosis.unwatched.size(),
                        count_of(diagnosis.links.size(), "link"));
  if (const std::size_t count = unprobed_nodes(diagnosis).size(); count > 0)
    text += fmt::format("{} could not be probed at all: see the notes.\n",
                        count_of(count, "NIC or host", "NICs or hosts"));
  for (const Finding& finding : diagnosis.findings) text += "\n" + describe(finding);
  if (!diagnosis.notes.empty()) text += "\nNotes\n";
  for (const Note& note : diagnosis.notes) text += note_lines(note);
  return text;
}

std::string describe_link(const Diagnosis& diagnosis, LinkId link) {
  const LinkEstimate& estimate = diagnosis.links.at(link);
  for (const Finding& finding : diagnosis.findings)
    if (finding.open && std::ranges::count(finding.links, estimate.name) > 0)
      return fmt::format("{} is not healthy. {}\n", estimate.name, headline(finding));
  if (!estimate.loss_rate)
    return fmt::format("{} could not be checked: no packet got across it.\n", estimate.name);
  // With no loss seen, three errors are the 95% bound.
  const double bound = *estimate.loss_rate + 3 * estimate.loss_rate_error.value_or(0);
  const bool is_unwatched = std::ranges::count(diagnosis.unwatched, estimate.name) > 0;
  return fmt::format("{} shows no fault: its loss is below {}{}.{}\n", estimate.name,
                     format_percent(std::min(bound, 1.0)),
                     estimate.delay_ns ? ", and its delay " + delay_words(*estimate.delay_ns) : "",
                     is_unwatched ? " Load may hide a delay or a lower rate." : "");
}

}  // namespace fabricscope
