#include "model/io/run_id.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/random.h"
#include "model/basics/text.h"
#include "model/io/csv.h"
#include "model/io/json_reader.h"

namespace fabricscope {
namespace {

constexpr std::string_view run_id_key = "run_id";

}  // namespace

std::string make_run_id(std::initializer_list<std::string_view> contents) {
  constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz";
  std::uint64_t hash = 0;
  for (const std::string_view content : contents)
    hash = mix(hash, std::hash<std::string_view>()(content));
  std::string id(8, ' ');
  for (char& letter : id) {
    letter = letters[hash % letters.size()];
    hash /= letters.size();
  }
  return id;
}

std::string json_with_run_id(std::string json, std::string_view id) {
  constexpr std::string_view ending = "\n}\n";
  FABRICSCOPE_CHECK(json.ends_with(ending));
  if (!id.empty())
    json.insert(json.size() - ending.size(), fmt::format(",\n  \"{}\": \"{}\"", run_id_key, id));
  return json;
}

std::string csv_with_run_id(std::string_view table, std::string_view id) {
  std::string marked;
  marked.reserve(table.size() + std::ranges::count(table, '\n') * (id.size() + 1));
  std::string_view cell = run_id_key;
  bool is_quoted = false;
  while (!table.empty()) {
    const std::string_view line = table.substr(0, table.find('\n'));
    table.remove_prefix(std::min(line.size() + 1, table.size()));
    marked += line;
    if (line.find('"') != std::string_view::npos && std::ranges::count(line, '"') % 2 == 1)
      is_quoted = !is_quoted;
    if (!is_quoted) marked.append(1, ',').append(std::exchange(cell, id));
    marked += '\n';
  }
  return marked;
}

void SameRun::check(const JsonValue& file) {
  if (const std::string id = file.text_or(run_id_key); !id.empty())
    check(id, file.file_name(), "key");
}

void SameRun::check(const CsvRow& row) {
  const std::string_view id = row.cell(run_id_key);
  if (id.empty()) return;
  is_in_table_ = true;
  if (id != id_) check(id, fmt::format("{}:{}", row.file_name(), row.line()), "column");
}

void SameRun::check(std::string_view id, const std::string& file, std::string_view holder) {
  if (id_.empty()) {
    id_ = id;
    first_file_ = file;
  }
  if (id != id_)
    throw InputError(fmt::format(
        "{} is from run {}, but {} from run {}; use files that were written together, or run "
        "again. To combine them on purpose, delete the {} {}",
        file, quote(id), first_file_, quote(id_), holder, run_id_key));
}

}  // namespace fabricscope
