#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace fabricscope::history {

/// A prepared statement. Values are always bound, never pasted into the SQL.
class Statement {
 public:
  Statement(sqlite3& database, const std::string& path, std::string_view sql);

  /// Binds the parameters in order and runs a statement that gives no rows.
  template <typename... Values>
  void run(const Values&... values) {
    with(values...).next();
  }
  /// Binds the parameters in order, ready for `next`.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int place = 0;
    (bind(++place, values), ...);
    return *this;
  }
  /// Moves to the next row, if there is one.
  bool next();

  template <std::integral T = std::int64_t>
  T integer(int column) const {
    return static_cast<T>(whole_number(column));
  }
  template <std::integral T = std::int64_t>
  std::optional<T> optional_integer(int column) const {
    return is_null(column) ? std::nullopt : std::optional(integer<T>(column));
  }
  std::optional<double> number(int column) const;
  std::string text(int column) const;

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const noexcept;
  };

  void reset();
  void bind(int place, std::nullopt_t);
  void bind(int place, double value);
  void bind(int place, std::string_view value);
  void bind_integer(int place, std::int64_t value);
  template <std::integral T>
  void bind(int place, T value) {
    bind_integer(place, static_cast<std::int64_t>(value));
  }
  template <typename T>
  void bind(int place, const std::optional<T>& value) {
    value ? bind(place, *value) : bind(place, std::nullopt);
  }
  bool is_null(int column) const;
  std::int64_t whole_number(int column) const;

  const std::string* path_;
  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
};

/// An SQLite file. One that is missing, damaged or no database throws InputError, and any other
/// failure RunError; both name the file.
class Database {
 public:
  Database(std::string path, bool may_create);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  const std::string& path() const { return path_; }
  void execute(const char* statements);
  Statement prepare(std::string_view sql) const { return {*handle_, path_, sql}; }
  /// The first column of a query's first row; 0 where there is none.
  std::int64_t integer(std::string_view sql) const;

  /// Keeps all of `body`'s changes or none, and shows it one state of the file.
  template <typename Body>
  void transaction(const Body& body) {
    execute("BEGIN");
    try {
      body();
      execute("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  struct Close {
    void operator()(sqlite3* handle) const noexcept;
  };
  void roll_back() noexcept;

  std::string path_;
  std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace fabricscope::history
