#pragma once

#include <string>
#include <vector>

namespace fabricscope {

struct OptionInfo {
  /// Such as `-o` and `--output`, or one word for a positional argument.
  std::vector<std::string> names;
  /// The word for its value, or its choices joined by `|`. Empty for a flag.
  std::string value;
  std::string help;
  bool is_required = false;
  bool is_repeatable = false;

  bool is_positional() const { return !names.front().starts_with('-'); }
};

/// What the parser knows of one command.
struct CommandInfo {
  /// With the program's name, such as `fabricscope topo show`.
  std::string name;
  std::string description;
  std::vector<OptionInfo> options;
  std::vector<std::string> subcommands;
};

/// These take a program's commands, the program itself first.
std::string man_page(const std::vector<CommandInfo>& commands, const std::string& version);
std::string markdown_reference(const std::vector<CommandInfo>& commands);
std::string bash_completion(const std::vector<CommandInfo>& commands);

}  // namespace fabricscope
