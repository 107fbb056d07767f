#include "model/io/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/basics/units.h"

namespace fabricscope {
namespace {

namespace fs = std::filesystem;

struct CloseStream {
  void operator()(std::FILE* stream) const noexcept { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

std::string system_failure(const std::string& path, std::string_view action) {
  return fmt::format("{}: cannot {}: {}", path, action, std::strerror(errno));
}

void check_utf8(const std::string& path, std::string_view text) {
  // UTF-16 passes as UTF-8 with zero bytes in it.
  const std::string_view valid(text.begin(), utf8::find_invalid(text.begin(), text.end()));
  const std::string_view good = valid.substr(0, valid.find('\0'));
  if (good.size() < text.size())
    throw InputError(fmt::format("{}:{}: this is not UTF-8 text; save the file with UTF-8 encoding",
                                 path, std::count(good.begin(), good.end(), '\n') + 1));
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i)
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  text.resize(kept);
}

Stream open_for_writing(const std::string& path, int flags, FileAccess access) {
  const mode_t mode = access == FileAccess::owner_only ? 0600 : 0666;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode);
  return Stream(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"));
}

bool write_all(std::FILE* stream, std::string_view content) {
  return (content.empty() || std::fwrite(content.data(), content.size(), 1, stream) == 1) &&
         std::fflush(stream) == 0;
}

fs::path file_behind(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error) ? fs::canonical(path) : fs::path(path);
}

/// Only writing tells: permissions say nothing of a full disk, of /proc, or of what root may do.
void try_writing_beside(const std::string& shown_path, fs::path path) {
  struct stat status {};
  while (path.has_parent_path() && lstat(path.parent_path().c_str(), &status) != 0) {
    if (errno != ENOENT) fail_to_write(shown_path, errno);
    path = path.parent_path();
  }
  std::string trial = path.string() + ".XXXXXX";
  const int descriptor = mkostemp(trial.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to_write(shown_path, errno);
  const int cause = write(descriptor, "\n", 1) == 1 ? 0 : errno;
  close(descriptor);
  unlink(trial.c_str());
  if (cause != 0) fail_to_write(shown_path, cause);
}

}  // namespace

TextFile read_text_file(const std::string& path, std::uint64_t limit_bytes) {
  const Stream stream(std::fopen(path.c_str(), "rbe"));
  struct stat status {};
  if (!stream || fstat(fileno(stream.get()), &status) != 0)
    throw InputError(system_failure(path, "read"));
  const auto check_size = [&](std::uint64_t size_bytes) {
    if (size_bytes > limit_bytes)
      throw InputError(
          fmt::format("{}: the file is beyond the limit of {}", path, format_size(limit_bytes)));
  };
  check_size(status.st_size);
  std::string text;
  text.reserve(status.st_size);
  std::string block(1 << 16, '\0');
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), stream.get())) {
    check_size(text.size() + size);
    text.append(block, 0, size);
  }
  if (std::ferror(stream.get()) != 0) throw InputError(system_failure(path, "read"));
  unify_line_ends(text);
  check_utf8(path, text);
  if (utf8::starts_with_bom(text.begin(), text.end())) text.erase(0, sizeof utf8::bom);
  if (trim(text).empty()) throw InputError(path + ": the file is empty");
  return {path, std::move(text)};
}

void write_file(const std::string& path, std::string_view content, FileAccess access) {
  refuse_folder_as_file(path);
  std::error_code error;
  // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
  if (fs::is_other(path, error)) {
    const Stream stream = open_for_writing(path, 0, access);
    if (!stream || !write_all(stream.get(), content)) throw RunError(system_failure(path, "write"));
    return;
  }
  write_file_for(path, file_behind(path), content, access);
}

void write_file_for(const std::string& shown_path, const std::string& path,
                    std::string_view content, FileAccess access) {
  if (const fs::path folder = fs::path(path).parent_path(); !folder.empty()) make_directory(folder);
  const std::string draft = fmt::format("{}.{}.tmp", path, gettid());
  std::error_code error;
  fs::remove(draft, error);
  const Stream stream = open_for_writing(draft, O_CREAT | O_EXCL, access);
  if (!stream || !write_all(stream.get(), content) || fsync(fileno(stream.get())) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    fs::remove(draft, error);
    fail_to_write(shown_path, cause);
  }
}

void check_writable_file(const std::string& path) {
  refuse_folder_as_file(path);
  if (std::error_code error; !fs::is_other(path, error))
    try_writing_beside(path, file_behind(path));
  else if (access(path.c_str(), W_OK) != 0)
    fail_to_write(path, errno);
}

void check_writable_folder(const std::string& path) {
  if (path.empty()) throw InputError("'' is no folder; name one, or . for this one");
  try_writing_beside(path, fs::path(path) / ".fabricscope");
}

void refuse_folder_as_file(const std::string& path) {
  if (std::error_code error; fs::is_directory(path, error) || !fs::path(path).has_filename())
    throw InputError(quote(path) + " is a folder; name a file to write, or move the folder away");
}

void fail_to_write(const std::string& path, int cause) {
  const std::string failure = fmt::format("{}: cannot write: {}", path, std::strerror(cause));
  if (cause == ENOSPC || cause == EDQUOT)
    throw RunError(failure + "; make room, or write elsewhere");
  if (cause == EFBIG) throw RunError(failure + "; raise `ulimit -f`, or write elsewhere");
  if (cause == EIO) throw RunError(failure + "; check the disk, or write elsewhere");
  throw InputError(failure + "; name a place that you may write to");
}

void make_directory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    throw InputError(fmt::format("{}: cannot make this folder: {}", path, error.message()));
}

bool path_exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

std::string join_path(const std::string& directory, const std::string& name) {
  return std::filesystem::path(directory) / name;
}

std::string path_beside(const std::string& file, const std::string& name) {
  return std::filesystem::path(file).parent_path() / name;
}

}  // namespace fabricscope
