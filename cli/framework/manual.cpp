#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/framework/command_info.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

std::string synopsis(const CommandInfo& command) {
  std::string text = command.name;
  for (const OptionInfo& option : command.options) {
    if (!option.is_positional()) continue;
    const std::string word = option.names.front() + (option.is_repeatable ? "..." : "");
    text += option.is_required ? " " + word : " [" + word + "]";
  }
  for (const OptionInfo& option : command.options)
    if (option.is_required && !option.is_positional())
      text += fmt::format(" {} {}", option.names.front(), option.value);
  return text + (command.subcommands.empty() ? " [OPTIONS]" : " COMMAND");
}

std::string signature(const OptionInfo& option) {
  const bool shows_value = !option.is_positional() && !option.value.empty();
  return join(option.names, ", ") + (shows_value ? " " + option.value : "");
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

/// The leading zero-width character keeps a dot or an apostrophe from starting a request.
std::string roff_line(std::string_view text) {
  return "\\&" + with_backslashes(text, "\\-") + "\n";
}

constexpr std::string_view common_options =
    "Every command also takes --help, --quiet (-q) to log errors only, and --verbose (-v).";

/// By signature, the help that most commands give an option, where several do.
std::map<std::string, std::string> shared_helps(const std::vector<CommandInfo>& commands) {
  std::map<std::string, std::map<std::string, int>> counts;
  for (const CommandInfo& command : commands)
    for (const OptionInfo& option : command.options) ++counts[signature(option)][option.help];
  std::map<std::string, std::string> helps;
  for (const auto& [name, by_help] : counts) {
    const auto commonest =
        std::ranges::max_element(by_help, {}, [](const auto& entry) { return entry.second; });
    if (commonest->second > 1) helps[name] = commonest->first;
  }
  return helps;
}

std::string markdown_item(const std::string& name, const std::string& help) {
  return fmt::format("- `{}`: {}\n", name, with_backslashes(help, "*<"));
}

}  // namespace

std::string man_page(const std::vector<CommandInfo>& commands, const std::string& version) {
  const CommandInfo& program = commands.front();
  std::string page = fmt::format(".TH {0} 1 \"\" \"{0} {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n",
                                 program.name, version, program.description);
  for (const CommandInfo& command : commands) {
    if (&command == &program)
      page += ".SH SYNOPSIS\n" + roff_line(synopsis(command)) + ".SH DESCRIPTION\n" +
              roff_line("Results go to stdout and logs to stderr.") + roff_line(common_options);
    else
      page += ".SS " + roff_line(synopsis(command)) + roff_line(command.description + ".");
    for (const OptionInfo& option : command.options)
      page += ".TP\n.B " + roff_line(signature(option)) + roff_line(option.help);
  }
  return page +
         ".SH EXIT STATUS\n.TP\n0\nDone.\n.TP\n1\nA check that was asked for failed.\n"
         ".TP\n2\nBad input or usage.\n.TP\n3\nA failure at run time.\n"
         ".SH SEE ALSO\nThe manual and the examples in /usr/share/doc/fabricscope.\n";
}

std::string markdown_reference(const std::vector<CommandInfo>& commands) {
  std::string page =
      fmt::format("# {0} reference\n\nThis page is the output of `{0} --generate markdown`.\n{1}\n",
                  commands.front().name, common_options);
  const auto shared = shared_helps(commands);
  for (const CommandInfo& command : commands) {
    page += fmt::format("\n## `{}`\n\n{}.\n", synopsis(command), command.description);
    std::string own;
    std::vector<std::string> others;
    for (const OptionInfo& option : command.options) {
      const auto found = shared.find(signature(option));
      if (found == shared.end() || found->second != option.help)
        own += markdown_item(signature(option), option.help);
      else if (!option.is_positional())
        others.push_back("`" + option.names.back() + "`");
    }
    if (!others.empty()) own += "- [Shared](#shared-arguments): " + join(others, ", ") + "\n";
    if (!own.empty()) page += "\n" + own;
  }
  if (!shared.empty()) page += "\n## Shared arguments\n\n";
  for (const auto& [name, help] : shared) page += markdown_item(name, help);
  return page;
}

}  // namespace fabricscope
