#include <unistd.h>

#include <cstdio>

#include "cli/framework/command.h"
#include "hw/control/agent_server.h"
#include "hw/host/stop_signal.h"
#include "hw/net/datagram.h"
#include "hw/net/udp_socket.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/io/files.h"
#include "model/probing/probe.h"

namespace fabricscope {
namespace {

struct AgentArguments {
  hw::MachineOptions machine;
  hw::ServerOptions server{.listen = hw::host_and_port("::", hw::default_agent_port)};
  std::uint32_t max_packets_per_second = hw::default_max_packets_per_second;
  std::optional<std::string> tls_directory;
  bool is_insecure = false;
  std::optional<std::string> pid_file;
};

ExitCode run_agent(AgentArguments& arguments) {
  if (arguments.tls_directory)
    arguments.server.identity = hw::read_tls_identity(*arguments.tls_directory);
  else if (arguments.is_insecure)
    log_warning("without TLS, anybody who reaches this agent can make it send packets");
  else
    throw InputError(
        "give --tls-dir, with this host's folder from `fabricscope cluster certs`, or --insecure");
  const std::string& hccn_tool = arguments.machine.hccn_tool;
  if (hccn_tool != hw::MachineOptions().hccn_tool && access(hccn_tool.c_str(), X_OK) != 0)
    throw InputError("--hccn-tool: " + hccn_tool + " is not the path of a program");
  hw::raise_descriptor_limit();

  const hw::StopSignal stop;
  hw::Agent agent(std::make_shared<hw::Machine>(arguments.machine),
                  arguments.max_packets_per_second);
  const hw::AgentServer server(agent, arguments.server);
  if (arguments.pid_file) write_file(*arguments.pid_file, std::to_string(getpid()) + "\n");
  log_info("listening on port " + std::to_string(server.port()));
  while (!stop.wait_for(std::chrono::hours(1))) continue;
  if (arguments.pid_file) std::remove(arguments.pid_file->c_str());
  return ExitCode::done;
}

void add_agent_options(Command& command) {
  auto& arguments = command.state<AgentArguments>();
  hw::MachineOptions& machine = arguments.machine;
  command.text("--listen", arguments.server.listen, "Where the controller reaches this agent")
      .shown_as("ADDRESS:PORT");
  const Option tls =
      command
          .text("--tls-dir", arguments.tls_directory, "The folder of ca.pem, cert.pem and key.pem")
          .shown_as("DIR");
  command.flag("--insecure", arguments.is_insecure, "Serve anybody, without TLS").excludes(tls);
  command.flag("--relay", arguments.server.is_relay, "Pass requests on to other agents");
  command.texts("--device", machine.devices, "Offer only this device; repeatable").shown_as("NAME");
  command.integer("--udp-port", machine.udp_port, 0, first_source_port - 1,
                  "Where udp probes arrive; 0 takes any free port");
  command.integer("--max-payload-bytes", machine.max_payload_bytes, hw::Datagram::size_bytes,
                  hw::payload_limit_bytes, "The largest probe, which sizes the locked buffers");
  command.integer("--max-packets-per-second", arguments.max_packets_per_second, 1, 10'000'000,
                  "The cap on all replies together, and on each NIC's requests");
  command.integer("--queue-pool", machine.pool_size, 1, 1024,
                  "Queue pairs, and so source ports, for each Soft-RoCE device");
  command.text("--hccn-tool", machine.hccn_tool, "The Ascend driver's program for NPU ports")
      .shown_as("PATH");
  command
      .text("--cann-dir", machine.cann_folder,
            "The folder of libhcomm.so and libascendcl.so, if the loader does not find them")
      .shown_as("DIR");
  command.integer("--npu-trace-pause-ms", machine.npu_trace_pause_ms, 0, 60'000,
                  "How long an NPU rests between two traces");
  command.text("--pid-file", arguments.pid_file, "Write the process id here once listening")
      .shown_as("FILE");
  command.action([&arguments] { return run_agent(arguments); });
}

}  // namespace
}  // namespace fabricscope

int main(int argc, char** argv) {
  return fabricscope::run_program(
      {"fabricscope-agent",
       "Sends and answers probes on this host's NICs for a fabricscope controller"},
      fabricscope::add_agent_options, argc, argv);
}
