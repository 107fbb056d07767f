#include "analysis/history/database.h"

#include <sqlite3.h>

#include "model/basics/error.h"

namespace fabricscope::history {
namespace {

void require_sqlite(int code, sqlite3* handle, const std::string& path) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const std::string message = path + ": " + sqlite3_errmsg(handle);
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_CANTOPEN)
    throw InputError(message + "; name a history that fabricscope wrote, or a new file");
  throw RunError(message);
}

}  // namespace

Statement::Statement(sqlite3& database, const std::string& path, std::string_view sql)
    : path_(&path) {
  sqlite3_stmt* prepared = nullptr;
  const int code =
      sqlite3_prepare_v2(&database, sql.data(), static_cast<int>(sql.size()), &prepared, nullptr);
  statement_.reset(prepared);
  require_sqlite(code, &database, path);
}

void Statement::Finalize::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_finalize(statement);
}

bool Statement::next() {
  const int code = sqlite3_step(statement_.get());
  require_sqlite(code, sqlite3_db_handle(statement_.get()), *path_);
  return code == SQLITE_ROW;
}

void Statement::reset() { sqlite3_reset(statement_.get()); }

void Statement::bind(int place, std::nullopt_t) { sqlite3_bind_null(statement_.get(), place); }

void Statement::bind(int place, double value) {
  sqlite3_bind_double(statement_.get(), place, value);
}

void Statement::bind(int place, std::string_view value) {
  const int code = sqlite3_bind_text64(statement_.get(), place, value.empty() ? "" : value.data(),
                                       value.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  require_sqlite(code, sqlite3_db_handle(statement_.get()), *path_);
}

void Statement::bind_integer(int place, std::int64_t value) {
  sqlite3_bind_int64(statement_.get(), place, value);
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

std::int64_t Statement::whole_number(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::optional<double> Statement::number(int column) const {
  if (is_null(column)) return std::nullopt;
  return sqlite3_column_double(statement_.get(), column);
}

std::string Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return bytes ? std::string(bytes, sqlite3_column_bytes(statement_.get(), column)) : "";
}

Database::Database(std::string path, bool may_create) : path_(std::move(path)) {
  sqlite3* opened = nullptr;
  // The prefix keeps SQLite from reading a name such as `:memory:` or `file:x` as more than a name.
  const std::string name = path_.starts_with('/') ? path_ : "./" + path_;
  const int code =
      sqlite3_open_v2(name.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(opened);
  require_sqlite(code, opened, path_);
  sqlite3_busy_timeout(opened, 10'000);
}

void Database::Close::operator()(sqlite3* handle) const noexcept { sqlite3_close_v2(handle); }

void Database::execute(const char* statements) {
  require_sqlite(sqlite3_exec(handle_.get(), statements, nullptr, nullptr, nullptr), handle_.get(),
                 path_);
}

std::int64_t Database::integer(std::string_view sql) const {
  Statement query = prepare(sql);
  return query.next() ? query.integer(0) : 0;
}

void Database::roll_back() noexcept {
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace fabricscope::history
