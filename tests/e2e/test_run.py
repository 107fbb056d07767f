"""`run` on the simulator: the main job, its files, and its refusals."""

import json

import pytest
from conftest import ROOT

DEMO = ROOT / "scenarios/examples/demo.json"
SMALL = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
LOSS = {"kind": "link_loss", "link": "leaf0--spine1", "loss_rate": 0.05, "from_round": 2}
OUTPUTS = ["plan.json", "measurements.csv", "counters.csv", "diagnosis.json", "truth.json"]


def scenario(cli, **keys):
    return cli.write("scenario.json", {"fabric": SMALL, "rounds": 6, **keys})


def blamed(diagnosis):
    return sorted((f["kind"], *f["links"]) for f in diagnosis["findings"])


@pytest.mark.parametrize("seed", range(1, 6))
def test_the_demo_names_its_two_faults_and_nothing_else(cli, seed):
    result = cli.json("run", DEMO, "--seed", seed)
    assert blamed(result) == [("loss", "leaf2--spine1"), ("slow_link", "nic77--leaf4")]
    assert (result["score"]["precision"], result["score"]["recall"]) == (1, 1)
    by_kind = {finding["kind"]: finding for finding in result["findings"]}
    assert by_kind["loss"]["loss_rate"] == pytest.approx(0.02, rel=0.3)
    assert by_kind["slow_link"]["extra_delay_ns"] == pytest.approx(20000, rel=0.05)


def test_the_demo_without_faults_reports_nothing_on_20_seeds(cli):
    for seed in range(1, 21):
        assert cli.json("run", DEMO, "--set", "faults=[]", "--seed", seed)["findings"] == []


@pytest.mark.parametrize("name", ["demo", "bad-day"])
def test_the_files_of_a_run_replay_and_score_to_the_same_result(cli, name):
    result = cli.json("run", DEMO.with_stem(name), "-o", "out")
    replay = cli.json("diagnose", "--plan", "out/plan.json", "--measurements",
                      "out/measurements.csv", "--counters", "out/counters.csv")
    assert replay["findings"] == result["findings"]
    assert result["findings"] == cli.read_json("out/diagnosis.json")["findings"]
    assert result["score"] == cli.json("score", "--truth", "out/truth.json",
                                       "--diagnosis", "out/diagnosis.json")


def test_the_same_seed_gives_the_same_bytes_and_another_seed_does_not(cli):
    def outputs(folder, seed):
        text = cli.run("run", DEMO.with_stem("bad-day"), "-o", folder, "--seed", seed).stdout
        return text, {path.name: path.read_bytes() for path in (cli.folder / folder).iterdir()}

    first, again, other = outputs("a", 7), outputs("b", 7), outputs("c", 8)
    assert set(OUTPUTS) <= set(first[1])
    assert first == again
    assert first[1]["measurements.csv"] != other[1]["measurements.csv"]


def test_a_lossy_link_of_a_factory_hccl_topology_is_named(cli, samples):
    fabric = samples / "hccl_topo_factory/atlas_950_1.json"
    links = json.loads(cli.run("topo", "export", fabric).stdout)["links"]
    assert len(links) == 480
    for link in (links[0], links[240], links[-1]):
        path = scenario(cli, fabric=str(fabric), faults=[{**LOSS, "link": link["name"]}])
        assert blamed(cli.json("run", path)) == [("loss", link["name"])]


def test_links_that_probes_cannot_tell_apart_are_named_as_a_group(cli, samples):
    keys = {"fabric": str(samples / "hccl_v2_pairs/example.ranktable.json"),
            "hccl_topo": str(samples / "hccl_v2_pairs/example.topo.json")}
    topology = json.loads(cli.run("topo", "export", keys["fabric"],
                                  "--hccl-topo", keys["hccl_topo"]).stdout)
    switch = next(node["name"] for node in topology["nodes"] if node["kind"] == "switch")
    pair = [link["name"] for link in topology["links"] if switch in (link["a"], link["b"])]
    # No NIC counts what is corrupted on its way into the switch.
    into_switch = {**LOSS, "link": pair[0], "direction_from": pair[0].split("--")[0]}
    result = cli.json("run", scenario(cli, **keys, faults=[into_switch]))
    assert [sorted(finding["links"]) for finding in result["findings"]] == [sorted(pair)]
    assert (result["score"]["precision"], result["score"]["recall"]) == (0.5, 1)


def test_a_saved_plan_is_run_and_files_are_found_beside_the_scenario(cli):
    (cli.folder / "lab").mkdir()
    cli.write("lab/fabric.json", cli.run("topo", "export", SMALL).stdout)
    count = cli.json("plan", SMALL, "--redundancy", 2, "-o", "lab/plan.json")["probe_count"]
    keys = {"fabric": "fabric.json", "rounds": 1, "follow_ups": False}
    cli.write("lab/named.json", {**keys, "plan": "plan.json"})
    cli.write("lab/bare.json", keys)
    for args in (["lab/named.json"], ["lab/bare.json", "--plan", "lab/plan.json"]):
        assert cli.json("run", *args, "-o", "out")["packet_count"] == count * 2 * 100
        assert all("sport" in probe for probe in cli.read_json("out/plan.json")["probes"])


def test_fail_on_finding_sets_the_exit_code(cli):
    cli.run("run", scenario(cli), "--fail-on-finding")
    cli.run("run", scenario(cli, faults=[LOSS]), "--fail-on-finding", code=1)


def test_one_link_is_checked_before_and_after_its_repair(cli):
    path = scenario(cli, faults=[LOSS])
    result = cli.json("run", path, "--link", "spine1--leaf0")
    assert blamed(result) == [("loss", "leaf0--spine1")]
    assert blamed(cli.json("run", scenario(cli), "--link", "spine1--leaf0")) == []
    assert "leaf0--spine1" in cli.error("run", path, "--link", "leaf0--spine11")


def test_the_packet_budget_caps_the_run(cli):
    path = cli.write("s.json", {"fabric": SMALL, "packet_budget": 30000, "faults": [LOSS]})
    assert 15000 < cli.json("run", path)["packet_count"] <= 30000


def test_without_noise_a_probe_takes_the_time_of_the_link_physics(cli):
    cli.run("run", scenario(cli, noise=False, background_loss_rate=0), "-o", "out")
    probes = {probe["id"]: probe for probe in cli.read_json("out/plan.json")["probes"]}
    for row in cli.read_rows("out/measurements.csv"):
        probe = probes[int(row["probe"])]
        hops = len(probe["path"]) + len(probe["reply_path"])
        assert float(row["rtt_p99_ns"]) == round(hops * (4178 * 8 / 400 + 190) + (hops - 2) * 1000)
        assert row["sent"] == row["received"]


def test_probes_and_counters_see_the_queue_of_traffic_beside_them(cli):
    result = cli.json("run", DEMO.with_stem("busy-fabric"), "-o", "out")
    assert blamed(result) == [("congestion", "nic0--leaf0"), ("loss", "nic13--leaf3")]
    assert cli.read_json("out/truth.json")["congested_links"] == ["nic0--leaf0"]
    assert result["score"]["precision"] == 1
    counted = [row for row in cli.read_rows("out/counters.csv") if row["endpoint"] == "nic0"]
    assert min(int(row["round"]) for row in counted if int(row["ecn_marked_count"])) == 5
    # Each marked frame of the job draws a CNP. The marked probes are few.
    assert sum(int(row["cnp_sent_count"]) for row in counted) == pytest.approx(
        sum(int(row["ecn_marked_count"]) for row in counted), rel=0.01)


def test_traffic_that_ends_between_two_rounds_is_counted(cli):
    traffic = {"pattern": "incast", "dst": "nic0", "rank_count": 3, "bytes": "1GB",
               "interval_ms": 1000, "until_round": 1}
    cli.run("run", scenario(cli, traffic=traffic, transport="roce-pfc"), "-o", "out")
    # Without rate control the queue stays above the ramp, so every frame is marked.
    marks = sum(int(row["ecn_marked_count"]) for row in cli.read_rows("out/counters.csv"))
    assert marks == pytest.approx(2e9 / 4096, rel=0.02)


def test_random_faults_keep_to_their_ranges_and_change_with_the_seed(cli):
    path = scenario(cli, random_faults=[
        {"kind": "link_loss", "count": 8, "role": "uplink", "loss_rate": [0.01, 0.1],
         "one_directional": True, "from_round": [1, 3], "round_count": 9},
        {"kind": ["host_slow", "agent_restart"], "count": 2, "extra_delay_ns": 50000}])
    drawn = []
    for seed in (1, 2):
        cli.run("run", path, "--seed", seed, "-o", "out")
        drawn.append(cli.read_json("out/truth.json")["faults"])
        losses, events = drawn[-1][:8], drawn[-1][8:]
        assert {fault["link"] for fault in losses} == {
            f"leaf{leaf}--spine{spine}" for leaf in range(4) for spine in range(2)}
        for fault in losses:
            assert 0.01 <= fault["loss_rate"] <= 0.1 and fault["direction_from"] in fault["link"]
            assert 1 <= fault["from_round"] == fault["until_round"] - 9 <= 3
        assert [event["event"] for event in events] == [True, True]
    assert drawn[0] != drawn[1]


@pytest.mark.parametrize("fabric", [
    "fat-tree:k=4", "spine-leaf:leaves=3,spines=2,nics_per_leaf=4,planes=2,routing=spray",
    "torus:dims=4x4", "hammingmesh:board=2x2,grid=2x2", "sg2262-cube",
    "sg2262-all2all-clos:clusters=4,chips_per_cluster=4"])
def test_any_mix_of_overlapping_faults_and_traffic_runs_on_every_family(cli, fabric):
    kinds = ["link_down", "link_flap", "link_loss", "link_delay", "link_degrade", "switch_down",
             "switch_loss", "blackhole", "endpoint_loss", "congestion", "pfc_storm", "host_slow",
             "agent_restart"]
    path = scenario(cli, fabric=fabric, packets_per_probe=10,
                    traffic={"pattern": "permutation", "bytes": "1MB"},
                    random_faults={"kind": kinds, "count": 6, "loss_rate": [0.01, 1],
                                   "extra_delay_ns": [1e3, 1e9], "from_round": [0, 3],
                                   "round_count": 2, "offset_ms": [0, 999]})
    result = cli.json("campaign", path, "--trials", 8, "-j", 1)
    assert sum(kind["fault_count"] for kind in result["kinds"]) == 8 * 6


def test_a_fault_after_the_last_round_is_warned_of_and_not_scored(cli):
    done = cli.run("run", scenario(cli, faults=[{**LOSS, "from_round": 6}]), "--json")
    assert "faults[0]: from_round 6 is after the last round" in done.stderr
    assert json.loads(done.stdout)["score"]["fault_count"] == 0


def test_settings_reach_lists_objects_and_the_keys_of_a_spec(cli):
    cli.run("run", scenario(cli, faults=[LOSS]), "-o", "out", "--set", "faults[0].loss_rate=0.5",
            "--set", "faults.0.link=leaf5--spine0", "--set", "fabric.leaves=6",
            "--set", "noise.jitter_ns=5")
    fault = cli.read_json("out/truth.json")["faults"][0]
    assert (fault["link"], fault["loss_rate"]) == ("leaf5--spine0", 0.5)
    for setting, message in [("faults[1].loss_rate=1", "this list has 1 item"),
                             ("round=3", "'rounds'"), ("rounds", "KEY=VALUE")]:
        assert message in cli.error("run", "scenario.json", "--set", setting)


@pytest.mark.parametrize("keys, words", [
    ({"fabric": None}, ["fabric"]),
    ({"fabric": 4}, ["fabric"]),
    ({"fabric": "nowhere.json"}, ["fabric", "nowhere.json"]),
    ({"fabric": "spine-leaf:leaves=999999,spines=999999"}, ["fabric"]),
    ({"fabric": "torus:dims=1"}, ["fabric"]),
    ({"round": 3}, ["'round'", "'rounds'"]),
    ({"rounds": 0}, ["rounds"]),
    ({"rounds": 1e12}, ["rounds"]),
    ({"rounds": 1000000, "round_interval_ms": 60000}, ["rounds", "days"]),
    ({"rounds": 1000000, "packets_per_probe": 1000000}, ["rounds", "packets"]),
    ({"rounds": 1000000}, ["rounds", "without -o"]),
    ({"packet_budget": 5}, ["packet_budget"]),
    ({"noise": {"jiter_ns": 1}}, ["noise", "jitter_ns"]),
    ({"probe_bytes": "1MB"}, ["probe_bytes", "4096"]),
    ({"faults": {}}, ["faults"]),
    ({"faults": [{**LOSS, "kind": "link_los"}]}, ["faults[0].kind", "link_loss"]),
    ({"faults": [LOSS, {**LOSS, "link": "leaf0--spine9"}]}, ["faults[1].link", "spine9"]),
    ({"faults": [{**LOSS, "loss_rate": 2}]}, ["faults[0].loss_rate"]),
    ({"faults": [{**LOSS, "loss_rate": None}]}, ["faults[0]", "loss_rate"]),
    ({"faults": [{**LOSS, "extra_delay_ns": 1}]}, ["faults[0]", "extra_delay_ns"]),
    ({"faults": [{**LOSS, "until_round": 2}]}, ["until_round", "after from_round"]),
    ({"faults": [{**LOSS, "offset_ms": 1000}]}, ["offset_ms", "round_interval_ms"]),
    ({"faults": [{**LOSS, "direction_from": "leaf1"}]}, ["direction_from", "'leaf0' or 'spine1'"]),
    ({"faults": [{"kind": "switch_down", "node": "nic0"}]}, ["faults[0].node", "forwards nothing"]),
    ({"faults": [{"kind": "agent_restart", "node": "leaf0"}]}, ["needs an endpoint"]),
    ({"faults": [{"kind": "blackhole"}]}, ["either a 'link' or a 'node'"]),
    ({"faults": [{"kind": "congestion", "link": "nic0--leaf0", "direction_from": "nic0"}]},
     ["faults[0]", "cannot overload"]),
    ({"random_faults": {"kind": "link_down", "count": 25}}, ["random_faults", "no free place"]),
    ({"random_faults": {"kind": "link_down", "role": "uplnk"}}, ["role", "uplink"]),
    ({"random_faults": {"kind": "link_loss", "loss_rate": [0.2, 0.1]}}, ["the lower first"]),
])
def test_a_bad_scenario_is_refused_by_place_and_cause_and_spares_old_results(cli, keys, words):
    (cli.folder / "out").mkdir()
    old = [cli.write(f"out/{name}", "old") for name in OUTPUTS]
    message = cli.error("run", scenario(cli, **keys), "-o", "out")
    assert [word for word in ["scenario.json", *words] if word not in message] == [], message
    assert {path.read_text() for path in old} == {"old"}


@pytest.mark.parametrize("text", ["", '{"fabric": "torus:dims=4x4", "faults": [{"ki', "[]"])
def test_an_empty_cut_off_or_missing_scenario_is_refused(cli, text):
    assert "bad.json" in cli.error("run", cli.write("bad.json", text))
    assert "absent.json" in cli.error("run", "absent.json")
