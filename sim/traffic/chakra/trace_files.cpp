#include "sim/traffic/chakra/trace_files.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "model/basics/progress.h"
#include "model/basics/sort_unique.h"
#include "sim/traffic/workloads/program_builder.h"

namespace fabricscope::chakra {
namespace {

struct TraceName {
  std::string prefix;
  std::uint32_t rank;
};

std::optional<TraceName> split_trace_name(std::string_view name) {
  if (name.ends_with(".gz")) name.remove_suffix(3);
  if (!name.ends_with(".et")) return std::nullopt;
  name.remove_suffix(3);
  const std::size_t dot = name.rfind('.');
  const auto rank =
      dot == std::string_view::npos ? std::nullopt : parse_integer(name.substr(dot + 1));
  if (!rank || *rank < 0 || *rank > UINT32_MAX) return std::nullopt;
  return TraceName{std::string(name.substr(0, dot)), static_cast<std::uint32_t>(*rank)};
}

/// zlib reads a file that is not compressed as it stands.
std::string read_unzipped(const std::string& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw InputError(path + ": cannot be opened; check its permissions");
  std::string bytes;
  std::array<char, 1 << 16> buffer{};
  for (int count = 0; (count = gzread(file.get(), buffer.data(), buffer.size())) > 0;) {
    bytes.append(buffer.data(), count);
    if (bytes.size() > max_file_bytes)
      throw InputError(
          fmt::format("{}: is over {}; trace fewer iterations", path, format_size(max_file_bytes)));
  }
  int cause = Z_OK;
  const char* message = gzerror(file.get(), &cause);
  if (cause != Z_OK) throw InputError(fmt::format("{}; is it cut off or damaged?", message));
  if (bytes.empty()) throw InputError(path + ": is empty; write the trace again");
  return bytes;
}

std::map<std::uint32_t, std::string> files_by_rank(const std::string& prefix) {
  const std::filesystem::path path(prefix);
  std::map<std::uint32_t, std::string> files;
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator(
           path.has_parent_path() ? path.parent_path() : ".", unlisted)) {
    const auto name = split_trace_name(entry.path().filename().string());
    if (!name || name->prefix != path.filename().string()) continue;
    std::string& file = files[name->rank];
    const std::string found = (path.parent_path() / entry.path().filename()).string();
    if (!file.empty())
      throw InputError(fmt::format("{} and {} are both the trace of rank {}; remove one",
                                   std::min(file, found), std::max(file, found), name->rank));
    file = found;
  }
  return files;
}

}  // namespace

GroupTable read_group_table(const JsonValue& json) {
  GroupTable groups;
  for (const auto& [name, members] : json.members()) {
    std::vector<std::uint32_t>& ranks = groups[name];
    for (const JsonValue& rank : members.items()) ranks.push_back(rank.count(0, max_node_count));
    std::vector<std::uint32_t> distinct = ranks;
    sort_unique(distinct);
    if (ranks.empty() || distinct.size() < ranks.size())
      members.fail("a group is a list of different ranks, at least one");
  }
  return groups;
}

std::optional<TraceSet> read_trace_set(const std::string& path, std::size_t most_ranks) {
  const auto name = split_trace_name(path);
  std::error_code absent;
  if (!name && std::filesystem::exists(path, absent) &&
      !std::filesystem::is_directory(path, absent)) {
    if (!path.ends_with(".et") && !path.ends_with(".et.gz")) return std::nullopt;
    throw InputError(path + ": a Chakra trace has its rank in its name; name it PREFIX.0.et");
  }
  TraceSet set{name ? name->prefix : path};
  const std::map<std::uint32_t, std::string> files = files_by_rank(set.prefix);
  if (files.empty()) return std::nullopt;
  if (files.size() > most_ranks)
    throw InputError(
        fmt::format("{}: has the traces of {} ranks, and there is room for {}; use a "
                    "larger fabric",
                    set.prefix, files.size(), most_ranks));
  Progress progress("reading", "trace", files.size());
  std::size_t node_count = 0;
  for (const auto& [rank, file] : files) {
    if (rank != set.traces.size())
      throw InputError(
          fmt::format("{0}: rank {1} has no trace, though rank {2} has; add {0}.{1}.et", set.prefix,
                      set.traces.size(), rank));
    set.traces.push_back(decode_trace(file, read_unzipped(file)));
    if ((node_count += set.traces.back().nodes.size()) > max_generated_phase_count)
      throw InputError(
          fmt::format("{}: the traces have over {} nodes in all; trace fewer ranks or "
                      "iterations",
                      set.prefix, max_generated_phase_count));
    progress.advance();
  }
  if (const std::string file = set.prefix + ".groups.json"; path_exists(file))
    set.groups = read_group_table(JsonValue::read(file));
  return set;
}

}  // namespace fabricscope::chakra
