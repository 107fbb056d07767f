#include "hw/host/sysfs.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "model/basics/descriptor.h"
#include "model/basics/text.h"

namespace fabricscope::hw {

std::string Sysfs::read(const std::string& path) const {
  const Descriptor file(open((root_ + "/" + path).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> buffer;
  const ssize_t size = file ? ::read(file.get(), buffer.data(), buffer.size()) : 0;
  return size > 0 ? std::string(trim({buffer.data(), static_cast<std::size_t>(size)})) : "";
}

std::vector<std::string> Sysfs::list(const std::string& path) const {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(root_ + "/" + path, missing))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

std::string Sysfs::rdma_driver(const std::string& device) const {
  const std::string folder = "class/infiniband/" + device;
  // Only software devices sit on a parent interface, and of those only rxe speaks RoCE.
  if (!read(folder + "/parent").empty()) return "rxe";
  std::error_code missing;
  return std::filesystem::read_symlink(root_ + "/" + folder + "/device/driver", missing).filename();
}

std::vector<std::string> Sysfs::physical_netdevs(const std::string& netdev) const {
  if (netdev.empty()) return {};
  constexpr std::string_view prefix = "lower_";
  std::vector<std::string> physical;
  for (const std::string& entry : list("class/net/" + netdev)) {
    if (!entry.starts_with(prefix)) continue;
    for (std::string& lower : physical_netdevs(entry.substr(prefix.size())))
      physical.push_back(std::move(lower));
  }
  if (physical.empty()) physical.push_back(netdev);
  return physical;
}

}  // namespace fabricscope::hw
