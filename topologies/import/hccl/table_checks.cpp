#include "topologies/import/hccl/table_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "model/basics/text.h"

namespace fabricscope::hccl {
namespace {

void check_instances(const RankTable& table, Warnings& warnings) {
  std::map<std::pair<std::uint32_t, std::string_view>, const Rank*> first_ranks;
  std::map<std::pair<std::string_view, std::uint32_t>, const Rank*> seated;
  for (const Rank& rank : table.ranks) {
    if (const Level* server = rank.level(0); server == nullptr)
      warnings.add("no layer 0",
                   table.place(rank) + ": level_list has no net_layer 0, which HCCL would refuse");
    else if (const auto [other, is_new] =
                 seated.try_emplace({server->instance, rank.local_id}, &rank);
             !is_new)
      warnings.add("local_id", fmt::format("{}: HCCL would refuse local_id {}, which rank {} of "
                                           "instance {} has too",
                                           table.place(rank), rank.local_id, other->second->id,
                                           quote(server->instance)));
    for (const Level& level : rank.levels) {
      const Rank& first =
          *first_ranks.try_emplace({level.layer, level.instance}, &rank).first->second;
      const std::size_t usual_count = first.level(level.layer)->addresses.size();
      if (level.addresses.size() != usual_count)
        warnings.add("address count",
                     fmt::format("{}: rank {} has {} in instance {} and rank {} has {}, which HCCL "
                                 "would refuse; give them equally many",
                                 table.place(rank, &level), rank.id,
                                 count_of(level.addresses.size(), "address", "addresses"),
                                 quote(level.instance), first.id, usual_count));
    }
  }
}

void check_repeated_addresses(const RankTable& table, Warnings& warnings) {
  struct Use {
    /// The address as two words, which sort several times faster than its bytes.
    std::pair<std::uint64_t, std::uint64_t> value;
    const Rank* rank;
    const Level* level;
    const RankAddress* address;
  };
  std::vector<Use> uses;
  for (const Rank& rank : table.ranks) {
    for (const Level& level : rank.levels) {
      for (const RankAddress& address : level.addresses) {
        // Several NPUs may share a NIC of their host.
        if (!address.is_assigned() || holds(address.ports, host_port_name)) continue;
        const auto words = std::bit_cast<std::array<std::uint64_t, 2>>(address.value.bytes);
        uses.push_back({{words[0], words[1]}, &rank, &level, &address});
      }
    }
  }
  std::ranges::stable_sort(uses, {}, &Use::value);
  for (std::size_t i = 1; i < uses.size(); ++i) {
    const Use& use = uses[i];
    const Use& before = uses[i - 1];
    if (use.value != before.value || use.address->value != before.address->value) continue;
    // One port, and so its address, may serve several layers.
    if (use.rank == before.rank && use.level != before.level) continue;
    warnings.add("repeated address",
                 fmt::format("{}: the address {} is repeated: rank {} has it on layer {} already; "
                             "give each its own",
                             table.place(*use.rank, use.level, use.address), use.address->address,
                             before.rank->id, before.level->layer));
  }
}

/// HCCL applies these to the whole table, and not server by server.
void check_spares(const RankTable& table, Warnings& warnings) {
  const Rank* spare = nullptr;
  for (const Rank& rank : table.ranks) {
    if (rank.local_id != spare_local_id) continue;
    if (spare == nullptr)
      spare = &rank;
    else
      warnings.add("second spare",
                   fmt::format("{}: HCCL would refuse a second spare NPU; rank {} is the first",
                               table.place(rank), spare->id));
  }
  if (spare == nullptr) return;
  for (const Rank& rank : table.ranks)
    if (rank.local_id == spare->replaced_local_id)
      warnings.add("replaced", fmt::format("{}: HCCL would refuse local_id {}, which the spare "
                                           "NPU of rank {} replaces",
                                           table.place(rank), rank.local_id, spare->id));
}

}  // namespace

void check_table(const RankTable& table, Warnings& warnings) {
  check_instances(table, warnings);
  check_repeated_addresses(table, warnings);
  check_spares(table, warnings);
}

}  // namespace fabricscope::hccl
