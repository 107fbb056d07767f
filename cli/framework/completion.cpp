#include <fmt/core.h>

#include <algorithm>

#include "cli/framework/command_info.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// The `case` branches of one command, matched against `COMMAND:PREVIOUS_WORD`.
std::string completion_branches(const CommandInfo& command) {
  std::string branches;
  std::vector<std::string> flags{"--help"};
  for (const OptionInfo& option : command.options) {
    if (option.is_positional()) continue;
    flags.push_back(option.names.back());
    if (option.value.empty()) continue;
    std::string choices = option.value.find('|') == std::string::npos ? "" : option.value;
    std::replace(choices.begin(), choices.end(), '|', ' ');
    for (const std::string& name : option.names)
      branches += fmt::format("    '{}:{}') words='{}' ;;\n", command.name, name, choices);
  }
  return branches + fmt::format("    '{}:'*) words='{}' flags='{}' ;;\n", command.name,
                                join(command.subcommands, " "), join(flags, " "));
}

}  // namespace

std::string bash_completion(const std::vector<CommandInfo>& commands) {
  std::vector<std::string> names;
  std::string branches;
  for (const CommandInfo& command : commands) {
    names.push_back("'" + command.name + "'");
    branches += completion_branches(command);
  }
  return fmt::format(R"(# shellcheck shell=bash
_complete_{0}() {{
  local command={0} word words='' flags='' typed=${{COMP_WORDS[COMP_CWORD]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
    {1}) command+=" $word" ;;
    esac
  done
  case "$command:${{COMP_WORDS[COMP_CWORD - 1]}}" in
{2}  esac
  [[ $typed == -* ]] && words=$flags
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
}}
complete -o default -F _complete_{0} {0}
)",
                     commands.front().name, join(names, " | "), branches);
}

}  // namespace fabricscope
