"""`compare`: its columns against arithmetic and against the commands that they summarise."""

import pytest

TREE = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
TORUS = "torus:dims=4x4"
QUICK = ["--skip", "all-reduce", "--skip", "failures", "--skip", "plan"]


def rows(cli, *args):
    return cli.json("compare", *args)["fabrics"]


def test_a_row_agrees_with_arithmetic_and_with_traffic(cli):
    [row] = rows(cli, TREE)
    assert (row["endpoint_count"], row["diameter"], row["bisection_gbps"]) == (16, 4, 1600)
    assert (row["cable_count"], row["probe_count"], row["injection_gbps"]) == (24, 24, 400)
    assert row["cost"] == 6 * 15000 + 16 * 250 + 8 * 600
    assert row["power_watts"] == 6 * 900 + 8 * 20
    times = [cli.json("traffic", TREE, "--pattern", "all-to-all", "--bytes", "1MB", "--seed", seed)
             ["completion_ns"] for seed in range(1, 6)]
    assert row["all_to_all_ns"] == times[0]
    assert row["all_to_all_min_gbps"] == pytest.approx(15e6 * 8 / max(times))
    assert row["all_to_all_max_gbps"] == pytest.approx(15e6 * 8 / min(times))
    ring = cli.json("traffic", TREE, "--pattern", "all-reduce", "--bytes", "1GiB")
    assert row["all_reduce_gbps"] == pytest.approx(8 * ring["busbw_gbytes_per_s"])


@pytest.mark.parametrize("fabric", ["fat-tree:endpoints=288", "fat-tree:k=12,routing=spray",
                                    "torus:dims=18x15"])
def test_the_busiest_link_times_a_large_all_to_all_as_sharing_does(cli, fabric):
    [row] = rows(cli, fabric, "--skip", "all-reduce", "--skip", "plan", "--seed-count", 1)
    shared = cli.json("traffic", fabric, "--pattern", "all-to-all", "--bytes", "1MB")
    assert row["all_to_all_method"] == "busiest-link" and row["all_reduce_gbps"] is None
    assert row["all_to_all_ns"] == pytest.approx(shared["completion_ns"], rel=2e-3)


def test_injection_is_shown_warned_about_and_equalised(cli):
    done = cli.run("compare", TREE, TORUS)
    assert "injection Gb/s" in done.stdout and "from 400 to 1600" in done.stderr
    plain = rows(cli, TREE, TORUS)
    equal = cli.json("compare", TREE, TORUS, "--injection-gbps", 400)
    assert [row["injection_gbps"] for row in equal["fabrics"]] == [400, 400]
    assert not any("injection" in warning for warning in equal["warnings"])
    assert equal["fabrics"][1]["all_to_all_gbps"] == pytest.approx(
        plain[1]["all_to_all_gbps"] / 4, rel=0.05)


def test_failed_links_slow_a_fabric_or_lose_its_traffic(cli):
    sprayed, static = rows(cli, TREE + ",routing=spray", "sg2262-cube")
    # A leaf with one uplink of two sends all its traffic over that one.
    assert sprayed["all_to_all_slowdown"] == pytest.approx(2, rel=0.02)
    assert static["all_to_all_slowdown"] is None and "loses traffic" in static["notes"][0]


def test_failures_are_drawn_several_times(cli):
    fabric, quick = "torus:dims=6x3", ["--skip", "all-reduce", "--failed-fraction", 0.08]
    singly = [rows(cli, fabric, *quick, "--seed", seed, "--draw-count", 1)[0]["all_to_all_slowdown"]
              for seed in range(1, 6)]
    [row] = rows(cli, fabric, *quick)
    assert row["draw_count"] == 5 and len(set(singly)) > 2
    assert [row[f"all_to_all_{key}slowdown"] for key in ("min_", "", "max_")] == sorted(singly)[::2]


def test_switches_are_physical_unless_the_spec_says_otherwise(cli):
    fabric = "spine-leaf:leaves=1,spines=0,nics_per_leaf=16,radix=8"
    built, crossbar = rows(cli, fabric, fabric + ",switches=logical", *QUICK)
    # 4 leaves of 4 NICs under 2 spines.
    assert (built["switch_count"], built["link_count"], built["diameter"]) == (6, 32, 4)
    assert (crossbar["switch_count"], crossbar["link_count"], crossbar["diameter"]) == (1, 16, 2)
    assert built["bill"] == crossbar["bill"] and built["cable_count"] == 32
    assert built["all_to_all_gbps"] < 0.9 * crossbar["all_to_all_gbps"]

    def warns(result):
        return any("perfect crossbar" in warning for warning in result["warnings"])
    assert warns(crossbar) and not warns(built)
    for key, expected in (("", True), (",switches=physical", False)):
        cli.write("run.json", {"fabric": fabric + key})
        assert warns(cli.json("run", "run.json")) == expected
        pair = cli.json("traffic", fabric + key, "--pattern", "pair", "--bytes", 1)
        assert warns(pair) == expected


@pytest.mark.parametrize("routing", ["spray", "ecmp", "weighted"])
def test_rows_that_share_a_switch_carry_traffic_as_they_do_apart(cli, routing):
    fabric = f"hammingmesh:board=2x2,grid=3x3,routing={routing}"
    packed, apart = rows(cli, fabric, fabric + ",switches=logical", "--skip", "all-reduce",
                         "--failed-fraction", 0.05, "--skip", "model-check")
    assert (packed["switch_count"], apart["switch_count"]) == (2, 12)
    assert packed["probe_count"] == apart["probe_count"]
    # Another switch hashes with another seed.
    error = 0.3 if routing == "ecmp" else 1e-6
    for key in ("all_to_all_ns", "all_to_all_min_slowdown", "all_to_all_max_slowdown"):
        assert packed[key] == pytest.approx(apart[key], rel=error)


@pytest.mark.parametrize("fabric, size, words", [
    ("fat-tree:endpoints=16", "1MB", "the endpoints' own ports"),
    ("fat-tree:endpoints=16", "1", "latency: no link is busy"),
    # A leaf sends 4 x 12 messages over 2 uplinks, and a NIC 15.
    (TREE + ",routing=spray", "1MB", "'uplink' links, whose mean load is 1.60 times"),
    ("spine-leaf:leaves=4,spines=4,nics_per_leaf=4", "1MB", "uneven load of hashed flows"),
    # A message takes 64 / 15 hops on average, and a node has two ports.
    ("torus:dims=16", "1MB", "'cable' links, whose mean load is 4.27 times"),
    ("sg2262-clos:chips=8,d2d_gbps=100", "1MB", "a link inside a node"),
    ("fat-tree:endpoints=16,nics_per_server=8,scale_up_gbps=10", "1MB", "the scale-up network")])
def test_a_sentence_names_the_limit(cli, fabric, size, words):
    args = [fabric, "--all-to-all-bytes", size, *QUICK]
    [row] = rows(cli, *args)
    assert words in row["limit"] and row["limit"] in cli.run("compare", *args).stdout


def test_a_ranking_that_changes_with_the_seed_is_flagged(cli):
    fabrics = [TREE, TREE + ",wire_latency_ns=30", TREE + ",rate_gbps=100"]
    result = cli.json("compare", *fabrics, *QUICK, "--skip", "model-check")
    assert result["ranking_changes"] == [
        {"figure": "all-to-all", "cause": "hash seed", "pairs": [fabrics[:2]]}]
    assert any("changes with the hash seed" in warning for warning in result["warnings"])


def test_a_ranking_that_changes_with_the_model_is_flagged(cli):
    # Fair sharing gives the ring 800 / 4.27 Gb/s, and pauses and rate control take some of that.
    fabrics = ["torus:dims=16", "fat-tree:endpoints=16,rate_gbps=175"]
    result = cli.json("compare", *fabrics, *QUICK)
    assert result["model_check_bytes"] == 10 ** 6
    for fabric, row in zip(fabrics, result["fabrics"]):
        for model in ("flow", "frame"):
            alone = cli.json("traffic", fabric, "--pattern", "all-to-all", "--bytes", "1MB",
                             "--model", model)
            gbps = 15e6 * 8 / alone["completion_ns"]
            assert row[f"model_check_{model}_gbps"] == pytest.approx(gbps)
    assert result["ranking_changes"] == [
        {"figure": "all-to-all", "cause": "network model", "pairs": [fabrics]}]
    assert not cli.json("compare", fabrics[0], "fat-tree:endpoints=16", *QUICK)["ranking_changes"]


def test_a_ranking_that_frames_would_take_long_to_check_says_so(cli):
    done = cli.run("compare", "torus:dims=24x24", "fat-tree:endpoints=576", *QUICK)
    assert "not checked in both models" in done.stdout


PRICES = {"switches": [{"radix": 64, "rate_gbps": 400, "price": 1000, "power_watts": 100},
                       {"radix": 64, "rate_gbps": 800, "price": 1500, "power_watts": 130},
                       {"radix": 8, "rate_gbps": 400, "price": 70, "power_watts": 10}],
          "cables": [{"type": "dac", "rate_gbps": 400, "price": 2, "power_watts": 0},
                     {"type": "fibre", "rate_gbps": 400, "price": 10, "power_watts": 3},
                     {"type": "fibre", "rate_gbps": 800, "price": 14, "power_watts": 5}],
          "cable_type": "fibre", "cable_type_by_role": {"nic": "dac"}}


def test_prices_go_by_radix_rate_and_cable_type(cli):
    cli.write("prices.json", PRICES)
    priced = rows(cli, *[TREE + keys for keys in ("", ",radix=8", ",uplink_gbps=800",
                                                  ",radix=16,rate_gbps=200")],
                  "--prices", "prices.json", *QUICK, "--skip", "all-to-all")
    assert [(row["cost"], row["power_watts"]) for row in priced] == [
        (6 * 1000 + 16 * 2 + 8 * 10, 6 * 100 + 8 * 3), (6 * 70 + 16 * 2 + 8 * 10, 6 * 10 + 8 * 3),
        (6 * 1500 + 16 * 2 + 8 * 14, 6 * 130 + 8 * 5), (6 * 70 + 16 * 1 + 8 * 5, 6 * 10 + 8 * 1.5)]
    assert [all(line["scaled"] for line in row["bill"]) for row in priced] == [False] * 3 + [True]


def test_a_port_group_costs_a_cable_for_each_port_at_the_rate_of_one(cli):
    cli.write("prices.json", PRICES)
    cli.write("pair.json", {
        "nodes": [{"name": name, "kind": "endpoint"} for name in "ab"],
        "links": [{"a": "a", "b": "b", "a_port": "0,1,2", "b_port": "0,1,2", "rate_gbps": 1200}]})
    [row] = rows(cli, "pair.json", "--prices", "prices.json")
    assert (row["cable_count"], row["cost"], row["power_watts"]) == (3, 3 * 10, 3 * 3)


@pytest.mark.parametrize("change, words", [
    ({"cable_type": "fiber"}, "cable_type: no cable has this type; did you mean 'fibre'"),
    ({"switch": 5}, "switch: this key does not go with"),
    ({"switches": []}, "switches: the list is empty"),
    ({"switches": PRICES["switches"] * 2}, "switches[3]: this one is listed twice"),
    ({"switches": [{"radix": 8, "rate_gbps": 400, "price": 1}]}, "power_watts")])
def test_a_bad_price_list_is_refused(cli, change, words):
    cli.write("prices.json", {**PRICES, **change})
    assert words in cli.error("compare", TREE, "--prices", "prices.json")


def test_a_price_that_applies_to_nothing_is_named(cli):
    def warnings(**change):
        cli.write("prices.json", {**PRICES, **change})
        return cli.json("compare", TREE, "--prices", "prices.json", *QUICK,
                        "--skip", "all-to-all")["warnings"]

    assert warnings() == []
    assert "did you mean 'uplink'" in warnings(cable_type_by_role={"uplinks": "dac"})[0]
    assert "no cable is priced as 'dac'" in warnings(cable_type_by_role={})[0]


def test_scale_up_links_do_not_add_to_the_failures(cli):
    tree = "spine-leaf:leaves=4,spines=4,nics_per_leaf=8"
    found = rows(cli, tree, tree + ",nics_per_server=8,scale_up_gbps=3600", "--skip", "all-reduce",
                 "--failed-fraction", 0.125)
    assert [row["failed_link_count"] for row in found] == [(32 + 16) / 8] * 2


def test_a_study_may_keep_a_small_fabric_from_its_workload(cli):
    cli.write("job.json", {"groups": [{"name": "tp", "size": 8}],
                           "phases": [{"name": "sum", "pattern": "all-reduce", "group": "tp",
                                       "bytes": "1MB"}]})
    cli.write("study.json", {"workload": "job.json", "fabrics": [
        TREE, {"fabric": "torus:dims=2", "runs_workload": False}]})
    large, small = rows(cli, "--study", "study.json", *QUICK, "-o", "out")
    assert "communicates longest in 'sum'" in large["limit"] and "workload_ns" not in small
    assert "all, with compute" in cli.run("compare", "--study", "study.json", *QUICK).stdout


def test_sweeps_prices_workloads_and_files(cli):
    cli.write("prices.json", {"switch": 1000, "cable": 1, "currency": "EUR"})
    cli.write("job.json", {"phases": [{"name": "=x", "pattern": "incast", "bytes": "1MB"}]})
    result = cli.json("compare", TREE, "--sweep", "spines=1,4", "--sweep", "routing=ecmp,spray",
                      "--prices", "prices.json", "--workload", "job.json", "-o", "out")
    assert [row["cost"] for row in result["fabrics"]] == [5020, 5020, 8032, 8032]
    alone = cli.json("traffic", result["fabrics"][3]["fabric"], "--workload", "job.json")
    assert result["fabrics"][3]["workload_ns"] == alone["completion_ns"]
    assert cli.read_json("out/compare.json") == result
    table = cli.read_rows("out/compare.csv")
    assert [float(row["all_to_all_gbps"]) for row in table] == pytest.approx(
        [row["all_to_all_gbps"] for row in result["fabrics"]])


@pytest.mark.parametrize("name, count", [("1024-accelerators", 5), ("8192-accelerators", 7),
                                         ("sg2262", 7)])
def test_the_shipped_studies_load_with_the_shipped_prices(cli, root, name, count):
    cli.write("job.json", {"phases": [{"name": "one", "pattern": "pair", "bytes": 1}]})
    study = root / f"scenarios/studies/{name}.json"
    assert (study.parent / cli.read_json(study)["workload"]).exists()
    quick = ["--study", study, "--workload", "job.json", "--skip", "all-to-all", *QUICK]
    built_in = rows(cli, *quick)
    assert len(built_in) == count
    assert built_in == rows(cli, *quick, "--prices", root / "scenarios/studies/prices.json")


def test_bad_input_is_refused(cli):
    assert "give from 1 to" in cli.error("compare")
    assert "spines" in cli.error("compare", TREE, "--sweep", "spine=1,2")
    assert "no effect" in cli.error("compare", TREE, "--draw-count", 2, "--skip", "failures")
    assert "spines=2,4,8" in cli.error("compare", TREE, "--sweep", "spines")
    cli.write("job.json", {"groups": [{"name": "tp", "size": 32}], "phases": []})
    assert TREE in cli.error("compare", TREE, "--workload", "job.json")
