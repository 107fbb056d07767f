#include "cli/framework/command.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "cli/framework/program.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope {

namespace {

double number_within(const std::string& text, double low, double high) {
  const auto value = parse_number(text);
  if (!value || *value < low || *value > high)
    throw InputError(
        fmt::format("expected a number from {:g} to {:g}, found {}", low, high, quote(text)));
  return *value;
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

void Command::ignore_arguments() { app_->prefix_command(); }

void Command::action(std::function<ExitCode()> run) {
  app_->add_flag_callback(
          "-q,--quiet", [] { set_log_level(LogLevel::error); }, "Log errors only")
      ->group("Logging");
  app_->add_flag_callback(
          "-v,--verbose", [] { set_log_level(LogLevel::debug); }, "Log details too")
      ->group("Logging");
  program_->actions.emplace_back(app_, std::move(run));
}

void Command::keep(std::shared_ptr<void> owner) { program_->states.push_back(std::move(owner)); }

}  // namespace fabricscope
