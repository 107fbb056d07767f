#include "sim/traffic/input/flow_file.h"

#include <fmt/core.h>

#include <unordered_map>

#include "model/basics/text.h"
#include "model/io/csv.h"
#include "sim/traffic/input/hpcc_flow_file.h"
#include "sim/traffic/input/htsim_file.h"
#include "sim/traffic/input/placement.h"

namespace fabricscope {
namespace {

/// Marks a flow whose file gives no source port.
constexpr SourcePort unset_port = 0;

FlowList read_flow_table(const TextFile& file, const Topology& topology,
                         std::span<const NodeId> ranks) {
  const auto endpoint = [&](std::string_view text) { return endpoint_of(text, topology, ranks); };
  FlowList list;
  read_csv(file, {"src", "dst", "bytes"}, [&](const CsvRow& row) {
    check_step_size(list.entries.size() + 1);
    FlowList::Entry& entry = list.entries.emplace_back();
    entry.flow = {
        row.parse("src", endpoint), row.parse("dst", endpoint),
        row.parse("bytes", parse_size_bytes), 0,
        row.has("sport") ? static_cast<SourcePort>(row.integer("sport", 1, 65535)) : unset_port};
    if (entry.flow.src == entry.flow.dst)
      row.fail("dst", "is the same as src; a flow needs two different endpoints");
    if (row.has("start_ns")) entry.start = from_ns(row.number("start_ns", 0, 1e15));
  });
  return list;
}

}  // namespace

FlowList read_flow_file(const TextFile& file, const Topology& topology,
                        std::span<const NodeId> ranks, std::optional<StartUnit> unit) {
  const bool is_htsim = is_htsim_matrix(file.text);
  if (unit && !is_htsim)
    throw InputError(file.name + ": --start-unit applies only to an htsim .cm file; remove it");
  const bool is_hpcc = !is_htsim && is_hpcc_flow_file(file);
  FlowList list = is_htsim  ? read_htsim_matrix(file, ranks, unit)
                  : is_hpcc ? read_hpcc_flow_file(file, topology, ranks)
                            : read_flow_table(file, topology, ranks);
  if (list.entries.empty())
    throw InputError(file.name + ": holds no flows; add one below the header");

  // Each connection between two endpoints has a source port of its own, and so is hashed anew.
  constexpr unsigned port_count = 65536 - first_source_port;
  std::unordered_map<std::uint64_t, unsigned> counts;
  for (std::uint32_t index = 0; index < list.entries.size(); ++index) {
    Flow& flow = list.entries[index].flow;
    if (is_htsim && flow.tag != index) {
      flow.sport = list.entries[flow.tag].flow.sport;
    } else if (is_htsim || is_hpcc || flow.sport == unset_port) {
      unsigned& count = counts[std::uint64_t{flow.src} << 32 | flow.dst];
      flow.sport = static_cast<SourcePort>(first_source_port + count++ % port_count);
    }
    flow.tag = index;
  }
  return list;
}

}  // namespace fabricscope
