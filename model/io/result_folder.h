#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fabricscope {

struct ResultFile {
  std::string name;
  std::string text;
};

/// Replaces some files of a folder all together, and touches no others.
///
/// No system call does that. So the new files are written to a hidden folder first, and commit()
/// only renames: all old files out, then all new ones in. Old and new never lie side by side. Only
/// SIGKILL or a crash can stop it halfway, which leaves a journal for restore_results.
class ResultFolder {
 public:
  /// Makes the folder, waits for any other writer, and restores what an interrupted one left.
  explicit ResultFolder(std::string directory);
  /// Without a commit, leaves the old files as they were.
  ~ResultFolder();
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;

  /// The first file is the first to go and the last to come, so name one that every reader needs.
  void stage(const ResultFile& file);
  /// Has the commit remove a file of earlier results, unless one of that name is staged.
  void retire(std::string name);
  /// A folder in which the staged files can be read.
  std::string staged_path() const;
  /// Throws RunError, with the old files in place.
  void commit();

 private:
  class Lock;
  friend void restore_results(const std::string& directory);

  std::string directory_;
  std::unique_ptr<Lock> lock_;
  std::string staging_;
  std::vector<std::string> staged_;
  std::vector<std::string> retired_;
};

/// To call before the work: throws as writing these files would, or where one of them would
/// replace one of the `inputs`. Restores interrupted results, and changes nothing else.
void check_result_folder(const std::string& directory, std::span<const std::string> names,
                         std::span<const std::string> inputs = {});

/// Undoes a commit that was interrupted, and clears away what dead writers staged.
void restore_results(const std::string& directory);

/// Throws InputError if the file's folder is in the middle of a commit.
void refuse_unfinished_results(const std::string& file);

/// Whether the file starts as this program starts one of that format. A user's file of the same
/// name does not.
bool is_written_as(const std::string& path, std::string_view format);

}  // namespace fabricscope
