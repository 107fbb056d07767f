#include "analysis/report/probe_data.h"

#include <algorithm>
#include <utility>

#include "analysis/report/columns.h"

namespace fabricscope::report {
namespace {

/// Numbers spent on probes and their paths. With the history it keeps a page under 10 MB.
constexpr std::size_t probe_number_budget = 1'500'000;
constexpr std::size_t numbers_per_probe = 8;

bool has_mirrored_reply(const PlannedProbe& probe) {
  return !probe.path.empty() && probe.reply_path == mirrored(probe.path);
}

/// Whether its packets may cross links that its two paths do not name.
bool has_other_links(const PlanReach& reach, const PlannedProbe& probe) {
  const auto is_on = [](const Path& path, LinkId link) {
    return std::ranges::count(path, link, link_of) > 0;
  };
  return std::ranges::any_of(reach.links(probe), [&](LinkId link) {
    return !is_on(probe.path, link) && !is_on(probe.reply_path, link);
  });
}

class ProbeChooser {
 public:
  explicit ProbeChooser(const PlanReach& reach)
      : reach_(reach),
        plan_(reach.plan()),
        is_chosen_(plan_.probes.size()),
        is_crossed_(plan_.topology->link_count()) {}

  /// Adds the wanted probes while the budget lasts.
  template <typename Wanted>
  void add(const Wanted& is_wanted) {
    for (std::size_t index = 0; index < plan_.probes.size(); ++index) {
      if (spent_ >= probe_number_budget) return;
      const PlannedProbe& probe = plan_.probes[index];
      if (is_chosen_[index] || !is_wanted(probe)) continue;
      is_chosen_[index] = true;
      spent_ += numbers_per_probe + probe.path.size();
      if (!has_mirrored_reply(probe)) spent_ += probe.reply_path.size();
      if (has_other_links(reach_, probe)) spent_ += reach_.links(probe).size();
      for (const LinkId link : reach_.links(probe)) is_crossed_[link] = true;
    }
  }

  bool is_crossed(LinkId link) const { return is_crossed_[link]; }

  std::vector<const PlannedProbe*> chosen() const {
    std::vector<const PlannedProbe*> probes;
    for (std::size_t index = 0; index < plan_.probes.size(); ++index)
      if (is_chosen_[index]) probes.push_back(&plan_.probes[index]);
    return probes;
  }

 private:
  const PlanReach& reach_;
  const Plan& plan_;
  std::vector<bool> is_chosen_;
  std::vector<bool> is_crossed_;
  std::size_t spent_ = 0;
};

/// Each link as its distance from the one before, which repeats in a regular fabric.
void write_path_steps(JsonWriter& json, const PlanReach& reach,
                      std::span<const PlannedProbe* const> probes) {
  std::int64_t previous = 0;
  const auto write = [&](LinkId link) { json.value(link - std::exchange(previous, link)); };
  json.key("link_steps").array([&] {
    for (const PlannedProbe* probe : probes) {
      std::ranges::for_each(probe->path, write, link_of);
      if (!has_mirrored_reply(*probe)) std::ranges::for_each(probe->reply_path, write, link_of);
      if (has_other_links(reach, *probe)) std::ranges::for_each(reach.links(*probe), write);
    }
  });
}

}  // namespace

std::vector<const PlannedProbe*> choose_probes(const PlanReach& reach, const ProbeFocus& focus) {
  std::vector<ProbeId> cited = focus.cited;
  std::ranges::sort(cited);
  std::vector<bool> in_focus(reach.plan().topology->link_count());
  for (const LinkId link : focus.links) in_focus[link] = true;

  ProbeChooser chooser(reach);
  chooser.add(
      [&](const PlannedProbe& probe) { return std::ranges::binary_search(cited, probe.id); });
  chooser.add([&](const PlannedProbe& probe) {
    return std::ranges::any_of(reach.links(probe), [&](LinkId link) { return in_focus[link]; });
  });
  chooser.add([&](const PlannedProbe& probe) {
    return !std::ranges::all_of(reach.links(probe),
                                [&](LinkId link) { return chooser.is_crossed(link); });
  });
  chooser.add([](const PlannedProbe&) { return true; });
  return chooser.chosen();
}

void write_probe_data(JsonWriter& json, const PlanReach& reach,
                      std::span<const PlannedProbe* const> chosen) {
  const Plan& plan = reach.plan();
  std::vector<std::uint32_t> counts(plan.topology->link_count());
  for (const PlannedProbe& probe : plan.probes)
    for (const LinkId link : reach.links(probe)) ++counts[link];

  json.key("probes").object([&] {
    json.field("count_per_link", counts);
    write_column(json, "id", chosen, &PlannedProbe::id);
    write_column(json, "src", chosen, &PlannedProbe::src);
    write_column(json, "dst", chosen, &PlannedProbe::dst);
    write_column(json, "is_follow_up", chosen,
                 [](const PlannedProbe* probe) { return probe->role != ProbeRole::standing; });
    write_column(json, "path_length", chosen,
                 [](const PlannedProbe* probe) { return probe->path.size(); });
    write_column(json, "reply_length", chosen, [](const PlannedProbe* probe) {
      return has_mirrored_reply(*probe) ? std::nullopt : std::optional(probe->reply_path.size());
    });
    write_column(json, "spread_length", chosen, [&](const PlannedProbe* probe) {
      return has_other_links(reach, *probe) ? reach.links(*probe).size() : 0;
    });
    write_path_steps(json, reach, chosen);
  });
}

}  // namespace fabricscope::report
