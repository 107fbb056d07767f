#include "analysis/history/history.h"

#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "analysis/diagnosis/monitor.h"
#include "analysis/history/round_tables.h"
#include "analysis/rewiring/carry_over.h"
#include "model/io/diagnosis_file.h"
#include "model/io/topology_file.h"

namespace fabricscope {
namespace {

/// "FSCP".
constexpr std::int64_t history_application_id = 0x46534350;
constexpr std::int64_t history_version = 2;

constexpr const char* summary_tables_sql = R"(
PRAGMA application_id = 0x46534350;
PRAGMA user_version = 1;
CREATE TABLE fabric(topology TEXT NOT NULL);
CREATE TABLE rounds(round INTEGER PRIMARY KEY, time_ns INTEGER NOT NULL);
CREATE TABLE findings(id INTEGER PRIMARY KEY, open INTEGER NOT NULL, last_time_ns INTEGER NOT NULL,
  finding TEXT NOT NULL);
CREATE TABLE baselines(hour INTEGER NOT NULL, link TEXT NOT NULL, round_count INTEGER NOT NULL,
  delay_ns REAL, loss_rate REAL, PRIMARY KEY(hour, link)) WITHOUT ROWID;
)";

/// Keeps running means, in which a missing value changes nothing.
constexpr const char* add_to_baseline_sql = R"(
INSERT INTO baselines VALUES(?1, ?2, 1, ?3, ?4) ON CONFLICT DO UPDATE SET
  round_count = round_count + 1,
  delay_ns = coalesce(delay_ns + (?3 - delay_ns) / (round_count + 1), delay_ns, ?3),
  loss_rate = coalesce(loss_rate + (?4 - loss_rate) / (round_count + 1), loss_rate, ?4)
)";

struct CloseLockFile {
  void operator()(std::FILE* file) const noexcept { std::fclose(file); }
};
using WriterLock = std::unique_ptr<std::FILE, CloseLockFile>;

/// On a file of its own, since closing any descriptor of the database would drop SQLite's locks.
WriterLock lock_out_other_writers(const std::string& path) {
  WriterLock lock(std::fopen((path + "-lock").c_str(), "ae"));
  if (!lock) throw InputError(path + ": cannot write in this folder; choose another");
  if (flock(fileno(lock.get()), LOCK_EX | LOCK_NB) != 0)
    throw InputError(path + ": another run is writing this history; stop it, or choose another");
  return lock;
}

std::int64_t hour_of(Instant time) { return time.time_since_epoch() / std::chrono::hours(1); }

/// Both are of one wiring, and the later rounds' probes have the higher ids.
StoredRounds joined(StoredRounds earlier, StoredRounds later) {
  std::ranges::move(later.plan.probes, std::back_inserter(earlier.plan.probes));
  for (RoundRecord& record : later.rounds)
    earlier.rounds.emplace_back(std::move(record)).probes.clear();
  earlier.rounds.front().probes = earlier.plan.probes;
  return earlier;
}

}  // namespace

class History::Store {
 public:
  Store(const std::string& path, Access access, const Retention& kept)
      : database(path, access == Access::append), retention(kept) {
    const bool is_new =
        access == Access::append && database.integer("SELECT count(*) FROM sqlite_master") == 0;
    if (!is_new) require_history();
    if (access == Access::append) {
      lock_ = lock_out_other_writers(path);
      // A commit survives the process; a power cut may cost the last rounds, but never the file.
      database.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    }
    if (is_new)
      database.transaction([&] {
        database.execute(summary_tables_sql);
        database.execute(history::round_tables_sql);
      });
    if (access == Access::append && database.integer("PRAGMA user_version") < history_version)
      database.transaction([&] { database.execute(history::second_version_sql); });
    history::Statement fabric = database.prepare("SELECT topology FROM fabric");
    if (fabric.next()) topology = stored_topology = topology_in(fabric, 0);
  }

  std::shared_ptr<const Topology> topology_in(const history::Statement& row, int column) const {
    return std::make_shared<Topology>(
        read_topology(JsonValue::parse({database.path(), row.text(column)})));
  }

  /// A reader leaves an old file as it is.
  bool has_wirings() const { return database.integer("PRAGMA user_version") > 1; }

  void store_wiring() {
    database.execute(
        "INSERT INTO earlier_fabrics SELECT last, topology FROM fabric, "
        "(SELECT max(round) AS last FROM rounds) WHERE last NOT NULL; DELETE FROM fabric");
    database.prepare("INSERT INTO fabric VALUES(?)").run(topology_json(*topology));
    history::Statement insert = database.prepare("INSERT INTO changes VALUES(?,?)");
    for (const WiringChange& change : pending_changes)
      insert.run(epoch_ns(change.time),
                 single_line(json_object([&](auto& json) { write_change_members(json, change); })));
  }

  void store_findings(std::span<const Finding> findings) const {
    history::Statement insert = database.prepare("INSERT OR REPLACE INTO findings VALUES(?,?,?,?)");
    for (const Finding& finding : findings)
      insert.run(
          finding.id, finding.open, epoch_ns(finding.last_time),
          single_line(json_object([&](auto& json) { write_finding_members(json, finding); })));
  }

  void store_baselines(Instant time, std::span<const Finding> findings,
                       std::span<const LinkEstimate> estimates) const {
    std::set<std::string_view> faulty;
    for (const Finding& finding : findings) {
      faulty.insert(finding.links.begin(), finding.links.end());
      if (const auto node = topology->find_node(finding.node))
        for (const ArcId arc : topology->arcs_from(*node))
          faulty.insert(topology->link(link_of(arc)).name);
    }
    history::Statement add = database.prepare(add_to_baseline_sql);
    for (const LinkEstimate& link : estimates)
      if (!faulty.contains(link.name) && (link.delay_ns || link.loss_rate))
        add.run(hour_of(time), link.name, link.delay_ns, link.loss_rate);
  }

  void drop_aged(std::uint32_t round, Instant time) {
    history::Statement oldest_kept = database.prepare(
        "SELECT round FROM rounds WHERE time_ns >= ? OR round > ? ORDER BY round LIMIT 1");
    oldest_kept.with(epoch_ns(time - retention.rounds), std::int64_t{round} - resume_round_count)
        .next();
    const std::int64_t first_round = oldest_kept.integer(0);
    oldest_kept.with();
    for (const std::string table : {"measurements", "counters", "rounds"})
      database.prepare("DELETE FROM " + table + " WHERE round < ?").run(first_round);
    database.prepare("DELETE FROM earlier_fabrics WHERE last_round < ?").run(first_round);
    database.prepare("DELETE FROM changes WHERE time_ns < ?")
        .run(epoch_ns(time - retention.summaries));
    // The highest ids stay, so that no later probe or incident takes one that was used before.
    database
        .prepare("DELETE FROM probes WHERE retired_round < ? AND id < (SELECT max(id) FROM probes)")
        .run(first_round);
    database
        .prepare(
            "DELETE FROM findings WHERE NOT open AND last_time_ns < ? "
            "AND id < (SELECT max(id) FROM findings)")
        .run(epoch_ns(time - retention.summaries));
    database.prepare("DELETE FROM baselines WHERE hour < ?")
        .run(hour_of(time - retention.summaries));
  }

  history::Database database;
  Retention retention;
  /// Of the next round, and of the last.
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const Topology> stored_topology;
  std::vector<WiringChange> pending_changes;

 private:
  void require_history() const {
    if (database.integer("PRAGMA application_id") != history_application_id)
      throw InputError(database.path() + ": not a fabricscope history; name another file");
    if (database.integer("PRAGMA user_version") > history_version)
      throw InputError(database.path() + ": written by a newer fabricscope; upgrade this one");
  }

  WriterLock lock_;
};

History::History(const std::string& path, Access access, const Retention& retention)
    : store_(std::make_unique<Store>(path, access, retention)) {}

History::~History() = default;

std::shared_ptr<const Topology> History::topology() const { return store_->stored_topology; }

void History::start(std::shared_ptr<const Topology> topology,
                    std::span<const WiringChange> changes) {
  store_->topology = std::move(topology);
  std::ranges::copy(changes, std::back_inserter(store_->pending_changes));
}

void History::append(const RoundRecord& record, Instant time, std::span<const Finding> findings,
                     std::span<const LinkEstimate> estimates) {
  FABRICSCOPE_CHECK(store_->topology);
  history::Database& database = store_->database;
  database.transaction([&] {
    if (store_->topology != store_->stored_topology) store_->store_wiring();
    database.prepare("INSERT INTO rounds VALUES(?,?)").run(record.round, epoch_ns(time));
    history::insert_round(database, *store_->topology, record);
    store_->store_findings(findings);
    store_->store_baselines(time, findings, estimates);
    store_->drop_aged(record.round, time);
  });
  store_->stored_topology = store_->topology;
  store_->pending_changes.clear();
}

void History::retire_probes(std::span<const ProbeId> in_use) {
  history::Database& database = store_->database;
  database.transaction([&] {
    std::vector<ProbeId> ids;
    history::Statement row = database.prepare("SELECT id FROM probes WHERE retired_round IS NULL");
    while (row.next())
      if (!std::ranges::binary_search(in_use, row.integer<ProbeId>(0)))
        ids.push_back(row.integer<ProbeId>(0));
    history::Statement retire = database.prepare(
        "UPDATE probes SET retired_round = (SELECT max(round) FROM rounds) WHERE id = ?");
    for (const ProbeId id : ids) retire.run(id);
  });
}

std::vector<WiringChange> History::changes() const {
  std::vector<WiringChange> changes;
  if (!store_->has_wirings()) return changes;
  history::Statement row = store_->database.prepare("SELECT change FROM changes ORDER BY rowid");
  while (row.next())
    changes.push_back(read_change(JsonValue::parse({store_->database.path(), row.text(0)})));
  return changes;
}

HistorySpan History::span() const {
  history::Statement row = store_->database.prepare(
      "SELECT count(*), min(round), max(round), min(time_ns), max(time_ns) FROM rounds");
  row.next();
  return {row.integer<std::uint32_t>(0), row.integer<std::uint32_t>(1),
          row.integer<std::uint32_t>(2), from_epoch_ns(row.integer(3)),
          from_epoch_ns(row.integer(4))};
}

StoredRounds History::latest_rounds(std::uint32_t count) const {
  StoredRounds stored;
  if (!store_->stored_topology) return stored;
  history::Database& database = store_->database;
  database.transaction([&] {
    const std::uint32_t end = span().last_round + 1;
    std::uint32_t first = end - std::min(end, count);
    const auto add = [&](const std::shared_ptr<const Topology>& topology, std::uint32_t last) {
      StoredRounds later = history::select_rounds(database, topology, first, last);
      first = last + 1;
      stored = stored.rounds.empty()
                   ? std::move(later)
                   : joined(carry_over(std::move(stored), topology, findings()), std::move(later));
    };
    if (store_->has_wirings()) {
      history::Statement row = database.prepare(
          "SELECT last_round, topology FROM earlier_fabrics WHERE last_round >= ? ORDER BY 1");
      for (row.with(first); row.next();)
        add(store_->topology_in(row, 1), row.integer<std::uint32_t>(0));
    }
    // A run may have stored a newer wiring since this reader opened the file.
    history::Statement latest = database.prepare("SELECT topology FROM fabric");
    latest.next();
    add(store_->topology_in(latest, 0), end - 1);
  });
  return stored;
}

std::vector<Finding> History::findings() const {
  std::vector<Finding> findings;
  history::Statement row = store_->database.prepare("SELECT finding FROM findings ORDER BY id");
  while (row.next())
    findings.push_back(read_finding(JsonValue::parse({store_->database.path(), row.text(0)})));
  return findings;
}

std::vector<std::optional<double>> History::baseline_delays_ns() const {
  if (!store_->stored_topology) return {};
  std::vector<std::optional<double>> delays(store_->topology->link_count());
  history::Statement row = store_->database.prepare(
      "SELECT link, sum(delay_ns * round_count) / sum(round_count) FROM baselines "
      "WHERE hour > ? AND delay_ns NOT NULL GROUP BY link");
  row.with(hour_of(span().last_time) - 24);
  while (row.next())
    if (const auto link = store_->topology->find_link(row.text(0))) delays[*link] = row.number(1);
  return delays;
}

}  // namespace fabricscope
