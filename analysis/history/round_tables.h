#pragma once

#include "analysis/history/database.h"
#include "analysis/history/history.h"

namespace fabricscope::history {

/// The SQL that makes the tables `probes`, `measurements` and `counters`.
extern const char* const round_tables_sql;
/// Adds to a history, new or stored, the columns and tables that the first version lacks.
extern const char* const second_version_sql;

void insert_round(const Database& database, const Topology& topology, const RoundRecord& record);

/// The rounds from the first to the last. Throws InputError where they do not fit the topology.
StoredRounds select_rounds(const Database& database,
                           const std::shared_ptr<const Topology>& topology,
                           std::uint32_t first_round, std::uint32_t last_round);

}  // namespace fabricscope::history
