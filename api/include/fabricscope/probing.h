#pragma once

#include <fabricscope/fabricscope.h>

#pragma GCC visibility push(default)

namespace fabricscope::v1 {

struct Nic {
  /// Unique, such as `host3/mlx5_0`.
  std::string name;
  std::string server;
  /// Its IP address, unique too.
  std::string address;
};

/// The packets that switches hash alike. Its ends are indices into Backend::nics().
struct Flow {
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  std::uint16_t source_port = 0;
};

struct Trace {
  /// False where the source could not send, which says nothing about the network.
  bool was_sent = true;
  /// The address that each switch answered from, in order, and an empty one for a silent switch.
  /// The destination is left out.
  std::vector<std::string> hops;
};

/// A train of requests, each answered from `reply_source_port` unless it is one-way.
struct Ping {
  Flow flow;
  std::uint16_t reply_source_port = 0;
  std::uint32_t packet_count = 0;
  bool is_one_way = false;
};

struct PingTiming {
  /// A later reply is lost.
  double timeout_ns = 0;
  /// Each train's packets should be spread over this long, so that they meet every phase of a job.
  double spread_ns = 0;
};

struct PingResult {
  /// A host that could not take part gets no link blamed.
  enum class Status { ok, source_down, destination_down };
  Status status = Status::ok;
  std::uint32_t sent_count = 0;
  /// Replies, or for a one-way ping the requests that arrived.
  std::uint32_t received_count = 0;
  /// The requests that arrived, if you know it. It gives loss a direction.
  std::optional<std::uint32_t> delivered_count;
  /// One for each reply that was timed. Without them only loss is found.
  std::vector<double> round_trips_ns;
};

/// What a NIC's port has counted since the last reading.
struct NicCounters {
  std::uint32_t nic = 0;
  std::uint64_t cnp_sent_count = 0;
  std::uint64_t cnp_received_count = 0;
  std::uint64_t ecn_marked_count = 0;
  std::uint64_t pause_sent_count = 0;
  std::uint64_t pause_received_count = 0;
  std::uint64_t discard_count = 0;
  std::uint64_t crc_error_count = 0;
  std::uint64_t link_down_count = 0;
  std::optional<std::uint64_t> received_count;
  /// What it runs at now, and 0 while it is down.
  std::optional<double> rate_gbps;
  /// The mean rates of all that it carried, which show where a queue stands.
  double received_gbps = 0;
  double sent_gbps = 0;
};

/// Your own way to send probes, over a fabric whose switches hash a flow to one path. Network
/// trouble is a result, not an error. Your exceptions pass through the library, and results that
/// cannot be true make it throw Error.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Asked once by each discovery and each Monitor.
  virtual std::vector<Nic> nics() = 0;
  /// Each returns one result for each item, in order. The items may be sent side by side.
  virtual std::vector<Trace> trace(const std::vector<Flow>& flows) = 0;
  virtual std::vector<PingResult> ping(const std::vector<Ping>& pings,
                                       const PingTiming& timing) = 0;
  virtual std::vector<NicCounters> read_counters() { return {}; }
  /// The system's clock since 1970, unless you keep a time of your own.
  virtual std::int64_t now_ns();
  virtual void wait_until_ns(std::int64_t moment_ns);
};

struct Discovery {
  Fabric fabric;
  /// The family with its sizes, as a spec, or `irregular`.
  std::string spec;
  /// Whether every NIC was placed, and no link is likely to be missing.
  bool is_complete = false;
  std::uint64_t trace_count = 0;
  std::vector<std::string> warnings;
};

/// Finds the wiring from traces alone.
Discovery discover(Backend& backend, std::uint64_t seed = 1);
/// The same in a simulation of a fabric.
Discovery discover(const Fabric& fabric, std::uint64_t seed = 1);

struct MonitorOptions {
  std::uint32_t packets_per_probe = 100;
  double round_interval_ms = 1000;
  double timeout_ms = 100;
  std::uint64_t seed = 1;
};

/// The rounds of `fabricscope run --forever`: it plans, finds source ports, probes, follows up and
/// diagnoses, and discovers again what is recabled.
class Monitor {
 public:
  /// The fabric is one that `discover` found behind this backend, perhaps saved and loaded. The
  /// backend must outlive the monitor.
  Monitor(const Fabric& fabric, Backend& backend, const MonitorOptions& options = {});

  /// Waits until the round is due. Returns the findings that opened in it.
  std::vector<Finding> run_round();
  /// As of the last round.
  Diagnosis diagnosis() const;
  Fabric fabric() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace fabricscope::v1

#pragma GCC visibility pop
