#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/routing/path_space.h"
#include "scenarios/calibrate/nccl_log.h"

namespace fabricscope {

/// The tests of nccl-tests logs, placed on a fabric. A log's hosts are the fabric's first servers,
/// and a host's ranks that server's first accelerators.
class MeasuredCluster {
 public:
  /// Throws InputError where a test does not fit.
  MeasuredCluster(Fabric fabric, std::vector<NcclTest> tests, std::uint64_t seed);

  const std::vector<std::string>& warnings() const { return warnings_; }

  struct Fitted {
    NcclSettings settings;
    /// The parameters on which no measured time depends, and that keep their defaults.
    std::vector<std::string> unseen_keys;
  };
  /// The settings under which the simulated times come closest to the measured ones.
  Fitted fit(std::uint32_t qp_count) const;

  struct Row {
    const NcclTest* test = nullptr;
    std::uint64_t size_bytes = 0;
    double measured_ns = 0;
    double simulated_ns = 0;
    /// With the algorithm and the protocol that the library chose.
    Operation operation;

    double error() const { return simulated_ns / measured_ns - 1; }
  };
  /// Simulates every row, as `traffic` would. Throws InputError where ranks have no route.
  std::vector<Row> replay(const Library& library) const;

 private:
  std::vector<NodeId> place(const NcclTest& test);

  Fabric fabric_;
  std::vector<NcclTest> tests_;
  std::uint64_t seed_;
  /// By test.
  std::vector<std::vector<NodeId>> ranks_;
  std::vector<std::string> warnings_;
};

/// Of the errors' sizes. There must be a row.
double median_error(std::span<const MeasuredCluster::Row> rows);

}  // namespace fabricscope
