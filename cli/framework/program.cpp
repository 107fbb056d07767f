#include "cli/framework/program.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "cli/framework/command_info.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/printable.h"
#include "model/basics/progress.h"
#include "model/basics/text.h"
#include "model/io/files.h"

namespace fabricscope {
namespace {

const CLI::App& chosen_command(const CLI::App& root) {
  const std::vector<CLI::App*> chosen = root.get_subcommands();
  return chosen.empty() ? root : chosen_command(*chosen.front());
}

std::string full_name(const CLI::App& app) {
  return (app.get_parent() != nullptr ? full_name(*app.get_parent()) + " " : "") + app.get_name();
}

/// Refuses an argument that nothing took, and names the nearest command or option.
void refuse_leftovers(const CLI::App& root) {
  const std::vector<std::string> leftovers = root.remaining(/*recurse=*/true);
  const auto word =
      std::find_if(leftovers.begin(), leftovers.end(), [](auto& text) { return text != "--"; });
  if (word == leftovers.end()) return;
  const CLI::App& command = chosen_command(root);
  std::vector<std::string> known;
  if (word->starts_with('-')) {
    for (const CLI::Option* option : command.get_options())
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  } else {
    for (const CLI::App* sub : command.get_subcommands({})) known.push_back(sub->get_name());
  }
  if (std::find(known.begin(), known.end(), *word) != known.end())
    throw InputError(fmt::format("put {} after '{}'", *word, full_name(command)));
  if (*word == "--seed")
    throw InputError(
        fmt::format("'{}' makes no random choices; leave --seed out", full_name(command)));
  const std::vector<std::string_view> names(known.begin(), known.end());
  throw InputError(
      fmt::format("unexpected argument {}; {}see '{} --help'", quote(*word),
                  names.empty() ? "" : "did you mean " + quote(nearest(*word, names)) + "? Else ",
                  full_name(command)));
}

/// Refuses an output file that is also an input, except a plan or flows updated in place.
void refuse_overwriting_inputs(const CLI::App& command) {
  const std::vector<const CLI::Option*> options = command.get_options();
  for (const std::string output_name : {"--output", "--flows-out", "--csv"}) {
    const CLI::Option* output = command.get_option_no_throw(output_name);
    if (output == nullptr || output->empty()) continue;
    const std::string& path = output->results().front();
    std::error_code missing;
    if (!std::filesystem::is_regular_file(path, missing)) continue;
    for (const CLI::Option* input : options) {
      if (input == output || input->check_lname("from") || input->check_lname("flows")) continue;
      for (const std::string& value : input->results())
        if (std::filesystem::equivalent(value, path, missing))
          throw InputError(fmt::format("{}: {} would overwrite the input {}; name another file",
                                       path, output_name, input->get_name()));
    }
  }
}

/// Finds out before the work, for every command alike, that an output cannot be written.
void refuse_unwritable_outputs(const CLI::App& command) {
  for (const std::string name : {"--output", "--flows-out", "--csv", "--repair"}) {
    const CLI::Option* output = command.get_option_no_throw(name);
    if (output == nullptr || output->empty()) continue;
    const std::string& path = output->results().front();
    output->get_type_name() == "DIR" ? check_writable_folder(path) : check_writable_file(path);
  }
}

ExitCode parse_and_run(CLI::App& app, const Command::Program& program, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitCode::done;
  } catch (const CLI::ParseError& error) {
    refuse_leftovers(app);
    throw InputError(
        fmt::format("{}; see '{} --help'", error.what(), full_name(chosen_command(app))));
  }
  const CLI::App& command = chosen_command(app);
  refuse_overwriting_inputs(command);
  refuse_unwritable_outputs(command);
  const ProgressDisplay display;
  for (const auto& [owner, run] : program.actions)
    if (owner == &command) return run();
  std::fputs(app.help().c_str(), stderr);
  return ExitCode::bad_input;
}

OptionInfo option_info(const CLI::Option& option) {
  OptionInfo info{.value = option.get_expected_min() == 0 ? "" : option.get_type_name(),
                  .help = option.get_description(),
                  .is_required = option.get_required(),
                  .is_repeatable = option.get_expected_max() > 1};
  for (const std::string& name : option.get_snames()) info.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) info.names.push_back("--" + name);
  if (info.names.empty()) info.names.push_back(option.get_name());
  return info;
}

void list_commands(const CLI::App& app, std::vector<CommandInfo>& commands) {
  CommandInfo info{full_name(app), app.get_description()};
  for (const CLI::Option* option : app.get_options())
    if (option != app.get_help_ptr() && option->get_group() != "Logging")
      info.options.push_back(option_info(*option));
  for (const CLI::App* sub : app.get_subcommands({})) info.subcommands.push_back(sub->get_name());
  commands.push_back(std::move(info));
  for (const CLI::App* sub : app.get_subcommands({})) list_commands(*sub, commands);
}

void add_generate_option(const CLI::App& app, Command& root) {
  const auto generate = [&app](const std::string& kind) {
    std::vector<CommandInfo> commands;
    list_commands(app, commands);
    print(kind == "man"        ? man_page(commands, FABRICSCOPE_VERSION)
          : kind == "markdown" ? markdown_reference(commands)
                               : bash_completion(commands));
    throw CLI::Success();
  };
  root.parsed("--generate", generate,
              "Print the manual page, the reference or the shell completion")
      .choices({"man", "markdown", "bash"});
}

}  // namespace

int run_program(const ProgramInfo& info, const std::function<void(Command&)>& add_commands,
                int argc, char** argv) {
  // Makes a file-size limit a failed write. Unlike SIG_IGN, other programs do not inherit it.
  std::signal(SIGXFSZ, [](int) {});
  ExitCode code = ExitCode::run_failed;
  try {
    Command::Program program;
    CLI::App app(info.description, info.name);
    app.require_subcommand(0, 1);
    app.set_version_flag("--version", info.name + " " FABRICSCOPE_VERSION);
    Command root(app, program);
    add_generate_option(app, root);
    add_commands(root);
    code = parse_and_run(app, program, argc, argv);
  } catch (const InputError& error) {
    log_error(error.what());
    code = ExitCode::bad_input;
  } catch (const std::bad_alloc&) {
    log_error("out of memory; try a smaller fabric or fewer flows");
  } catch (const std::logic_error& error) {
    log_error(fmt::format("internal fault, please report it: {}", error.what()));
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  return static_cast<int>(code);
}

void print(std::string_view text) {
  if (text.empty()) return;
  const ProgressPause pause;
  const std::string shown = printable_lines(text);
  if (std::fwrite(shown.data(), shown.size(), 1, stdout) != 1 || std::fflush(stdout) != 0)
    throw RunError(fmt::format("cannot write to stdout: {}", std::strerror(errno)));
}

}  // namespace fabricscope
