#pragma once

#include <string>
#include <vector>

#include "model/graph/ids.h"

namespace fabricscope {

struct InventoryDevice {
  /// `rank<i>`.
  std::string name;
  /// The server's id, or the layer-0 instance of a rank table 2.0.
  std::string server;
  /// The server's management address, where the file gives one.
  Address host_address;
  /// The device's number within its server.
  std::string device_id;
  /// Placeholders are left out.
  std::vector<Address> addresses;
  std::string super_pod;
};

/// The endpoints of an HCCL rank table, which by itself holds no links.
struct Inventory {
  /// Such as `HCCL rank table 1.2`.
  std::string format;
  /// In the order of their ranks.
  std::vector<InventoryDevice> devices;
};

/// Reads a rank table of any version. Throws InputError.
Inventory read_inventory(const std::string& path);

}  // namespace fabricscope
