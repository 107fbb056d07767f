#include "hw/cluster/agent_files.h"

#include <elf.h>
#include <fmt/format.h>
#include <openssl/sha.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/io/files.h"

namespace fabricscope::hw {
namespace {

std::vector<std::string> agent_names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const char* suffix : {"", "-x86_64", "-aarch64"})
    if (path_exists(join_path(folder, agent_program + suffix)))
      names.push_back(agent_program + suffix);
  return names;
}

std::string architecture_of(std::string_view program) {
  Elf64_Ehdr head{};
  if (program.size() < sizeof head || !program.starts_with(ELFMAG)) return {};
  std::memcpy(&head, program.data(), sizeof head);
  return head.e_machine == EM_X86_64 ? "x86_64" : head.e_machine == EM_AARCH64 ? "aarch64" : "";
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string file_bytes(const std::string& path) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf()))
    throw InputError(path + " is empty or cannot be read");
  return std::move(bytes).str();
}

AgentFiles::AgentFiles(const DeploySettings& settings)
    : folder_(settings.from_path),
      is_as_asked_(folder_.empty() || !agent_names_in(folder_).empty()) {
  if (folder_.empty() || !is_as_asked_)
    folder_ = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  folder_ = std::filesystem::absolute(folder_);
}

void AgentFiles::load() {
  for (std::string& name : agent_names_in(folder_)) {
    const std::string bytes = file_bytes(join_path(folder_, name));
    files_.push_back({folder_, std::move(name), architecture_of(bytes), digest_of(bytes)});
  }
  if (files_.empty())
    throw InputError(
        fmt::format("{} is not in {}; set from_path to its folder", agent_program, folder_));
  if (!is_as_asked_)
    log_warning(
        fmt::format("from_path holds no {}; installing the one in {}", agent_program, folder_));
}

const AgentFile* AgentFiles::for_architecture(std::string_view architecture) const {
  for (const std::string_view wanted : {architecture, std::string_view()})
    for (const AgentFile& file : files_)
      if (file.architecture == wanted) return &file;
  return nullptr;
}

std::string AgentFiles::how_to_get(std::string_view architecture) const {
  return fmt::format(
      "the host is {0}, and {1} has no agent for that; {2} as {1}/{3}-{0}", architecture, folder_,
      architecture == "aarch64"
          ? "run `./quickstart.sh arm64` in the source tree, and put its agent there"
          : "run `./quickstart.sh live` on such a machine with Debian 12, and put its agent there",
      agent_program);
}

}  // namespace fabricscope::hw
