#include "cli/framework/command.h"
#include "command_list.h"

int main(int argc, char** argv) {
  return fabricscope::run_program(
      {"fabricscope", "Simulate, probe and diagnose AI cluster networks"},
      fabricscope::add_commands, argc, argv);
}
