#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "hw/cluster/host_list.h"
#include "hw/host/doctor.h"
#include "model/basics/random.h"
#include "model/io/files.h"
#include "tests/hw/fake_roce.h"

namespace fabricscope::hw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Counters rise_between(const std::string& before, const std::string& after) {
  CounterTotals totals;
  Counters result;
  for (const std::string& text : {before, after}) {
    RawCounters raw;
    parse_counter_lines(text, "port", raw);
    result = totals.update(raw, {});
  }
  return result;
}

TEST(Counters, MapsEachDriversNamesAndCountsNoEventTwice) {
  const auto from_zero = [](const std::vector<std::string>& names) {
    std::string before;
    std::string after;
    for (std::size_t i = 0; i < names.size(); ++i) {
      before += names[i] + ":0\n";
      after += "   " + names[i] + " : " + std::to_string(1 << i) + "\r\n";
    }
    return rise_between(before, after);
  };
  EXPECT_EQ(
      from_zero({"np_cnp_sent", "rp_cnp_handled", "np_ecn_marked_roce_packets", "tx_pause_ctrl_phy",
                 "tx_prio3_pause", "rx_prio3_pause", "rx_prio4_pause", "rx_prio3_pause_duration",
                 "out_of_buffer", "rx_discards_phy", "rx_out_of_buffer", "rx_crc_errors_phy",
                 "rx_crc_errors", "link_down_events_phy"}),
      (Counters{1, 2, 4, 8, 32 + 64, 256 + 512, 2048, 8192}));
  EXPECT_EQ(from_zero({"tx_cnp_pkts", "rx_cnp_pkts", "rx_ecn_marked_pkts", "tx_pfc_frames",
                       "rx_pfc_frames", "rx_out_of_buffer"}),
            (Counters{1, 2, 4, 8, 16, 32}));
  EXPECT_EQ(from_zero({"rx_roce_discards", "rx_pcs_symbol_err_phy", "rx_corrected_bits_phy"}),
            (Counters{.discards = 1, .crc_errors = 2}));
  EXPECT_EQ(from_zero({"cnpSent", "cnpHandled", "RxECNMrkd", "tx_priority_3_xoff.nic",
                       "rx_priority_3_xoff.nic"}),
            (Counters{1, 2, 4, 8, 16}));
  EXPECT_EQ(from_zero({"roce_tx_cnp_pkt_num", "roce_rx_cnp_pkt_num", "mac_tx_pfc_pkt_num",
                       "mac_rx_pfc_pkt_num", "mac_rx_fcs_err_pkt_num"}),
            (Counters{1, 2, 0, 4, 8, 0, 16}));
}

TEST(Counters, SurviveWrapsResetsAndMissingReadings) {
  const auto rise = [](const std::string& before, const std::string& after) {
    return rise_between("cnpSent:" + before, "cnpSent:" + after).cnp_sent;
  };
  EXPECT_EQ(rise("4294967290", "4"), 10U);
  EXPECT_EQ(rise("18446744073709551615", "2"), 3U);
  EXPECT_EQ(rise("3000000000", "5"), 5U);
  EXPECT_EQ(rise("N/A", "900"), 0U);
  CounterTotals totals;
  totals.update({{"a/cnpSent", 100}}, {});
  totals.update({}, {});
  EXPECT_EQ(totals.update({{"a/cnpSent", 103}}, {}).cnp_sent, 3U);
}

TEST(Counters, ThePortsRateIsThatOfItsCablesThatAreUp) {
  const TempDir root;
  const auto rate = [&]() -> std::int64_t {
    const RawCounters readings =
        read_raw_counters({.addresses = {{.netdev = "bond9"}}}, Sysfs(root.file("")));
    const auto found = readings.find(std::string(port_rate_reading));
    return found == readings.end() ? -1 : static_cast<std::int64_t>(found->second);
  };
  for (const std::string member : {"left9", "right9"}) {
    write_file(root.file("class/net/bond9/lower_" + member), "x");
    write_file(root.file("class/net/" + member + "/speed"), "-1\n");
  }
  EXPECT_EQ(rate(), -1);
  write_file(root.file("class/net/left9/carrier"), "0\n");
  EXPECT_EQ(rate(), 0);
  write_file(root.file("class/net/right9/speed"), "200000\n");
  EXPECT_EQ(rate(), 200'000);
}

TEST(Counters, ComeFromTheMembersOfABondAndFromBothKindsOfHccnTool) {
  const TempDir root;
  write_file(root.file("class/net/vlan9/lower_bond9"), "x");
  for (const std::string member : {"left9", "right9"}) {
    write_file(root.file("class/net/bond9/lower_" + member), "x");
    write_file(root.file("class/net/" + member + "/carrier_down_count"), "2\n");
  }
  const std::string tool = root.write("hccn_tool", R"(#!/bin/sh
case "$*" in
  "-i 0 -stat -g") printf 'packet statistics:\nroce_rx_cnp_pkt_num:41\n' ;;
  "-g -dev_info -i 1") printf '| UDie ID | Port ID | Speed |\n| 0  | 4  | 400 |\n| 1  | 6  | 400 |\n' ;;
  "-g -stat -i 1 -u "*) echo "crc_error_sum: $6$8" ;;
  *) exit 1 ;;
esac
)");
  std::filesystem::permissions(tool, std::filesystem::perms::owner_all);
  const Sysfs sysfs(root.path());
  EXPECT_EQ(read_raw_counters({.addresses = {{.netdev = "vlan9"}}}, sysfs),
            (RawCounters{{"class/net/left9/carrier_down_count", 2},
                         {"class/net/right9/carrier_down_count", 2}}));
  EXPECT_EQ(HccnTool(tool).counters({.number = 0}), (RawCounters{{"npu/roce_rx_cnp_pkt_num", 41}}));
  EXPECT_EQ(HccnTool(tool).counters({.number = 1}),
            (RawCounters{{"0:4/crc_error_sum", 4}, {"1:6/crc_error_sum", 16}}));
}

TEST(Counters, FramesAreCountedOnlyWhereTheDriverCountsThemAtThePort) {
  CounterTotals totals;
  totals.update({{"eth0/rx_crc_errors", 1}}, {});
  EXPECT_EQ(totals.received_count(), std::nullopt);
  for (const char* text :
       {"rx_packets_phy: 100\nrx_packets: 1", "rx_packets_phy: 350\nrx_packets: 9"}) {
    RawCounters readings;
    parse_counter_lines(text, "eth0", readings);
    totals.update(readings, {});
  }
  EXPECT_EQ(totals.received_count(), 250);
}

TEST(Counters, BytesGiveTheLoadBetweenReadingsThatAreFarEnoughApart) {
  using std::chrono::milliseconds;
  for (const auto& [received, sent] : {std::pair{"eth0/rx_bytes_phy", "eth0/tx_bytes_phy"},
                                       {"npu/mac_rx_total_oct_num", "npu/mac_tx_total_oct_num"}}) {
    CounterTotals totals;
    const auto load_at = [&, in = received, out = sent](milliseconds time,
                                                        std::uint64_t megabytes) {
      totals.update({{in, megabytes * 1'000'000}, {out, megabytes * 250'000}},
                    std::chrono::steady_clock::time_point(time));
      return totals.load();
    };
    EXPECT_EQ(load_at(milliseconds(5000), 70'000), PortLoad());
    // 25 GB in half a second, and then 10 GB in one.
    EXPECT_EQ(load_at(milliseconds(5500), 95'000), (PortLoad{400, 100}));
    EXPECT_EQ(load_at(milliseconds(5501), 96'000), (PortLoad{400, 100}));
    EXPECT_EQ(load_at(milliseconds(6500), 105'000), (PortLoad{80, 20}));
  }
}

TEST(Counters, AreFoundInPublicSamples) {
  const char* given = std::getenv("FABRICSCOPE_SAMPLES");
  const std::string folder = given ? given : source_path("../shared/samples");
  if (!path_exists(folder)) GTEST_SKIP() << "no public sample files: set FABRICSCOPE_SAMPLES";
  RawCounters raw;
  parse_counter_lines(read_text_file(folder + "/ethtool/mlx5_ethq.txt").text, "nic", raw);
  parse_counter_lines(read_text_file(folder + "/hccn_tool/950_stat.txt").text, "npu", raw);
  for (const char* name : {"nic/rx_pause_ctrl_phy", "nic/rx_discards_phy", "nic/rx_crc_errors_phy",
                           "nic/link_down_events_phy", "nic/rx_bytes_phy", "nic/tx_bytes_phy",
                           "npu/crc_error_sum", "npu/drop_ind_cnt_rx"})
    EXPECT_TRUE(raw.contains(name)) << name;
}

TEST(Devices, AreChosenByNameWildcardNumberOrAddress) {
  const auto gid = [](const char* text) {
    return GidEntry{.address = IpAddress::parse(text).value_or(IpAddress())};
  };
  std::vector<Device> devices{
      {.name = "mlx5_10"},
      {.name = "mlx5_2", .addresses = {gid("fe80::1"), gid("2001:db8::1"), gid("192.0.2.1")}},
      {.name = "hns_0"}};
  arrange_devices(devices);
  const auto chosen = [&](const std::vector<std::string>& selectors) {
    const DeviceChoice choice = choose_devices(devices, selectors);
    std::string text;
    for (const Device& device : choice.devices)
      text += device.name +
              (device.addresses.empty() ? "" : "@" + device.addresses[0].address.text()) + " ";
    return text + std::to_string(choice.unmatched.size());
  };
  EXPECT_EQ(chosen({}), "hns_0 mlx5_2@192.0.2.1 mlx5_10 0");
  EXPECT_EQ(chosen({"2", "mlx5_*", "3", "mlx6"}), "mlx5_10 mlx5_2@192.0.2.1 2");
  EXPECT_EQ(chosen({"2001:db8:0::1", "fe80::1"}), "mlx5_2@2001:db8::1 1");
}

TEST(Devices, AreChosenAsInNcclIbHca) {
  const std::vector<Device> devices{{.name = "mlx5_1", .number = 0, .port = {"mlx5_1", 1}},
                                    {.name = "mlx5_1:2", .number = 1, .port = {"mlx5_1", 2}},
                                    {.name = "mlx5_10", .number = 2, .port = {"mlx5_10", 1}},
                                    {.name = "hns_0", .number = 3, .port = {"hns_0", 1}}};
  for (const auto& [list, expected] : {std::pair{"mlx5", "012"},
                                       {"mlx5:1", "02"},
                                       {"mlx5_1", "0"},
                                       {"mlx5_1:1,hns_0:1", "03"},
                                       {"=mlx5_1", "01"},
                                       {"=mlx5_1:2,hns", "1"},
                                       {"^mlx5_1", "3"},
                                       {"^=mlx5_1,hns_0", "2"},
                                       {"^mlx5:2", "023"}}) {
    std::string numbers;
    for (const Device& device : choose_devices(devices, expand_device_list(list)).devices)
      numbers += std::to_string(device.number);
    EXPECT_EQ(numbers, expected) << list;
  }
}

TEST(Doctor, GivesARemedyForEachFailureAndWarning) {
  const auto troubles = [](FakeRoce& roce, std::uint64_t memlock, const std::string& device) {
    std::vector<std::string> found;
    for (const HostCheck& check : examine_machine(*roce.machine(0), {.selectors = {&device, 1},
                                                                    .marking = {.service_level = 8},
                                                                    .memlock_bytes = memlock})) {
      EXPECT_EQ(check.remedy.empty(), check.grade == "ok");
      if (check.grade != "ok") found.push_back(check.name + " " + check.grade);
    }
    return found;
  };
  FakeRoce good("mlx5_core");
  good.facts.clock = {UINT64_MAX, 1'000'000};
  EXPECT_THAT(troubles(good, 8 << 20, "fake0"), ElementsAre());
  EXPECT_THAT(troubles(good, 8 << 20, "fake1"), ElementsAre("device failed"));
  EXPECT_EQ(good.packets.size(), 1U);
  good.top_service_level = 7;
  write_file(good.sysfs.file("net/ipv4/conf/all/rp_filter"), "1\n");
  EXPECT_THAT(troubles(good, 8 << 20, "fake0"), ElementsAre("packet failed", "rp_filter warning"));
  good.facts.link_layer = LinkLayer::other;
  EXPECT_THAT(troubles(good, 8 << 20, "fake0"), ElementsAre("device failed"));
  FakeRoce poor("ice");
  poor.facts = {.is_active = false, .mtu_bytes = 1024, .clock = {UINT64_MAX, 0}};
  for (const char* member : {"a", "b"})
    write_file(poor.sysfs.file("class/net/fabric0/lower_") + member, "x");
  EXPECT_THAT(troubles(poor, 64 << 10, "*"),
              ElementsAre("port failed", "mtu warning", "bond warning", "steering warning",
                          "timestamps warning", "memlock failed"));
}

TEST(HostList, ExpandsAsSlurmDoes) {
  EXPECT_THAT(expand_host_list("gpu[008-010,7], login r[1-2]n[9-10]x"),
              ElementsAre("gpu008", "gpu009", "gpu010", "gpu7", "login", "r1n9x", "r1n10x", "r2n9x",
                          "r2n10x"));
  EXPECT_THAT(expand_device_list("1-2,04,mlx5_[0-1],rxe1-2"),
              ElementsAre("1", "2", "4", "mlx5_0", "mlx5_1", "rxe1-2"));
  for (const auto& [list, cause] : {std::pair{"a[1-", "brackets"},
                                    {"a]", "brackets"},
                                    {"a[3-1]", "backwards"},
                                    {"a[x]", "not a number"},
                                    {"a[1-999999999]", "more than"},
                                    {"[1-999][1-999]", "more than"},
                                    {" , ", "empty"}})
    EXPECT_THAT(input_error_of([text = list] { expand_host_list(text); }), HasSubstr(cause));
}

}  // namespace
}  // namespace fabricscope::hw
