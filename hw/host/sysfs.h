#pragma once

#include <string>
#include <vector>

namespace fabricscope::hw {

/// What the kernel publishes about devices. Whatever is missing reads as empty.
class Sysfs {
 public:
  Sysfs() = default;
  explicit Sysfs(std::string root) : root_(std::move(root)) {}
  /// The same for /proc/sys.
  static Sysfs settings() { return Sysfs("/proc/sys"); }

  /// Trimmed. The path is relative to the root.
  std::string read(const std::string& path) const;
  /// The names in a folder, sorted.
  std::vector<std::string> list(const std::string& path) const;

  /// The kernel driver of an RDMA device.
  std::string rdma_driver(const std::string& device) const;
  /// The interfaces at the bottom of any VLANs and bonds: a plain one is its own.
  std::vector<std::string> physical_netdevs(const std::string& netdev) const;

 private:
  std::string root_ = "/sys";
};

}  // namespace fabricscope::hw
