#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

/// Everything here keeps working in every later release. Objects are cheap to copy; copies of one
/// Fabric share caches, so use them from one thread.
namespace fabricscope::v1 {

/// Bad input. The message names the place, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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

 private:
  friend class Plan;
  struct State;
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

/// What `fabricscope diagnose` finds in these files.
std::vector<Finding> diagnose(const std::string& plan_file, const std::string& measurements_file,
                              const std::optional<std::string>& counters_file = std::nullopt);

}  // namespace fabricscope::v1

#pragma GCC visibility pop
