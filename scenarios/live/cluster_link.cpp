#include "scenarios/live/cluster_link.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "hw/cluster/cluster_file.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// The fault may be a host's, which is mended without touching the file.
constexpr std::chrono::minutes reload_pause{1};

std::string stamp_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return fmt::format("{}.{} {} {}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size,
                     status.st_ino);
}

std::vector<EndpointInfo> endpoints_of(const std::shared_ptr<const Topology>& topology) {
  std::vector<EndpointInfo> endpoints;
  if (!topology) return endpoints;
  for (const NodeId id : topology->endpoints()) {
    const Node& node = topology->node(id);
    if (!node.addresses.empty())
      endpoints.push_back({node.name, node.server, node.device, {{0, node.addresses.front()}}});
  }
  return endpoints;
}

}  // namespace

ClusterLink::ClusterLink(std::string file, std::string backend)
    : file_(std::move(file)),
      backend_(std::move(backend)),
      stamp_(stamp_of(file_)),
      first_(hw::load_cluster(file_, backend_)) {}

void ClusterLink::add_switch_counters(const std::string& url, hw::SwitchQueries queries) {
  try {
    switches_ = std::make_unique<hw::SwitchCounters>(url, std::move(queries));
  } catch (const InputError& error) {
    throw InputError(std::string("--switch-counters: ") + error.what());
  }
}

void ClusterLink::connect(const std::shared_ptr<const Topology>& known) {
  controller_ = std::make_unique<hw::Controller>(first_, endpoints_of(known));
}

bool ClusterLink::reload(bool is_asked) {
  const std::string stamp = stamp_of(file_);
  if (std::exchange(stamp_, stamp) == stamp && !is_asked &&
      (reload_failure_.empty() || now() < next_try_))
    return false;
  try {
    hw::Cluster cluster = hw::load_cluster(file_, backend_);
    // Other packets would take other times than the baselines have.
    if (std::exchange(cluster.probe, first_.probe) != first_.probe)
      log_warning(file_ + ": changes of `backend` and `probe` take effect with the next start");
    controller_ = std::make_unique<hw::Controller>(std::move(cluster), endpoints_of(topology_),
                                                   nullptr, true);
  } catch (const std::runtime_error& error) {
    const std::string failure = std::string("the cluster stays as it was: ") + error.what();
    if (std::exchange(reload_failure_, failure) != failure) log_warning(failure);
    next_try_ = now() + reload_pause;
    return false;
  }
  reload_failure_.clear();
  log_info(fmt::format("read {} again: {}", file_, count_of(cluster().hosts.size(), "host")));
  return true;
}

std::vector<CounterSample> ClusterLink::read_counters() {
  std::vector<CounterSample> samples = controller_->read_counters();
  if (switches_ && topology_)
    std::ranges::move(switches_->read(*topology_, now()), std::back_inserter(samples));
  return samples;
}

std::vector<Note> ClusterLink::notes() const {
  std::vector<Note> notes;
  Note lacking{"not_offered"};
  const std::vector<std::string> lacks = controller_->lacks();
  for (std::size_t host = 0; host < lacks.size(); ++host) {
    if (lacks[host].empty()) continue;
    lacking.nodes.push_back(cluster().hosts[host].name);
    if (lacking.text.empty()) lacking.text = lacking.nodes.back() + ": " + lacks[host];
  }
  lacking.text = fmt::format("NICs of {} are not offered, and so not watched ({})",
                             count_of(lacking.nodes.size(), "host"), lacking.text);
  if (!lacking.nodes.empty()) notes.push_back(std::move(lacking));
  if (!reload_failure_.empty()) notes.push_back({"cluster_file", reload_failure_});
  if (switches_ && switches_->note()) notes.push_back(*switches_->note());
  return notes;
}

}  // namespace fabricscope
