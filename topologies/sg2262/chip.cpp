#include "topologies/sg2262/chip.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::sg2262 {
namespace {

bool is_granularity(std::int64_t slot_count) {
  return std::find(itlv_granularities.begin(), itlv_granularities.end(), slot_count) !=
         itlv_granularities.end();
}

std::uint32_t bits_for(std::uint64_t count) {
  return static_cast<std::uint32_t>(std::bit_width(count - 1));
}

}  // namespace

std::vector<std::uint32_t> port_numbers(PortSet ports) {
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t port = 0; port < port_count; ++port)
    if (ports[port]) numbers.push_back(port);
  return numbers;
}

std::string ports_text(PortSet ports) {
  if (ports.none()) return "no port";
  std::string text = ports.count() == 1 ? "port " : "ports ";
  for (const std::uint32_t port : port_numbers(ports)) text += std::to_string(port) + ",";
  text.pop_back();
  return text;
}

Itlv::Itlv(PortSet members, std::optional<std::uint32_t> granularity) : ports(members) {
  const auto numbers = port_numbers(members);
  if (numbers.empty()) return;
  const auto count = static_cast<std::uint32_t>(numbers.size());
  slots.resize(granularity.value_or(is_granularity(count) ? count : itlv_granularities.back()));
  for (std::size_t slot = 0; slot < slots.size(); ++slot) slots[slot] = numbers[slot % count];
}

std::uint32_t parse_granularity(std::string_view text) {
  const auto value = parse_integer(text);
  if (!value || !is_granularity(*value))
    throw InputError("the CLE has no itlv granularity of " + quote(text) +
                     "; choose 1, 2, 3, 4, 6, 8, 12 or 16");
  return static_cast<std::uint32_t>(*value);
}

MacLayout MacLayout::fit(std::uint64_t cluster_count, std::uint64_t cluster_size, bool per_die) {
  const std::uint64_t chip_count = cluster_count * cluster_size;
  const std::string chips =
      cluster_count == 1
          ? fmt::format("{} chips", chip_count)
          : fmt::format("{} clusters x {} = {} chips", cluster_count, cluster_size, chip_count);
  if (chip_count > max_chip_count)
    throw InputError(
        fmt::format("{} are more than the {} that a {}-bit MAC id tells apart; use fewer", chips,
                    max_chip_count, mac_id_bits));
  const MacLayout layout{bits_for(cluster_count), bits_for(cluster_size), per_die ? 1U : 0U};
  const std::uint32_t bits = layout.l2_bits + layout.l1_bits + layout.die_bits;
  if (bits <= mac_id_bits) return layout;
  const std::string remedy =
      per_die ? fmt::format("use at most {} chips under DMAP, or mapping=cmap", max_chip_count / 2)
              : fmt::format("use at most {} clusters of this size",
                            1U << (mac_id_bits - layout.l1_bits));
  throw InputError(
      fmt::format("{} need {} L2 + {} L1 + {} die = {} bits of MAC id, and it has {}; {}", chips,
                  layout.l2_bits, layout.l1_bits, layout.die_bits, bits, mac_id_bits, remedy));
}

}  // namespace fabricscope::sg2262
