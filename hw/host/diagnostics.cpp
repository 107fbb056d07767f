#include "hw/host/diagnostics.h"

#include "model/basics/error.h"
#include "model/basics/process.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

struct Diagnostic {
  std::string_view name;
  /// Empty for one that the agent answers itself.
  std::string_view command;
};

constexpr std::array diagnostics = std::to_array<Diagnostic>({
    {"addresses", "ip -details address show"},
    {"counters", ""},
    {"devices", "ibv_devinfo -v"},
    {"lldp", "lldpctl -f json"},
    {"neighbours", "ip neighbour show"},
    {"npus", "npu-smi info"},
    {"rdma", "rdma link show"},
    {"routes", "ip route show table all"},
});

std::string raw_counter_lines(const Machine& machine) {
  std::string text;
  for (const TransportKind kind : {TransportKind::verbs, TransportKind::udp, TransportKind::ascend})
    for (const Device& device : machine.choose(kind, {}).devices)
      for (const auto& [key, value] : kind == TransportKind::ascend
                                          ? machine.hccn_tool().counters(device)
                                          : machine.counters(device))
        text += device.name + " " + key.substr(key.rfind('/') + 1) + ": " + std::to_string(value) +
                "\n";
  return text;
}

}  // namespace

std::vector<std::string> diagnostic_names() {
  std::vector<std::string> names;
  names.reserve(diagnostics.size());
  for (const Diagnostic& diagnostic : diagnostics) names.emplace_back(diagnostic.name);
  return names;
}

std::string run_diagnostic(std::string_view name, const Machine& machine) {
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.name != name) continue;
    if (diagnostic.command.empty()) return raw_counter_lines(machine);
    const auto words = split_words(diagnostic.command);
    ProcessResult result = run_process({.arguments = {words.begin(), words.end()}});
    if (!result.succeeded) throw RunError(result.errors);
    return std::move(result.output);
  }
  throw InputError("unknown diagnostic " + quote(name) +
                   "; valid: " + join(diagnostic_names(), ", "));
}

}  // namespace fabricscope::hw
