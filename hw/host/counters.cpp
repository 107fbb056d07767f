#include "hw/host/counters.h"

#include <fnmatch.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <charconv>
#include <cstring>

#include "model/basics/descriptor.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

/// Over a shorter time, the moment at which a driver took its reading would decide the load.
constexpr std::chrono::milliseconds shortest_load_span{100};

/// What a counter of traffic counts. The kernel's own such counters leave RDMA out.
enum class Carried : std::uint8_t { nothing, received_frames, received_bytes, sent_bytes };

struct CounterName {
  const char* pattern;
  /// Null for one that is shown, and is no error.
  std::uint64_t Counters::*member;
  /// Two names may count the same events. Only those of the lowest rank that is present are added.
  int rank = 0;
  Carried carried = Carried::nothing;
};

constexpr std::array counter_names = std::to_array<CounterName>({
    // mlx5
    {"np_cnp_sent", &Counters::cnp_sent},
    {"rp_cnp_handled", &Counters::cnp_received},
    {"np_ecn_marked_roce_packets", &Counters::ecn_marked},
    {"tx_pause_ctrl_phy", &Counters::pause_sent},
    {"rx_pause_ctrl_phy", &Counters::pause_received},
    {"tx_prio[0-7]_pause", &Counters::pause_sent, 1},
    {"rx_prio[0-7]_pause", &Counters::pause_received, 1},
    {"out_of_buffer", &Counters::discards},
    {"rx_discards_phy", &Counters::discards},
    {"rx_crc_errors_phy", &Counters::crc_errors},
    {"rx_pcs_symbol_err_phy", &Counters::crc_errors},
    {"rx_corrected_bits_phy", nullptr},
    {"rx_bits_phy", nullptr},
    {"rx_packets_phy", nullptr, 0, Carried::received_frames},
    {"rx_bytes_phy", nullptr, 0, Carried::received_bytes},
    {"tx_bytes_phy", nullptr, 0, Carried::sent_bytes},
    {"link_down_events_phy", &Counters::link_downs},
    // bnxt_re
    {"tx_cnp_pkts", &Counters::cnp_sent},
    {"rx_cnp_pkts", &Counters::cnp_received},
    {"rx_ecn_marked_pkts", &Counters::ecn_marked},
    {"tx_pfc_frames", &Counters::pause_sent},
    {"rx_pfc_frames", &Counters::pause_received},
    {"rx_out_of_buffer", &Counters::discards, 1},
    {"rx_roce_discards", &Counters::discards, 1},
    // irdma
    {"cnpSent", &Counters::cnp_sent},
    {"cnpHandled", &Counters::cnp_received},
    {"RxECNMrkd", &Counters::ecn_marked},
    {"tx_priority_[0-7]_xoff.nic", &Counters::pause_sent},
    {"rx_priority_[0-7]_xoff.nic", &Counters::pause_received},
    // hns and Ascend
    {"tx_cnp_pkt", &Counters::cnp_sent},
    {"rx_cnp_pkt", &Counters::cnp_received},
    {"roce_tx_cnp_pkt_num", &Counters::cnp_sent},
    {"roce_rx_cnp_pkt_num", &Counters::cnp_received},
    {"mac_tx_pfc_pkt_num", &Counters::pause_sent},
    {"mac_rx_pfc_pkt_num", &Counters::pause_received},
    {"roce_rx_err_pkt_num", &Counters::discards},
    {"drop_ind_cnt_rx", &Counters::discards},
    {"mac_rx_fcs_err_pkt_num", &Counters::crc_errors},
    {"crc_error_sum", &Counters::crc_errors},
    {"mac_rx_total_pkt_num", nullptr, 0, Carried::received_frames},
    {"mac_rx_total_oct_num", nullptr, 0, Carried::received_bytes},
    {"mac_tx_total_oct_num", nullptr, 0, Carried::sent_bytes},
    // Any interface
    {"rx_crc_errors", &Counters::crc_errors, 1},
    {"carrier_down_count", &Counters::link_downs, 1},
});

const CounterName* known_counter(const char* name) {
  for (const CounterName& known : counter_names)
    if (known.pattern[0] == name[0] && fnmatch(known.pattern, name, 0) == 0) return &known;
  return nullptr;
}

void add_reading(const std::string& source, const std::string& name, std::string_view text,
                 RawCounters& counters) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && known_counter(name.c_str()))
    counters[source + "/" + name] = value;
}

/// The kernel fills a header and then as many items as the driver has at that moment, so the buffer
/// leaves room for a count that has grown since it was asked for.
template <typename Header>
std::vector<std::uint64_t> ask_ethtool(const Descriptor& socket, const std::string& netdev,
                                       const Header& header, std::size_t item_bytes) {
  std::vector<std::uint64_t> buffer((sizeof header + 2 * item_bytes) / 8 + 1024);
  std::memcpy(buffer.data(), &header, sizeof header);
  ifreq request{};
  netdev.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_data = reinterpret_cast<char*>(buffer.data());
  if (ioctl(socket.get(), SIOCETHTOOL, &request) != 0) buffer.clear();
  return buffer;
}

void read_ethtool(const std::string& netdev, RawCounters& counters) {
  const Descriptor handle(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const auto driver = ask_ethtool(handle, netdev, ethtool_drvinfo{.cmd = ETHTOOL_GDRVINFO}, 0);
  if (driver.empty()) return;
  const std::uint32_t count = reinterpret_cast<const ethtool_drvinfo*>(driver.data())->n_stats;
  const auto names =
      ask_ethtool(handle, netdev, ethtool_gstrings{ETHTOOL_GSTRINGS, ETH_SS_STATS, count},
                  count * ETH_GSTRING_LEN);
  const auto values = ask_ethtool(handle, netdev, ethtool_stats{ETHTOOL_GSTATS, count}, count * 8);
  if (names.empty() || values.empty()) return;
  const auto* strings = reinterpret_cast<const ethtool_gstrings*>(names.data());
  const auto* stats = reinterpret_cast<const ethtool_stats*>(values.data());
  if (strings->len != count || stats->n_stats != count) return;
  const std::string prefix = netdev + "/";
  for (std::uint32_t i = 0; i < count; ++i) {
    const char* text = reinterpret_cast<const char*>(strings->data) + i * ETH_GSTRING_LEN;
    const std::string name(text, strnlen(text, ETH_GSTRING_LEN));
    if (known_counter(name.c_str())) counters[prefix + name] = stats->data[i];
  }
}

/// Of all the cables below an interface together. A driver that does not know it says -1.
void read_port_rate(const Sysfs& sysfs, const std::string& netdev, RawCounters& counters) {
  for (const std::string& physical : sysfs.physical_netdevs(netdev)) {
    const std::string folder = "class/net/" + physical;
    const std::int64_t mbps = parse_integer(sysfs.read(folder + "/speed")).value_or(-1);
    const bool is_down = sysfs.read(folder + "/carrier") == "0";
    if (is_down || mbps > 0)
      counters[std::string(port_rate_reading)] += is_down ? 0 : static_cast<std::uint64_t>(mbps);
  }
}

/// A counter that falls has wrapped if it was close to the top of 32 or 64 bits, and was otherwise
/// reset.
std::uint64_t rise(std::uint64_t before, std::uint64_t after) {
  if (after >= before || before >> 60 == 0xf) return after - before;
  return before >> 28 == 0xf ? after + (std::uint64_t{1} << 32) - before : after;
}

}  // namespace

void parse_counter_lines(std::string_view text, const std::string& source, RawCounters& counters) {
  for (const std::string_view line : split(text, '\n')) {
    const auto parts = split(line, ':');
    if (parts.size() == 2)
      add_reading(source, std::string(trim(parts[0])), trim(parts[1]), counters);
  }
}

RawCounters read_raw_counters(const Device& device, const Sysfs& sysfs) {
  RawCounters counters;
  const auto read_file = [&](const std::string& folder, const std::string& name) {
    if (known_counter(name.c_str()))
      add_reading(folder, name, sysfs.read(folder + "/" + name), counters);
  };
  if (!device.port.device.empty()) {
    const std::string folder = "class/infiniband/" + device.port.device + "/ports/" +
                               std::to_string(device.port.port) + "/hw_counters";
    for (const std::string& name : sysfs.list(folder)) read_file(folder, name);
  }
  const std::string netdev = device.netdev();
  for (const std::string& physical : sysfs.physical_netdevs(netdev)) {
    read_ethtool(physical, counters);
    counters.erase(physical + "/rx_crc_errors");
    read_file("class/net/" + physical + "/statistics", "rx_crc_errors");
    read_file("class/net/" + physical, "carrier_down_count");
  }
  read_port_rate(sysfs, netdev, counters);
  return counters;
}

std::optional<double> corrected_bit_share(const RawCounters& readings) {
  double corrected = 0;
  double all = 0;
  for (const auto& [key, value] : readings) {
    if (key.ends_with("/rx_corrected_bits_phy")) corrected += static_cast<double>(value);
    if (key.ends_with("/rx_bits_phy")) all += static_cast<double>(value);
  }
  return all > 0 ? std::optional(corrected / all) : std::nullopt;
}

void CounterTotals::measure_load(std::chrono::steady_clock::time_point now) {
  if (measured_at_ && now - *measured_at_ < shortest_load_span) return;
  if (const auto since = std::exchange(measured_at_, now)) {
    const double span_ns = std::chrono::duration<double, std::nano>(now - *since).count();
    load_ = {8 * static_cast<double>(std::exchange(received_bytes_, 0)) / span_ns,
             8 * static_cast<double>(std::exchange(sent_bytes_, 0)) / span_ns};
  }
}

const Counters& CounterTotals::update(const RawCounters& readings,
                                      std::chrono::steady_clock::time_point now) {
  std::array<Counters, 2> rises{};
  Counters has_first_rank;
  for (const auto& [key, value] : readings) last_.try_emplace(key, value);
  for (auto& [key, last] : last_) {
    const CounterName* name = known_counter(key.c_str() + key.rfind('/') + 1);
    if (!name) continue;
    const auto reading = readings.find(key);
    const std::uint64_t count =
        reading == readings.end() ? 0 : rise(std::exchange(last, reading->second), reading->second);
    if (name->carried == Carried::received_frames)
      received_count_ = received_count_.value_or(0) + count;
    if (name->carried == Carried::received_bytes) received_bytes_ += count;
    if (name->carried == Carried::sent_bytes) sent_bytes_ += count;
    if (!name->member) continue;
    if (name->rank == 0) has_first_rank.*name->member = 1;
    rises[name->rank].*name->member += count;
  }
  for (const auto member : counter_members)
    totals_.*member += rises[has_first_rank.*member != 0 ? 0 : 1].*member;
  measure_load(now);
  return totals_;
}

}  // namespace fabricscope::hw
