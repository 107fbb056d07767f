#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace fabricscope {

/// A fresh folder that is removed with this object.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string file(const std::string& name) const { return path_ + "/" + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string path_;
};

/// A path below the root of the source tree.
std::string source_path(const std::string& relative);

/// The message of the InputError that `step` throws, or `no error`.
std::string input_error_of(const std::function<void()>& step);

}  // namespace fabricscope
