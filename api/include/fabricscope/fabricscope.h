#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace fabricscope::v1 {
/// The library's own way into its objects, which it does not export.
struct Access;
}  // namespace fabricscope::v1

#pragma GCC visibility push(default)

/// Everything here keeps working in every later release. Objects are cheap to copy; copies of one
/// Fabric share caches, so use them from one thread. All simulations of a process must run on one
/// thread too.
namespace fabricscope::v1 {

/// Bad input. The message names the place, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Work that could not finish although its input was good, such as a discovery that no switch
/// answers.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Node {
  std::string name;
  bool is_switch = false;
  /// The host that holds an endpoint, and its leaf, pod, board or cluster. Either may be empty.
  std::string server;
  std::string domain;
  /// 0 for endpoints, 1 for the switches next to them, and so on, where it is known.
  int layer = 0;
};

/// A full-duplex cable between the nodes `a` and `b`.
struct Link {
  std::string name;
  std::string a;
  std::string b;
  std::string a_port;
  std::string b_port;
  double rate_gbps = 0;
};

/// Link names in travel order.
using Path = std::vector<std::string>;

class Fabric {
 public:
  /// Takes a spec such as `fat-tree:k=8`, or a file. An HCCL rank table needs its topology file.
  explicit Fabric(const std::string& spec_or_file,
                  const std::optional<std::string>& hccl_topo_file = std::nullopt);

  std::vector<std::string> endpoint_names() const;
  std::vector<std::string> link_names() const;
  /// The routable paths between two endpoints, at most `limit` of them.
  std::vector<Path> paths(const std::string& src, const std::string& dst, std::size_t limit) const;
  std::vector<Node> nodes() const;
  std::vector<Link> links() const;
  /// The text of a topology file, which loads as the same fabric.
  std::string json() const;

 private:
  friend struct Access;
  struct State;
  explicit Fabric(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

/// A round trip.
struct Probe {
  std::uint32_t id = 0;
  std::string src;
  std::string dst;
  Path path;
  Path reply_path;
};

/// The fewest probes that determine all that probes can determine of a fabric.
class Plan {
 public:
  /// Where the fabric allows, the plan still does so after `redundancy - 1` probes are lost.
  explicit Plan(const Fabric& fabric, std::uint32_t redundancy = 1);

  std::vector<Probe> probes() const;
  /// The links whose own delay and loss the plan determines.
  std::size_t identifiable_count() const;
  /// The text of a plan file, with the full coverage.
  std::string json() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

struct Finding {
  /// As in a diagnosis file, such as `loss` or `slow_link`.
  std::string kind;
  /// One link, or a group that the evidence cannot separate. Empty where `node` is set.
  std::vector<std::string> links;
  std::string node;
  double confidence = 0;
  std::uint32_t first_round = 0;
  /// In words for an operator.
  std::string description;
};

/// One way, over the last rounds, with standard errors. A value is absent where the probes do not
/// determine it.
struct LinkResult {
  std::string link;
  std::optional<double> delay_ns;
  std::optional<double> delay_error_ns;
  std::optional<double> loss_rate;
  std::optional<double> loss_rate_error;
  /// A fault on it could go unseen now. The notes say why.
  bool is_unwatched = false;
};

/// A standing probe's round trips over the last rounds.
struct ProbeResult {
  std::uint32_t probe = 0;
  std::string src;
  std::string dst;
  std::optional<double> pass_rate;
  std::optional<double> rtt_p50_ns;
  std::optional<double> rtt_p99_ns;
};

/// All that a run has shown.
class Diagnosis {
 public:
  /// As `fabricscope diagnose` reaches it from these files.
  Diagnosis(const std::string& plan_file, const std::string& measurements_file,
            const std::optional<std::string>& counters_file = std::nullopt);

  /// Every incident, and those that have not cleared. Both hold the suspects that are likelier than
  /// not.
  std::vector<Finding> findings() const;
  std::vector<Finding> open_findings() const;
  /// In the order of the fabric's links.
  std::vector<LinkResult> links() const;
  std::vector<ProbeResult> probes() const;
  /// What is odd, or limits what was seen, but is no fault.
  std::vector<std::string> notes() const;
  /// The text of a diagnosis file.
  std::string json() const;

 private:
  friend struct Access;
  struct State;
  explicit Diagnosis(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

/// The findings alone of such a Diagnosis.
std::vector<Finding> diagnose(const std::string& plan_file, const std::string& measurements_file,
                              const std::optional<std::string>& counters_file = std::nullopt);

}  // namespace fabricscope::v1

#pragma GCC visibility pop
