#pragma once

#include <span>
#include <vector>

#include "model/io/csv.h"
#include "model/round_record.h"
#include "model/topology.h"

namespace fabricscope {

/// An empty counters.csv, to which write_counters adds rows.
CsvWriter counter_table();
void write_counters(CsvWriter& table, const Topology& topology,
                    std::span<const CounterRecord> records);

/// The rows by ascending round. Needs the columns `round` and `endpoint`, and one counter.
std::vector<CounterRecord> read_counters(const TextFile& file, const Topology& topology);

}  // namespace fabricscope
