"""`compare`: its columns against arithmetic and against the commands that they summarise."""

import pytest

TREE = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
TORUS = "torus:dims=4x4"


def rows(cli, *args):
    return cli.json("compare", *args)["fabrics"]


def test_a_row_agrees_with_arithmetic_and_with_traffic(cli):
    [row] = rows(cli, TREE)
    assert (row["endpoint_count"], row["diameter"], row["bisection_gbps"]) == (16, 4, 1600)
    assert (row["cable_count"], row["probe_count"], row["injection_gbps"]) == (24, 24, 400)
    assert row["cost"] == 6 * 15000 + 16 * 250 + 8 * 600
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


@pytest.mark.parametrize("name, count", [("1024-accelerators", 5), ("sg2262", 7)])
def test_the_shipped_studies_load_with_the_shipped_prices(cli, root, name, count):
    quick = ["--study", root / f"scenarios/studies/{name}.json", "--skip", "all-to-all",
             "--skip", "all-reduce", "--skip", "plan"]
    built_in = rows(cli, *quick)
    assert len(built_in) == count
    assert built_in == rows(cli, *quick, "--prices", root / "scenarios/studies/prices.json")


def test_bad_input_is_refused(cli):
    assert "give from 1 to" in cli.error("compare")
    assert "spines" in cli.error("compare", TREE, "--sweep", "spine=1,2")
    assert "spines=2,4,8" in cli.error("compare", TREE, "--sweep", "spines")
    cli.write("job.json", {"groups": [{"name": "tp", "size": 32}], "phases": []})
    assert TREE in cli.error("compare", TREE, "--workload", "job.json")
