#pragma once

#include <map>
#include <string>

#include "hw/cluster/cluster.h"

namespace fabricscope::hw {

inline const std::string agent_program = "fabricscope-agent";

struct AgentFile {
  std::string folder;
  std::string name;
  /// As `uname -m` says it. Empty for a script, which is taken to run anywhere.
  std::string architecture;
  std::string digest;
};

/// The local agents: `fabricscope-agent` and `fabricscope-agent-ARCH`, in `from_path` if that has
/// any, and otherwise beside this program.
class AgentFiles {
 public:
  explicit AgentFiles(const DeploySettings& settings);

  const std::string& folder() const { return folder_; }
  /// Throws InputError where there is none at all.
  void load();
  /// Null where none runs there.
  const AgentFile* for_architecture(std::string_view architecture) const;
  std::string how_to_get(std::string_view architecture) const;

 private:
  std::string folder_;
  bool is_as_asked_;
  std::vector<AgentFile> files_;
};

/// SHA-256, in hexadecimal.
std::string digest_of(std::string_view bytes);
/// Throws InputError.
std::string file_bytes(const std::string& path);

}  // namespace fabricscope::hw
