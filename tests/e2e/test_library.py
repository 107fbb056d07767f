"""The library nccl, QPs, PXN and shared NICs, against arithmetic."""

import pytest
from pytest import approx

# Payload bytes a nanosecond on a 400 Gb/s link: frames of 4,096 bytes have 82 more.
NIC = 50 * 4096 / 4178
RAILS = "spine-leaf:leaves=8,spines={},nics_per_leaf={},rails=8,scale_up_gbps=7200,routing=spray"
SERVERS = "fat-tree:endpoints=32,nics_per_server=4,scale_up_gbps=7200,routing=spray"


def run(cli, fabric, pattern, size, *options, library="nccl"):
    return cli.json("traffic", fabric, "--pattern", pattern, "--bytes", size, "--library", library,
                    *options)


@pytest.mark.parametrize("servers", [2, 3, 8])
@pytest.mark.parametrize("pattern", ["all-gather", "reduce-scatter", "all-reduce", "broadcast"])
def test_rings_fill_every_nic_and_need_no_spine(cli, servers, pattern):
    result = run(cli, RAILS.format(0, servers), pattern, "8G", "--algorithm", "ring")
    assert result["busbw_gbytes_per_s"] == approx(8 * NIC, rel=0.02)
    assert (result["library"], result["protocol"]) == ("nccl", "Simple")
    assert result["bound_ns"] <= result["completion_ns"]


def test_a_tree_sends_each_byte_once_between_two_servers_and_twice_among_more(cli):
    two, eight = (run(cli, SERVERS, "all-reduce", "8G", "--algorithm", "tree", "--ranks", ranks)
                  for ranks in (8, 32))
    assert two["algbw_gbytes_per_s"] == approx(4 * NIC, rel=0.1)
    assert two["completion_ns"] == approx(eight["completion_ns"] / 2, rel=0.01)


def test_small_all_reduces_grow_with_the_logarithm_and_small_all_gathers_with_the_ranks(cli):
    def gaps(pattern):
        fabric = "fat-tree:endpoints=64,nics_per_server=4,scale_up_gbps=3600"
        a, b, c = (run(cli, fabric, pattern, 1024, "--ranks", n)["completion_ns"]
                   for n in (16, 32, 64))
        return (c - b) / (b - a)

    assert (gaps("all-reduce"), gaps("all-gather")) == approx((1, 2), rel=0.02)


def test_protocols_follow_the_size_and_the_ideal_library_is_never_slower(cli):
    nccl, ideal = (run(cli, SERVERS, "all-reduce", "1K", "--max-bytes", "4G", "--step-factor", 4,
                       library=library)["sizes"] for library in ("nccl", "ideal"))
    assert list(dict.fromkeys(row["protocol"] for row in nccl)) == ["LL", "LL128", "Simple"]
    assert (nccl[0]["algorithm"], nccl[-1]["algorithm"]) == ("tree", "ring")
    assert all(a["completion_ns"] > b["completion_ns"] for a, b in zip(nccl, ideal))


def test_a_bad_link_shows_only_once_it_is_slower_than_the_host(cli):
    cli.write("slow.json", {"nic_efficiency": 0.5})

    def busbw(fraction):
        cli.write("faults.json",
                  [{"kind": "link_degrade", "link": "nic5--leaf0", "rate_fraction": fraction}])
        return run(cli, SERVERS, "all-gather", "8G", "--faults", "faults.json",
                   library="slow.json")["busbw_gbytes_per_s"]

    assert (busbw(0.75), busbw(0.25)) == approx((4 * NIC / 2, 4 * NIC / 4), rel=0.01)


@pytest.mark.parametrize("library", ["ideal", "nccl"])
def test_pxn_keeps_an_all_to_all_off_thin_spines(cli, library):
    result = run(cli, RAILS.format(1, 4), "all-to-all", "10MB", library=library)
    assert result["completion_ns"] == approx(24 * 10e6 / NIC, rel=0.01)
    assert not [use for use in result["busiest_links"] if "spine" in use["link"]]


def test_without_pxn_it_crosses_them(cli):
    cli.write("plain.json", {"pxn": False})
    result = run(cli, RAILS.format(1, 4), "all-to-all", "10MB", library="plain.json")
    assert result["completion_ns"] == approx(4 * 21 * 10e6 / NIC, rel=0.01)


@pytest.mark.parametrize("library", ["ideal", "nccl"])
def test_flows_stripe_over_all_nvswitches(cli, library):
    links = "".join(f"{gpu} {switch} 400Gbps 25ns 0\n" for gpu in range(4) for switch in (4, 5, 6))
    cli.write("server.txt", "7 4 3 0 12 H100\n4 5 6\n" + links)
    result = run(cli, "server.txt", "all-reduce", "1G", library=library)
    assert result["busbw_gbytes_per_s"] == approx(3 * NIC, rel=0.01)


def test_auto_tries_direct_beyond_32_ranks_and_compare_can_name_another(cli):
    def row(*options):
        return cli.json("compare", "fat-tree:endpoints=64", "--all-reduce-bytes", "64K", "--skip",
                        "plan", "--skip", "all-to-all", *options)["fabrics"][0]

    auto, ring = row(), row("--algorithm", "ring")
    assert (auto["all_reduce_algorithm"], ring["all_reduce_algorithm"]) == ("direct", "ring")
    assert ring["all_reduce_ns"] > 126 * 1000 > auto["all_reduce_ns"]


def test_auto_says_where_it_leaves_out_a_direct_that_might_win(cli):
    def warnings(size):
        return run(cli, "fat-tree:endpoints=2048,routing=spray", "all-gather", size,
                   library="ideal")["warnings"]

    # 2,047 frames of 83 bytes reach a rank in 3.4 us, and eleven steps take over 20.
    assert ["did not try the algorithm direct" in warning for warning in warnings("2K")] == [True]
    assert warnings("8G") == []


def test_what_nccl_leaves_out_is_said_by_traffic_and_by_compare(cli):
    fabric = "fat-tree:endpoints=32,nics_per_server=8,scale_up_gbps=3600,routing=spray"
    assert run(cli, fabric, "all-reduce", "1G")["warnings"] == []
    assert "NVLS" in run(cli, fabric, "all-reduce", "1G", "--ranks", 8)["warnings"][0]
    cli.write("job.json", {"layer_count": 4, "width": 64, "ffn_width": 64, "sequence_length": 8,
                           "batch_size": 4, "pp": 4, "dp": 1, "accelerator_tflops": 1})
    [row] = cli.json("compare", fabric, "--workload", "job.json", "--library", "nccl", "--skip",
                     "plan")["fabrics"]
    assert (row["library"], ["single peer" in note for note in row["notes"]]) == ("nccl", [True])


def test_a_collective_uses_both_dies_of_a_chip(cli):
    cmap, dmap = (run(cli, f"sg2262-clos:chips=16,mapping={mapping}", "all-reduce", "1G",
                      library="ideal")["completion_ns"] for mapping in ("cmap", "dmap"))
    assert dmap <= cmap * 1.001


def test_more_qps_approach_spraying_and_the_seeds_are_reported(cli):
    fabric = "spine-leaf:leaves=4,spines=4,nics_per_leaf=4"
    one, many = (run(cli, fabric, "send-next", "64MB", "--placement", "spread", "--qp-count", count,
                     library="ideal") for count in (1, 128))
    alone = 64e6 / NIC
    assert one["completion_min_ns"] > 1.9 * alone
    assert alone < many["completion_min_ns"] < many["completion_max_ns"] < 1.3 * alone
    assert (many["flow_count"], many["qp_count"], many["seed_count"]) == (16 * 128, 128, 5)
    by_seed = [run(cli, fabric, "send-next", "64MB", "--placement", "spread", "--qp-count", 128,
                   "--seed", seed, "--seed-count", 1, library="ideal")["completion_ns"]
               for seed in range(1, 6)]
    assert (min(by_seed), max(by_seed)) == (many["completion_min_ns"], many["completion_max_ns"])


def test_a_sweep_and_a_compared_workload_show_the_seeds_too(cli):
    fabric = "spine-leaf:leaves=4,spines=4,nics_per_leaf=4"
    assert "Hash seeds at the last size" in cli.run(
        "traffic", fabric, "--pattern", "all-to-all", "--bytes", "1K", "--max-bytes", "2K").stdout
    cli.write("job.json", {"phases": [{"name": "a", "pattern": "all-to-all", "bytes": "1MB"}]})
    alone = cli.json("traffic", fabric, "--workload", "job.json")
    [row] = cli.json("compare", fabric, "--workload", "job.json", "--skip", "plan")["fabrics"]
    assert row["workload_min_ns"] == alone["completion_min_ns"] < row["workload_max_ns"]
    assert row["workload_max_ns"] == alone["completion_max_ns"]


def test_accelerators_share_their_nic_and_its_cable(cli):
    fabric = "fat-tree:endpoints=8,nics_per_server=2,accelerators_per_nic=2,scale_up_gbps=7200"
    result = run(cli, fabric, "all-gather", "8G")
    assert (result["rank_count"], result["busbw_gbytes_per_s"]) == (16, approx(2 * NIC, rel=0.01))
    plain = run(cli, fabric, "all-to-all", "10MB", library="ideal")
    assert plain["completion_ns"] == approx(2 * 12 * 10e6 / NIC, rel=0.01)
    [row] = cli.json("compare", fabric, "--skip", "plan")["fabrics"]
    assert (row["injection_gbps"], row["cable_count"]) == (200, 8)


def test_a_scenario_and_a_study_take_the_library(cli):
    alone = run(cli, SERVERS, "all-reduce", "1G")["completion_ns"]
    cli.write("scenario.json", {"fabric": SERVERS, "library": "nccl", "rounds": 2,
                                "traffic": {"pattern": "all-reduce", "bytes": "1G"}})
    [job] = cli.json("run", "scenario.json")["jobs"]
    assert (job["library"], job["healthy_iteration_ns"]) == ("nccl", approx(alone))
    cli.write("study.json", {"fabrics": [SERVERS], "library": "nccl", "skip": ["plan"]})
    study = cli.json("compare", "--study", "study.json")
    assert (study["library"], study["fabrics"][0]["all_reduce_ns"]) == ("nccl", approx(alone))


def test_settings_are_never_ignored(cli):
    traffic = ["traffic", SERVERS, "--pattern", "all-gather", "--bytes", "1M"]
    assert "did you mean 'nccl'" in cli.error(*traffic, "--library", "ncl")
    assert "NCCL has no tree" in cli.error(*traffic, "--library", "nccl", "--algorithm", "tree")
    cli.write("typo.json", {"lanch_ns": 5})
    assert "launch_ns" in cli.error(*traffic, "--library", "typo.json")
    assert "no effect" in cli.json(*traffic, "--qp-count", 4)["warnings"][0]
    cli.write("flows.csv", "src,dst,bytes\n0,1,5\n")
    assert "no library" in cli.error("traffic", SERVERS, "--flows", "flows.csv", "--qp-count", 2)


@pytest.mark.parametrize("fabric, pattern, size", [
    (SERVERS, "all-reduce", "1K"), (SERVERS, "all-reduce", "16M"), (SERVERS, "all-gather", "256M"),
    (RAILS.format(1, 2), "all-to-all", "1M"),
    ("fat-tree:endpoints=4,nics_per_server=2,accelerators_per_nic=2,scale_up_gbps=7200",
     "all-gather", "64M")])
def test_frames_agree_with_flows_where_nothing_collides(cli, fabric, pattern, size):
    flows, frames = (run(cli, fabric, pattern, size, *model)["completion_ns"]
                     for model in ([], ["--model", "frame", "--transport", "roce-pfc"]))
    assert frames == approx(flows, rel=0.05)


@pytest.mark.parametrize("options", [[], ["--library", "nccl"], ["--qp-count", 2]])
@pytest.mark.parametrize("fabric", [
    "spine-leaf:leaves=12,spines=2,nics_per_leaf=22,rails=4,scale_up_gbps=3600",
    "fat-tree:endpoints=132,radix=16,nics_per_server=2,accelerators_per_nic=2,scale_up_gbps=3600",
    "fat-tree:endpoints=260,radix=16,planes=2"])
def test_the_estimate_of_a_large_all_to_all_equals_its_simulation(cli, fabric, options):
    [row] = cli.json("compare", fabric, "--skip", "plan", "--skip", "all-reduce", "--skip",
                     "failures", "--seed-count", 1, *options)["fabrics"]
    result = cli.json("traffic", fabric, "--pattern", "all-to-all", "--bytes", "1MB",
                      "--seed-count", 1, *options)
    assert row["all_to_all_method"] == "busiest-link"
    assert row["all_to_all_ns"] == approx(result["completion_ns"], rel=0.02)


@pytest.mark.parametrize("keys", ["", ",nics_per_server=4,scale_up_gbps=3600"])
def test_collectives_on_a_torus_of_servers_are_said_to_be_understated(cli, keys):
    warnings = run(cli, "torus:dims=4x4" + keys, "all-reduce", "1M", library="ideal")["warnings"]
    assert any("both the scale-up network and" in text for text in warnings) == bool(keys)
