#include "model/io/result_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "model/basics/blocked_signals.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/files.h"

namespace fabricscope {
namespace {

namespace fs = std::filesystem;

/// A staging folder holds new/, old/, the list of the staged names and, during a commit, a journal.
constexpr std::string_view staging_prefix = ".fabricscope-staging-";
constexpr std::string_view staged_list_name = "staged";
constexpr std::string_view journal_name = "committing";
constexpr std::chrono::minutes longest_lock_wait(10);
/// As Linux limits a chain of links.
constexpr int max_link_depth = 40;

bool has_entry(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

std::vector<fs::path> staging_folders(const fs::path& directory) {
  std::vector<fs::path> found;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error))
    if (entry.path().filename().string().starts_with(staging_prefix)) found.push_back(entry.path());
  return found;
}

/// Puts the renames so far on the disk before any later one. Not every file system can.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

/// Where a result file is, where its new content waits, and where the old goes.
struct ResultPlaces {
  fs::path target;
  fs::path fresh;
  fs::path old;
  bool is_linked = false;
};

/// A link is written through. It may lead to another file system, which no rename reaches.
ResultPlaces places_of(const fs::path& staging, const std::string& name) {
  fs::path target = staging.parent_path() / name;
  if (!fs::is_symlink(target)) return {target, staging / "new" / name, staging / "old" / name};
  for (int depth = 0; depth < max_link_depth && fs::is_symlink(target); ++depth)
    target = target.parent_path() / fs::read_symlink(target);
  const std::string stem = target.string() + staging.filename().string();
  return {target, stem + ".new", stem + ".old", true};
}

std::vector<ResultPlaces> staged_places(const fs::path& staging) {
  std::vector<ResultPlaces> places;
  std::ifstream list(staging / staged_list_name);
  for (std::string name; std::getline(list, name);) places.push_back(places_of(staging, name));
  return places;
}

void move_if_present(const fs::path& from, const fs::path& to) {
  // What is moved out is deleted in the end, and a folder is never ours.
  if (fs::is_directory(fs::symlink_status(from)))
    throw fs::filesystem_error("rename", from, std::make_error_code(std::errc::is_a_directory));
  if (has_entry(from)) fs::rename(from, to);
}

/// Undoes a commit from any point. It may itself be interrupted and repeated.
void roll_back(const fs::path& staging) {
  const std::vector<ResultPlaces> staged = staged_places(staging);
  for (const ResultPlaces& file : staged)
    if (!has_entry(file.fresh)) move_if_present(file.target, file.fresh);
  const std::vector<fs::path> olds(fs::directory_iterator(staging / "old"), {});
  for (const fs::path& old : olds) fs::rename(old, staging.parent_path() / old.filename());
  for (const ResultPlaces& file : staged) move_if_present(file.old, file.target);
  sync_folder(staging.parent_path());
  fs::remove(staging / journal_name);
}

/// Keeps a staging folder whose commit is unfinished, since the old files are in it.
void discard_staging(const fs::path& staging) {
  if (has_entry(staging / journal_name)) return;
  std::error_code ignored;
  for (const ResultPlaces& file : staged_places(staging)) {
    fs::remove(file.fresh, ignored);
    fs::remove(file.old, ignored);
  }
  fs::remove_all(staging, ignored);
}

/// Under the lock, every staging folder is a dead writer's.
void clear_dead_writers(const std::string& directory) {
  for (const fs::path& staging : staging_folders(directory)) {
    if (has_entry(staging / journal_name)) {
      roll_back(staging);
      log_warning(directory + ": writing results was interrupted; the earlier ones are restored");
    }
    discard_staging(staging);
  }
}

}  // namespace

/// On a file, since NFS does not share the lock of a folder between machines.
class ResultFolder::Lock {
 public:
  explicit Lock(const std::string& directory) : path_(join_path(directory, ".fabricscope-lock")) {
    const auto deadline = std::chrono::steady_clock::now() + longest_lock_wait;
    while (!try_lock(directory)) {
      close(descriptor_);
      if (std::chrono::steady_clock::now() > deadline)
        throw RunError(directory + ": another command keeps writing here; end it, or change -o");
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  ~Lock() {
    unlink(path_.c_str());
    close(descriptor_);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  /// False on a file system without locks.
  bool is_exclusive() const { return is_exclusive_; }

 private:
  bool try_lock(const std::string& directory) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    // In a shared folder it may be another user's.
    if (descriptor_ < 0 && errno == EACCES && has_entry(path_))
      descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail_to_write(directory, errno);
    is_exclusive_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (!is_exclusive_) return errno != EWOULDBLOCK;
    // The last holder may have removed this very file.
    struct stat held {};
    struct stat named {};
    return fstat(descriptor_, &held) == 0 && stat(path_.c_str(), &named) == 0 &&
           held.st_ino == named.st_ino;
  }

  std::string path_;
  int descriptor_ = -1;
  bool is_exclusive_ = false;
};

ResultFolder::ResultFolder(std::string directory) : directory_(std::move(directory)) {
  make_directory(directory_);
  lock_ = std::make_unique<Lock>(directory_);
  if (lock_->is_exclusive()) clear_dead_writers(directory_);
  staging_ = join_path(directory_, std::string(staging_prefix) + "XXXXXX");
  if (mkdtemp(staging_.data()) == nullptr) fail_to_write(directory_, errno);
  // So that whoever may write the results may also see and undo an interrupted commit.
  std::error_code ignored;
  fs::permissions(staging_, fs::status(directory_, ignored).permissions(), ignored);
}

ResultFolder::~ResultFolder() {
  try {
    discard_staging(staging_);
  } catch (const std::exception& error) {
    log_debug(error.what());
  }
}

std::string ResultFolder::staged_path() const { return join_path(staging_, "new"); }

void ResultFolder::stage(const ResultFile& file) {
  const std::string path = join_path(directory_, file.name);
  refuse_folder_as_file(path);
  write_file_for(path, join_path(staged_path(), file.name), file.text);
  // A device or a pipe has no old content to keep.
  if (std::error_code error; fs::is_other(path, error)) return write_file(path, file.text);
  staged_.push_back(file.name);
  const ResultPlaces places = places_of(staging_, file.name);
  if (!places.is_linked) return;
  write_file_for(path, join_path(staging_, std::string(staged_list_name)), join(staged_, "\n"));
  write_file_for(path, places.fresh, file.text);
}

void ResultFolder::retire(std::string name) { retired_.push_back(std::move(name)); }

void ResultFolder::commit() {
  const fs::path staging = staging_;
  make_directory(staging / "old");
  write_file_for(directory_, staging / staged_list_name, join(staged_, "\n"));
  std::vector<ResultPlaces> staged = staged_places(staging);
  sync_folder(staged_path());

  const BlockedSignals blocked;
  write_file_for(directory_, staging / journal_name, "");
  sync_folder(staging);
  try {
    for (const ResultPlaces& file : staged) move_if_present(file.target, file.old);
    for (const std::string& name : retired_)
      if (!has_entry(staging / "new" / name))
        move_if_present(staging.parent_path() / name, staging / "old" / name);
    sync_folder(directory_);
    std::ranges::reverse(staged);
    for (const ResultPlaces& file : staged) fs::rename(file.fresh, file.target);
    sync_folder(directory_);
    fs::remove(staging / journal_name);
  } catch (const fs::filesystem_error& error) {
    roll_back(staging);
    throw RunError(
        fmt::format("{}: cannot replace {}: {}; the earlier results stay. Mend that, or change -o",
                    directory_, error.path1().filename().string(), error.code().message()));
  }
  sync_folder(staging);
  // Here, since a signal that was held back leaves no time for the destructor.
  discard_staging(staging);
  lock_.reset();
}

void check_result_folder(const std::string& directory, std::span<const std::string> names,
                         std::span<const std::string> inputs) {
  restore_results(directory);
  for (const std::string& name : names) {
    const std::string path = join_path(directory, name);
    if (!has_entry(path)) continue;
    check_writable_file(path);
    for (const std::string& input : inputs)
      if (std::error_code missing; fs::equivalent(input, path, missing))
        throw InputError(fmt::format(
            "{}: the results would overwrite this input; rename it, or change -o", input));
  }
}

void restore_results(const std::string& directory) {
  if (staging_folders(directory).empty()) return;
  const ResultFolder::Lock lock(directory);
  if (lock.is_exclusive()) clear_dead_writers(directory);
}

void refuse_unfinished_results(const std::string& file) {
  const fs::path parent = fs::path(file).parent_path();
  const std::string directory = parent.empty() ? "." : parent.string();
  for (const fs::path& staging : staging_folders(directory))
    if (has_entry(staging / journal_name))
      throw InputError(fmt::format(
          "{}: the results in its folder are only half replaced; `fabricscope report {}` restores "
          "the earlier ones from {}",
          file, directory, (staging / "old").string()));
}

bool is_written_as(const std::string& path, std::string_view format) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return false;
  const std::string expected = fmt::format("{{\n  \"format\": \"{}\",\n", format);
  std::string start(expected.size(), '\0');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == expected;
}

}  // namespace fabricscope
