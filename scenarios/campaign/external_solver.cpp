#include "scenarios/campaign/external_solver.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "model/basics/process.h"
#include "model/basics/text.h"
#include "model/io/diagnosis_file.h"

namespace fabricscope {
namespace {

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "fabricscope-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

ExternalSolver::ExternalSolver(const std::string& command, std::chrono::seconds timeout)
    : timeout_(timeout) {
  if (std::filesystem::is_regular_file(command)) {
    // Without a slash, a name would be looked up in PATH alone.
    words_.push_back(command.find('/') == std::string::npos ? "./" + command : command);
  } else {
    for (const std::string_view word : split_words(command)) words_.emplace_back(word);
  }
  if (words_.empty()) throw InputError("--solver: name a program");
}

Diagnosis ExternalSolver::solve(RunFiles& files, std::uint64_t seed) const {
  const ScratchFolder folder;
  for (const ResultFile& file : files.take().files)
    write_file(join_path(folder.path(), file.name), file.text);
  ProcessSpec spec{.arguments = words_, .timeout = timeout_, .output_limit_bytes = max_file_bytes};
  spec.arguments.insert(spec.arguments.end(),
                        {"--plan", join_path(folder.path(), "plan.json"), "--measurements",
                         join_path(folder.path(), "measurements.csv"), "--counters",
                         join_path(folder.path(), "counters.csv")});
  ProcessResult result = run_process(spec);
  const std::string name = fmt::format("--solver {} with seed {}", quote(join(words_, " ")), seed);
  if (!result.succeeded) throw InputError(fmt::format("{} failed: {}", name, trim(result.errors)));
  if (trim(result.output).empty())
    throw InputError(name + R"( printed nothing; it must print JSON such as {"findings": []})");
  return read_diagnosis(JsonValue::parse({"the output of " + name, std::move(result.output)}));
}

}  // namespace fabricscope
