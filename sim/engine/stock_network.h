#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace fabricscope {

/// Transfers on SimGrid's own network model, each on a route of its own and with no latency. They
/// progress whenever any Engine runs, so only one of these may have transfers at a time.
class StockNetwork {
 public:
  struct Hop {
    std::uint32_t link;
    /// The share of the transfer's bytes that cross the link.
    double weight;
  };

  /// Weights other than 1 need `is_weighted`.
  explicit StockNetwork(bool is_weighted);
  ~StockNetwork();

  /// Ids count from 0. Bandwidths are positive.
  std::uint32_t add_link(double bytes_per_second);
  void set_bandwidth(std::uint32_t link, double bytes_per_second);

  /// The caller picks small ids, and may use one again once its transfer is over.
  void start(std::uint32_t id, std::span<const Hop> route, double size_bytes);
  void cancel(std::uint32_t id);
  double remaining_bytes(std::uint32_t id) const;
  double bytes_per_second(std::uint32_t id) const;
  /// The transfers that have finished since the last call, ascending.
  std::vector<std::uint32_t> take_finished();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fabricscope
