#include "tests/support/files.h"

#include <cstdlib>
#include <filesystem>

#include "model/basics/error.h"
#include "model/io/files.h"

namespace fabricscope {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "fabricscope-XXXXXX") {
  FABRICSCOPE_CHECK(mkdtemp(path_.data()) != nullptr);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, std::string_view content) const {
  write_file(file(name), content);
  return file(name);
}

std::string source_path(const std::string& relative) {
  return join_path(FABRICSCOPE_SOURCE_DIR, relative);
}

std::string input_error_of(const std::function<void()>& step) {
  try {
    step();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace fabricscope
