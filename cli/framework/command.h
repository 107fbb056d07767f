#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name
class App;
class Option;
}  // namespace CLI

namespace fabricscope {

/// Bad input (2) and run-time failures are otherwise reported by throwing.
enum class ExitCode { done = 0, check_failed = 1, bad_input = 2, run_failed = 3 };

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}
  Option required();
  Option needs(Option other);
  Option excludes(Option other);
  Option choices(const std::vector<std::string>& values);
  /// The word for the value in the help, such as FILE.
  Option shown_as(const std::string& word);

 private:
  CLI::Option* option_;
};

/// A command of a program. It keeps CLI11, which is slow to compile, out of the commands' files.
/// Names are `-o,--output` for an option and `FABRIC` for a positional argument. A target's value
/// at the time of the call is the default.
class Command {
 public:
  struct Program;
  Command(CLI::App& app, Program& program) : app_(&app), program_(&program) {}

  /// Adds a subcommand, or returns the one of that name.
  Command subcommand(const std::string& name, const std::string& description);

  /// Storage for options, which lives until the program ends.
  template <typename T>
  T& state() {
    auto owner = std::make_shared<T>();
    keep(owner);
    return *owner;
  }

  Option flag(const std::string& names, bool& target, const std::string& help);
  /// `--json`: print one JSON document.
  Option json_flag(bool& target);
  Option text(const std::string& names, std::string& target, const std::string& help);
  Option text(const std::string& names, std::optional<std::string>& target,
              const std::string& help);
  /// A repeatable option, or the remaining positional arguments.
  Option texts(const std::string& names, std::vector<std::string>& target, const std::string& help);
  /// Calls `store` with the value; an InputError from it is reported under the option's name.
  Option parsed(const std::string& names, std::function<void(const std::string&)> store,
                const std::string& help);

  /// Both bounds are inclusive.
  template <std::integral T>
  Option integer(const std::string& names, T& target, std::int64_t low, std::int64_t high,
                 const std::string& help) {
    return add_integer(
        names, [&target](std::int64_t value) { target = static_cast<T>(value); }, low, high,
        help + " (default " + std::to_string(target) + ")");
  }
  template <std::integral T>
  Option integer(const std::string& names, std::optional<T>& target, std::int64_t low,
                 std::int64_t high, const std::string& help) {
    return add_integer(
        names, [&target](std::int64_t value) { target = static_cast<T>(value); }, low, high, help);
  }
  Option number(const std::string& names, double& target, double low, double high,
                const std::string& help);
  Option number(const std::string& names, std::optional<double>& target, double low, double high,
                const std::string& help);
  /// `--seed N`, into an integer or an optional one.
  template <typename T>
  Option seed(T& target) {
    return integer("--seed", target, 0, std::numeric_limits<std::int64_t>::max(),
                   "Seed of all random choices: the same seed gives the same bytes");
  }

  /// Lets any arguments pass unread.
  void ignore_arguments();

  /// What the command does once its options are parsed.
  void action(std::function<ExitCode()> run);

 private:
  void keep(std::shared_ptr<void> owner);
  Option add_integer(const std::string& names, std::function<void(std::int64_t)> store,
                     std::int64_t low, std::int64_t high, const std::string& help);

  CLI::App* app_;
  Program* program_;
};

struct ProgramInfo {
  std::string name;
  std::string description;
};

/// The whole of `main`: parses, runs the chosen action, and turns exceptions into exit codes.
int run_program(const ProgramInfo& info, const std::function<void(Command&)>& add_commands,
                int argc, char** argv);

/// Writes a result to stdout and flushes it. Throws RunError if that fails.
void print(std::string_view text);

}  // namespace fabricscope
