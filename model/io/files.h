#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fabricscope {

inline constexpr std::uint64_t max_file_bytes = std::uint64_t{1} << 30;

/// A text file's content, with `\n` for every line end, and the name to use in messages.
struct TextFile {
  std::string name;
  std::string text;
};

/// Reads UTF-8 and drops a byte-order mark. Throws InputError, naming the file, if it is missing,
/// empty, not UTF-8 or over the limit.
TextFile read_text_file(const std::string& path, std::uint64_t limit_bytes = max_file_bytes);

enum class FileAccess { shared, owner_only };

/// Replaces a file atomically and makes its folder. Throws InputError for a path that cannot be
/// written, and RunError when writing fails; the old content then stays.
void write_file(const std::string& path, std::string_view content,
                FileAccess access = FileAccess::shared);

/// Writes a file on behalf of `shown_path`, which is the one that errors name.
void write_file_for(const std::string& shown_path, const std::string& path,
                    std::string_view content, FileAccess access = FileAccess::shared);

/// To call before the work: throw as write_file would for this file, or for one in this folder.
/// They leave nothing behind, and make no folder.
void check_writable_file(const std::string& path);
void check_writable_folder(const std::string& path);

/// Throws InputError where a path names a folder.
void refuse_folder_as_file(const std::string& path);
/// Throws for an `errno`: RunError where room or the device failed, otherwise InputError.
[[noreturn]] void fail_to_write(const std::string& path, int cause);

/// Makes a folder with its parents.
void make_directory(const std::string& path);

bool path_exists(const std::string& path);
std::string join_path(const std::string& directory, const std::string& name);
/// Resolves a name found inside a file against that file's folder.
std::string path_beside(const std::string& file, const std::string& name);

}  // namespace fabricscope
