#include "analysis/history/round_tables.h"

#include <map>
#include <set>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/measurement_file.h"

namespace fabricscope::history {

const char* const round_tables_sql = R"(
CREATE TABLE probes(id INTEGER PRIMARY KEY, src TEXT NOT NULL, dst TEXT NOT NULL,
  path TEXT NOT NULL, reply_path TEXT NOT NULL, sport INTEGER, reply_sport INTEGER,
  follow_up INTEGER NOT NULL);
CREATE TABLE measurements(round INTEGER NOT NULL, place INTEGER NOT NULL, probe INTEGER NOT NULL,
  time_ns INTEGER NOT NULL, status TEXT NOT NULL, sent INTEGER NOT NULL, received INTEGER NOT NULL,
  delivered INTEGER, rtt_p50_ns REAL, rtt_p99_ns REAL, traced_link_count INTEGER,
  PRIMARY KEY(round, place)) WITHOUT ROWID;
CREATE TABLE counters(round INTEGER NOT NULL, place INTEGER NOT NULL, endpoint TEXT NOT NULL,
  port TEXT NOT NULL, cnp_sent INTEGER, cnp_received INTEGER, ecn_marked INTEGER,
  pause_sent INTEGER, pause_received INTEGER, discards INTEGER, crc_errors INTEGER,
  link_downs INTEGER, PRIMARY KEY(round, place)) WITHOUT ROWID;
)";

const char* const second_version_sql = R"(
PRAGMA user_version = 2;
ALTER TABLE probes ADD COLUMN footprint INTEGER NOT NULL DEFAULT 0;
ALTER TABLE probes ADD COLUMN retired_round INTEGER;
CREATE INDEX probes_by_retirement ON probes(retired_round);
CREATE TABLE earlier_fabrics(last_round INTEGER PRIMARY KEY, topology TEXT NOT NULL);
CREATE TABLE changes(time_ns INTEGER NOT NULL, change TEXT NOT NULL);
CREATE INDEX changes_by_time ON changes(time_ns);
ALTER TABLE measurements ADD COLUMN rtt_min_ns REAL;
ALTER TABLE measurements ADD COLUMN rtt_mean_ns REAL;
ALTER TABLE measurements ADD COLUMN rtt_p90_ns REAL;
ALTER TABLE measurements ADD COLUMN late INTEGER;
ALTER TABLE measurements ADD COLUMN contrast_extra_bytes INTEGER;
ALTER TABLE measurements ADD COLUMN contrast_rtt_min_ns REAL;
ALTER TABLE counters ADD COLUMN rate_gbps REAL;
ALTER TABLE counters ADD COLUMN received_count INTEGER;
ALTER TABLE counters ADD COLUMN received_gbps REAL;
ALTER TABLE counters ADD COLUMN sent_gbps REAL;
)";

namespace {

[[noreturn]] void fail_damaged(const Database& database, const std::string& what) {
  throw InputError(database.path() + ": " + what + "; the history is damaged, so start a new one");
}

std::string arcs_text(const Path& path) {
  std::vector<std::string> arcs;
  for (const ArcId arc : path) arcs.push_back(std::to_string(arc));
  return join(arcs, " ");
}

std::optional<double> optional_ns(const std::optional<Duration>& time) {
  return time ? std::optional(to_ns(*time)) : std::nullopt;
}

std::optional<Duration> optional_duration(const std::optional<double>& ns) {
  return ns ? std::optional(from_ns(*ns)) : std::nullopt;
}

class RoundReader {
 public:
  RoundReader(const Database& database, const Topology& topology, std::uint32_t first_round,
              std::uint32_t last_round)
      : database_(database),
        topology_(topology),
        first_round_(first_round),
        last_round_(last_round),
        is_first_version_(database.integer("PRAGMA user_version") < 2) {
    Statement query = in_range("SELECT round FROM rounds WHERE round BETWEEN ? AND ?");
    while (query.next()) {
      const auto round = query.integer<std::uint32_t>(0);
      rounds_[round].round = round;
    }
  }

  void read_into(StoredRounds& stored) {
    read_measurements();
    read_counters();
    stored.next_probe_id =
        static_cast<ProbeId>(database_.integer("SELECT max(id) + 1 FROM probes"));
    Statement query = database_.prepare("SELECT * FROM probes WHERE id = ?");
    for (const ProbeId id : measured_) {
      if (!query.with(id).next()) fail_damaged(database_, "a measured probe is missing");
      stored.plan.probes.push_back(read_probe(query));
    }
    for (auto& [round, record] : rounds_) stored.rounds.push_back(std::move(record));
    if (!stored.rounds.empty()) stored.rounds.front().probes = stored.plan.probes;
  }

 private:
  Statement in_range(std::string_view sql) const {
    Statement query = database_.prepare(sql);
    query.with(first_round_, last_round_);
    return query;
  }

  RoundRecord& record_of(const Statement& row) {
    const auto found = rounds_.find(row.integer<std::uint32_t>(0));
    if (found == rounds_.end()) fail_damaged(database_, "a round is missing");
    return found->second;
  }

  NodeId endpoint_named(const std::string& name) const {
    const auto node = topology_.find_node(name);
    if (!node) fail_damaged(database_, "the fabric has no " + quote(name));
    return *node;
  }

  ProbeStatus status_named(const std::string& name) const {
    for (int status = 0; status <= static_cast<int>(ProbeStatus::strayed); ++status)
      if (name_of(static_cast<ProbeStatus>(status)) == name)
        return static_cast<ProbeStatus>(status);
    fail_damaged(database_, "unknown status " + quote(name));
  }

  Path read_path(const std::string& text) const {
    Path path;
    for (const std::string_view word : split_words(text)) {
      const auto arc = parse_integer(word);
      if (!arc || *arc < 0 || *arc >= topology_.arc_count())
        fail_damaged(database_, "a path leaves the fabric");
      path.push_back(static_cast<ArcId>(*arc));
    }
    return path;
  }

  PlannedProbe read_probe(const Statement& row) const {
    return {row.integer<ProbeId>(0),
            endpoint_named(row.text(1)),
            endpoint_named(row.text(2)),
            read_path(row.text(3)),
            read_path(row.text(4)),
            row.optional_integer<SourcePort>(5),
            row.optional_integer<SourcePort>(6),
            choice_in(row, 7, ProbeRole::witness),
            is_first_version_ ? Footprint::pinned : choice_in(row, 8, Footprint::hashed)};
  }

  template <typename Enum>
  Enum choice_in(const Statement& row, int column, Enum last) const {
    const std::int64_t value = row.integer(column);
    if (value < 0 || value > static_cast<std::int64_t>(last))
      fail_damaged(database_, "a probe is of an unknown kind");
    return static_cast<Enum>(value);
  }

  static void read_later_columns(const Statement& row, ProbeResult& result) {
    result.rtt_min = optional_duration(row.number(11));
    result.rtt_mean = optional_duration(row.number(12));
    result.rtt_p90 = optional_duration(row.number(13));
    result.late = row.optional_integer<std::uint32_t>(14);
    if (const auto time = optional_duration(row.number(16)))
      result.contrast = {row.integer<std::int32_t>(15), *time};
  }

  void read_measurements() {
    Statement row =
        in_range("SELECT * FROM measurements WHERE round BETWEEN ? AND ? ORDER BY round, place");
    while (row.next()) {
      RoundRecord& record = record_of(row);
      record.measurements.push_back(
          {record.round,
           row.integer<ProbeId>(2),
           from_epoch_ns(row.integer(3)),
           {status_named(row.text(4)), row.integer<std::uint32_t>(5), row.integer<std::uint32_t>(6),
            row.optional_integer<std::uint32_t>(7), optional_duration(row.number(8)),
            optional_duration(row.number(9))},
           row.optional_integer<std::uint32_t>(10)});
      if (!is_first_version_) read_later_columns(row, record.measurements.back().result);
      measured_.insert(record.measurements.back().probe);
    }
  }

  void read_counters() {
    Statement row =
        in_range("SELECT * FROM counters WHERE round BETWEEN ? AND ? ORDER BY round, place");
    const auto count = [&](int column) { return row.integer<std::uint64_t>(column); };
    while (row.next()) {
      RoundRecord& record = record_of(row);
      record.counters.push_back(
          {record.round,
           endpoint_named(row.text(2)),
           row.text(3),
           {count(4), count(5), count(6), count(7), count(8), count(9), count(10), count(11)}});
      if (is_first_version_) continue;
      record.counters.back().rate_gbps = row.number(12);
      if (const auto frames = row.optional_integer<std::int64_t>(13))
        record.counters.back().received_count = static_cast<std::uint64_t>(*frames);
      record.counters.back().load = {row.number(14).value_or(0), row.number(15).value_or(0)};
    }
  }

  const Database& database_;
  const Topology& topology_;
  std::uint32_t first_round_;
  std::uint32_t last_round_;
  /// A reader leaves an old file as it is.
  bool is_first_version_;
  std::map<std::uint32_t, RoundRecord> rounds_;
  std::set<ProbeId> measured_;
};

}  // namespace

void insert_round(const Database& database, const Topology& topology, const RoundRecord& record) {
  Statement probes = database.prepare("INSERT INTO probes VALUES(?,?,?,?,?,?,?,?,?,NULL)");
  for (const PlannedProbe& probe : record.probes)
    probes.run(probe.id, topology.node(probe.src).name, topology.node(probe.dst).name,
               arcs_text(probe.path), arcs_text(probe.reply_path), probe.sport, probe.reply_sport,
               static_cast<int>(probe.role), static_cast<int>(probe.footprint));
  std::uint32_t place = 0;
  Statement measurements =
      database.prepare("INSERT INTO measurements VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
  for (const auto& [round, probe, time, result, traced_link_count] : record.measurements)
    measurements.run(record.round, place++, probe, epoch_ns(time), name_of(result.status),
                     result.sent, result.received, result.delivered, optional_ns(result.rtt_p50),
                     optional_ns(result.rtt_p99), traced_link_count, optional_ns(result.rtt_min),
                     optional_ns(result.rtt_mean), optional_ns(result.rtt_p90), result.late,
                     result.contrast ? std::optional(result.contrast->extra_bytes) : std::nullopt,
                     result.contrast ? optional_ns(result.contrast->rtt_min) : std::nullopt);
  Statement counters =
      database.prepare("INSERT INTO counters VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
  for (const auto& [round, endpoint, port, rise, rate_gbps, received_count, load] : record.counters)
    counters.run(record.round, place++, topology.node(endpoint).name, port, rise.cnp_sent,
                 rise.cnp_received, rise.ecn_marked, rise.pause_sent, rise.pause_received,
                 rise.discards, rise.crc_errors, rise.link_downs, rate_gbps, received_count,
                 load.received_gbps, load.sent_gbps);
}

StoredRounds select_rounds(const Database& database,
                           const std::shared_ptr<const Topology>& topology,
                           std::uint32_t first_round, std::uint32_t last_round) {
  StoredRounds stored{.plan = {topology, {}}};
  RoundReader(database, *topology, first_round, last_round).read_into(stored);
  return stored;
}

}  // namespace fabricscope::history
