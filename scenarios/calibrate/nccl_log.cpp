#include "scenarios/calibrate/nccl_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/basics/text.h"
#include "model/io/lines.h"

namespace fabricscope {
namespace {

using Words = std::span<const std::string_view>;

/// As nccl-tests names its programs, without `_`.
constexpr std::array<std::pair<std::string_view, Pattern>, 6> test_names{
    {{"allreduce", Pattern::all_reduce},
     {"allgather", Pattern::all_gather},
     {"reducescatter", Pattern::reduce_scatter},
     {"alltoall", Pattern::all_to_all},
     {"broadcast", Pattern::broadcast},
     {"sendrecv", Pattern::send_next}}};

constexpr std::array<std::pair<std::string_view, GpuKind>, 10> gpu_names{
    {{"V100", GpuKind::volta},
     {"A100", GpuKind::ampere},
     {"A800", GpuKind::ampere},
     {"H100", GpuKind::hopper},
     {"H20", GpuKind::hopper},
     {"H800", GpuKind::hopper},
     {"B100", GpuKind::blackwell},
     {"B200", GpuKind::blackwell},
     {"B300", GpuKind::blackwell},
     {"GB10", GpuKind::blackwell}}};

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::optional<Pattern> pattern_in(std::string_view name) {
  std::string plain = to_lower(name);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == '-'; });
  for (const auto& [word, pattern] : test_names)
    if (has_text(plain, word) && !has_text(plain, "alltoallv")) return pattern;
  return std::nullopt;
}

bool is_data_type(std::string_view word) {
  constexpr std::array<std::string_view, 8> starts{"float", "half", "double", "bfloat",
                                                   "int",   "uint", "char",   "f8e"};
  return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
}

bool is_cell(std::string_view word) { return word == "N/A" || parse_number(word).has_value(); }

/// A line without the tags of mpirun, such as `[1,0]<stdout>:`, which also stand inside rows.
std::string without_tags(std::string_view line) {
  std::string text(line);
  for (const std::string_view tag : {"]<stdout>:", "]<stderr>:"}) {
    for (std::size_t end = 0; (end = text.find(tag, end)) != std::string::npos; end += tag.size()) {
      const std::size_t start = text.find_last_not_of("0123456789,", end - 1);
      if (end > 0 && start != std::string::npos && text[start] == '[')
        std::fill_n(&text[start], end + tag.size() - start, ' ');
    }
  }
  return text;
}

class NcclLogReader {
 public:
  NcclLogReader(const TextFile& file, std::optional<Pattern> pattern)
      : file_(file), lines_(file, Lines::Comments::kept), wanted_(pattern) {}

  NcclLog read() {
    while (lines_.next()) {
      const std::string text = without_message(without_tags(lines_.text()));
      const std::vector<std::string_view> words = split_words(text);
      if (!read_heading(text, words) && !begin_row(words)) go_on_with_row(words);
    }
    end_table();
    if (table_count_ == 0)
      throw InputError(file_.name +
                       ": has no row of nccl-tests with a size above 0; give what a program such "
                       "as all_reduce_perf prints");
    return std::move(log_);
  }

 private:
  struct Table {
    std::uint64_t line = 0;
    std::string name;
    std::map<std::int64_t, std::string> hosts;
    std::optional<GpuKind> gpu;
    bool is_split = false;
    std::optional<bool> has_root;
    std::vector<NcclTest::Row> rows;
    /// Of the row with the highest rate.
    double algbw = 0;
    double busbw = 0;
    bool reduces = false;
    bool is_checked_only_out_of_place = false;
  };
  struct OpenRow {
    std::uint64_t line = 0;
    std::uint64_t size_bytes = 0;
    std::vector<std::optional<double>> cells;
  };

  /// Cuts off `HOST:PID:TID [GPU] NCCL INFO ...`, which may follow a number with no space between.
  std::string without_message(std::string text) const {
    const std::size_t message = std::min(text.find(" NCCL INFO"), text.find(" NCCL WARN"));
    if (message == std::string::npos) return text;
    const std::size_t device = text.rfind(" [", message);
    const std::size_t end = device == std::string::npos || device == 0 ? message : device;
    const std::size_t start = end == 0 ? 0 : text.find_last_of(" \t", end - 1) + 1;
    const std::string_view word =
        std::string_view(text).substr(start, text.find(':', start) - start);
    std::size_t kept = word.starts_with("N/A") ? 3 : word.find_first_not_of("-.0123456789");
    // A host's name may itself begin with a digit.
    if (!table_.hosts.empty() && word.ends_with(table_.hosts.begin()->second))
      kept = word.size() - table_.hosts.begin()->second.size();
    text.resize(start + (kept == std::string::npos ? 0 : kept));
    return text;
  }

  bool read_heading(std::string_view text, Words words) {
    const auto hash = std::ranges::find_if(words, [](auto word) { return word.ends_with('#'); });
    if (hash == words.end()) return false;
    const Words rest(hash + 1, words.end());
    const bool names_test = has_text(text, "Collective test starting");
    const bool names_rank = rest.size() > 4 && rest[0] == "Rank";
    const bool begins = names_test || names_rank || has_text(text, " nThread ");
    if (begins) end_row();
    if (begins && (!table_.rows.empty() || names_test)) end_table();
    if (names_test) table_.name = rest.back();
    if (has_text(text, " nThread ")) table_.hosts.clear();
    if (names_rank) read_rank(text, rest);
    if (rest.size() > 4 && rest[0] == "size") {
      end_row();
      table_.has_root = std::ranges::count(rest, "root") > 0;
    }
    return true;
  }

  void read_rank(std::string_view text, Words words) {
    const auto rank = parse_integer(words[1]);
    const auto on = std::ranges::find(words, "on");
    if (!rank || *rank < 0 || words.end() - on < 2)
      lines_.fail("expected '# Rank N ... on HOST'; is the line cut off?");
    table_.is_split = table_.is_split || (words[2] == "Group" && words[3] != "0");
    if (!table_.hosts.emplace(*rank, on[1]).second && !table_.is_split)
      lines_.fail(
          fmt::format("rank {} is listed twice, as when the processes were started without "
                      "MPI and each ran alone; run the test again",
                      *rank));
    for (const auto& [name, kind] : gpu_names)
      if (has_text(text.substr(text.rfind(']') + 1), name)) table_.gpu = kind;
  }

  bool begin_row(Words words) {
    for (std::size_t type = 2; type < words.size(); ++type) {
      const auto size = parse_integer(words[type - 2]);
      if (!is_data_type(words[type]) || !size || !parse_integer(words[type - 1])) continue;
      end_row();
      if (*size < 0 || *size > static_cast<std::int64_t>(max_message_bytes))
        lines_.fail(quote(words[type - 2]) + " is no size of a buffer");
      Words cells = words.subspan(type + 1);
      if (!cells.empty() && !is_cell(cells[0])) {
        table_.reduces = cells[0] != "none";
        cells = cells.subspan(1);
      }
      row_ = {lines_.number(), static_cast<std::uint64_t>(*size)};
      add_cells(cells);
      return true;
    }
    return false;
  }

  void go_on_with_row(Words words) {
    // srun's label.
    if (!words.empty() && words[0].ends_with(':')) words = words.subspan(1);
    if (row_.line > 0 && row_.cells.size() < 8 && std::ranges::all_of(words, is_cell))
      add_cells(words);
  }

  void add_cells(Words words) {
    for (const std::string_view word : words)
      if (!word.ends_with(':')) row_.cells.push_back(parse_number(word));
  }

  void end_row() {
    const OpenRow row = std::exchange(row_, {});
    if (row.size_bytes == 0) return;
    std::span cells = row.cells;
    if (!cells.empty() && table_.has_root.value_or(cells.size() % 4 == 1)) cells = cells.subspan(1);
    const double time_us = cells.size() < 4 ? 0 : cells[0].value_or(0);
    const double algbw = time_us > 0 ? cells[1].value_or(-1) : -1;
    const double rate = static_cast<double>(row.size_bytes) / 1e3 / std::max(time_us, 1e-9);
    if (algbw < 0 || time_us > 1e11 || std::abs(rate - algbw) > 0.011 + 0.02 * algbw) {
      ++damaged_count_;
      if (first_damaged_line_ == 0) first_damaged_line_ = row.line;
      return;
    }
    if (table_.rows.empty()) table_.line = row.line;
    table_.rows.push_back({row.size_bytes, time_us * 1e3});
    if (algbw < table_.algbw) return;
    table_.algbw = algbw;
    table_.busbw = cells[2].value_or(0);
    table_.is_checked_only_out_of_place = cells.size() >= 8 && cells[3] && !cells[7];
  }

  /// Whether the table's two bandwidths stand in the ratio that the pattern gives them.
  bool fits(Pattern pattern) const {
    const auto [algorithm, bus] = bandwidths_of({pattern, 1}, table_.hosts.size(), Duration(1));
    const bool reduces = pattern == Pattern::all_reduce || pattern == Pattern::reduce_scatter;
    return std::abs(table_.busbw - table_.algbw * bus / algorithm) <= 0.021 &&
           (table_.reduces == reduces || pattern == Pattern::send_next);
  }

  Pattern unnamed_pattern() const {
    if (wanted_ && !fits(*wanted_))
      fail_at_line(file_, table_.line,
                   fmt::format("the columns redop, algbw and busbw are not those of {}; name the "
                               "pattern that was run, or none",
                               name_of(*wanted_)));
    if (wanted_) return *wanted_;
    const auto named = pattern_in(file_.name.substr(file_.name.rfind('/') + 1));
    if (named && fits(*named)) return *named;
    for (const Pattern pattern : {Pattern::all_reduce, Pattern::reduce_scatter})
      // Between two ranks, reduce and sendrecv look like all-reduce.
      if (fits(pattern) && table_.hosts.size() > 2) return pattern;
    if (fits(Pattern::all_to_all) && table_.is_checked_only_out_of_place)
      return Pattern::all_to_all;
    fail_at_line(file_, table_.line,
                 "neither the log nor its name says which collective this is; give --pattern");
  }

  void end_table() {
    end_row();
    if (damaged_count_ > 0) {
      const std::string cause = fmt::format("{} cut off, or with a time that is not size / algbw",
                                            count_of(std::exchange(damaged_count_, 0), "row"));
      if (table_.rows.empty())
        fail_at_line(file_, first_damaged_line_, cause + "; give the log as it was written");
      log_.warnings.push_back(fmt::format("{}:{}: left out {}", file_.name,
                                          std::exchange(first_damaged_line_, 0), cause));
    }
    if (!table_.rows.empty()) keep_table();
    table_ = {};
  }

  void keep_table() {
    ++table_count_;
    const auto leave_out = [&](std::string_view why) {
      log_.warnings.push_back(
          fmt::format("{}:{}: left out a table {}", file_.name, table_.line, why));
    };
    if (table_.is_split) return leave_out("of several groups at once");
    if (table_.hosts.empty())
      fail_at_line(file_, table_.line,
                   "no lines '# Rank N ... on HOST' come before this row; give the whole log");
    NcclTest test{.file_name = file_.name, .gpu = table_.gpu, .rows = table_.rows};
    std::map<std::string_view, std::uint32_t> numbers;
    for (const auto& [rank, host] : table_.hosts) {
      if (rank != std::ssize(test.hosts))
        fail_at_line(
            file_, table_.line,
            fmt::format("the line of rank {} is missing before this row; give the whole log",
                        test.hosts.size()));
      test.hosts.push_back(numbers.try_emplace(host, numbers.size()).first->second);
    }
    if (test.hosts.size() < 2) return leave_out("of one rank");
    const auto pattern = table_.name.empty() ? unnamed_pattern() : pattern_in(table_.name);
    if (!pattern) return leave_out("of " + quote(table_.name) + ", which is not simulated");
    test.pattern = *pattern;
    if (!wanted_ || wanted_ == pattern) log_.tests.push_back(std::move(test));
  }

  const TextFile& file_;
  Lines lines_;
  std::optional<Pattern> wanted_;
  NcclLog log_;
  Table table_;
  OpenRow row_;
  std::size_t table_count_ = 0;
  std::size_t damaged_count_ = 0;
  std::uint64_t first_damaged_line_ = 0;
};

}  // namespace

NcclLog read_nccl_log(const TextFile& file, std::optional<Pattern> pattern) {
  return NcclLogReader(file, pattern).read();
}

}  // namespace fabricscope
