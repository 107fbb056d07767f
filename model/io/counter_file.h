#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/csv.h"
#include "model/io/run_id.h"
#include "model/probing/round_record.h"

namespace fabricscope {

struct CounterColumn {
  std::string_view name;
  std::uint64_t Counters::*member;
};

inline constexpr std::array<CounterColumn, 8> counter_columns = {{
    {"cnp_sent_count", &Counters::cnp_sent},
    {"cnp_received_count", &Counters::cnp_received},
    {"ecn_marked_count", &Counters::ecn_marked},
    {"pause_sent_count", &Counters::pause_sent},
    {"pause_received_count", &Counters::pause_received},
    {"discard_count", &Counters::discards},
    {"crc_error_count", &Counters::crc_errors},
    {"link_down_count", &Counters::link_downs},
}};

/// Of a port's rate and its loads.
inline constexpr double max_port_gbps = 1e6;

struct LoadColumn {
  std::string_view name;
  double PortLoad::*member;
};

inline constexpr std::array load_columns{LoadColumn{"received_gbps", &PortLoad::received_gbps},
                                         LoadColumn{"sent_gbps", &PortLoad::sent_gbps}};

/// An empty counters.csv, to which write_counters adds rows.
CsvWriter counter_table();
void write_counters(CsvWriter& table, const Topology& topology,
                    std::span<const CounterRecord> records);

/// The rows by ascending round. Needs the columns `round` and `endpoint`, and one counter.
std::vector<CounterRecord> read_counters(const TextFile& file, const Topology& topology,
                                         SameRun* same_run = nullptr);

}  // namespace fabricscope
