#include "cli/framework/command.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "model/error.h"
#include "model/log.h"
#include "model/text.h"

namespace fabricscope {

struct Command::Program {
  std::vector<std::shared_ptr<void>> states;
  std::vector<std::pair<const CLI::App*, std::function<ExitCode()>>> actions;
};

namespace {

double number_within(const std::string& text, double low, double high) {
  const auto value = parse_number(text);
  if (!value || *value < low || *value > high)
    throw InputError(
        fmt::format("expected a number from {:g} to {:g}, found {}", low, high, quote(text)));
  return *value;
}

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
  const std::vector<std::string_view> names(known.begin(), known.end());
  throw InputError(
      fmt::format("unexpected argument {}; {}see '{} --help'", quote(*word),
                  names.empty() ? "" : "did you mean " + quote(nearest(*word, names)) + "? Else ",
                  full_name(command)));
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
  for (const auto& [owner, run] : program.actions)
    if (owner == &command) return run();
  std::fputs(app.help().c_str(), stderr);
  return ExitCode::bad_input;
}

}  // namespace

Option Option::required() { return Option(option_->required()); }
Option Option::needs(Option other) { return Option(option_->needs(other.option_)); }
Option Option::excludes(Option other) { return Option(option_->excludes(other.option_)); }
Option Option::shown_as(const std::string& word) { return Option(option_->type_name(word)); }

Option Option::choices(const std::vector<std::string>& values) {
  option_->check([values](const std::string& word) -> std::string {
    if (std::find(values.begin(), values.end(), word) != values.end()) return "";
    const std::vector<std::string_view> valid(values.begin(), values.end());
    return "unknown value " + quote(word) + "; " + suggest(word, valid);
  });
  return shown_as(join(values, "|"));
}

Command Command::subcommand(const std::string& name, const std::string& description) {
  for (CLI::App* existing : app_->get_subcommands({}))
    if (existing->get_name() == name) return {*existing, *program_};
  return {*app_->add_subcommand(name, description), *program_};
}

Option Command::flag(const std::string& names, bool& target, const std::string& help) {
  return Option(app_->add_flag(names, target, help));
}

Option Command::json_flag(bool& target) {
  return flag("--json", target, "Print one JSON document");
}

Option Command::text(const std::string& names, std::string& target, const std::string& help) {
  return parsed(
      names, [&target](const std::string& value) { target = value; },
      target.empty() ? help : help + " (default " + target + ")");
}

Option Command::text(const std::string& names, std::optional<std::string>& target,
                     const std::string& help) {
  return parsed(
      names, [&target](const std::string& value) { target = value; }, help);
}

Option Command::texts(const std::string& names, std::vector<std::string>& target,
                      const std::string& help) {
  const auto store = [&target](const CLI::results_t& values) {
    target = values;
    return true;
  };
  CLI::Option* option = app_->add_option(names, store, help)->type_name("TEXT");
  // A named option takes one value each time, and so never swallows a positional argument.
  if (option->get_positional())
    option->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args();
  return Option(option->take_all());
}

Option Command::parsed(const std::string& names, std::function<void(const std::string&)> store,
                       const std::string& help) {
  const auto located = [store = std::move(store), name = std::string(split(names, ',').back())](
                           const CLI::results_t& values) {
    try {
      store(values.front());
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
    return true;
  };
  return Option(app_->add_option(names, located, help)->type_name("TEXT"));
}

Option Command::number(const std::string& names, double& target, double low, double high,
                       const std::string& help) {
  const auto store = [=, &target](const std::string& text) {
    target = number_within(text, low, high);
  };
  return parsed(names, store, fmt::format("{} (default {:g})", help, target)).shown_as("X");
}

Option Command::number(const std::string& names, std::optional<double>& target, double low,
                       double high, const std::string& help) {
  const auto store = [=, &target](const std::string& text) {
    target = number_within(text, low, high);
  };
  return parsed(names, store, help).shown_as("X");
}

Option Command::add_integer(const std::string& names, std::function<void(std::int64_t)> store,
                            std::int64_t low, std::int64_t high, const std::string& help) {
  const auto checked = [store = std::move(store), low, high](const std::string& text) {
    const auto value = parse_integer(text);
    if (!value || *value < low || *value > high)
      throw InputError(
          fmt::format("expected a whole number from {} to {}, found {}", low, high, quote(text)));
    store(*value);
  };
  return parsed(names, checked, help).shown_as("N");
}

void Command::action(std::function<ExitCode()> run) {
  app_->add_flag_callback(
      "-q,--quiet", [] { set_log_level(LogLevel::error); }, "Log errors only");
  app_->add_flag_callback(
      "-v,--verbose", [] { set_log_level(LogLevel::debug); }, "Log details too");
  program_->actions.emplace_back(app_, std::move(run));
}

void Command::keep(std::shared_ptr<void> owner) { program_->states.push_back(std::move(owner)); }

int run_program(const ProgramInfo& info, const std::function<void(Command&)>& add_commands,
                int argc, char** argv) {
  ExitCode code = ExitCode::run_failed;
  try {
    Command::Program program;
    CLI::App app(info.description, info.name);
    app.require_subcommand(0, 1);
    app.set_version_flag("--version", info.name + " " FABRICSCOPE_VERSION);
    Command root(app, program);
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
  if (std::fwrite(text.data(), text.size(), 1, stdout) != 1 || std::fflush(stdout) != 0)
    throw RunError(fmt::format("cannot write to stdout: {}", std::strerror(errno)));
}

}  // namespace fabricscope
