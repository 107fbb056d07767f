"""The monitor on the simulator: causes, follow-ups, budgets and replay."""

import json

import pytest

CLOS = "spine-leaf:leaves=4,spines=4,nics_per_leaf=4"
UPLINK = "leaf1--spine2"
FAULTS = [
    ({"kind": "link_down", "link": UPLINK}, "down"),
    ({"kind": "link_down", "link": "nic5--leaf1"}, "down"),
    ({"kind": "link_flap", "link": UPLINK}, "flap"),
    ({"kind": "link_flap", "link": "nic5--leaf1"}, "flap"),
    ({"kind": "link_loss", "link": UPLINK, "loss_rate": 0.05, "direction_from": "leaf1"}, "loss"),
    ({"kind": "link_loss", "link": UPLINK, "loss_rate": 0.1, "burst_ms": 1}, "loss"),
    ({"kind": "link_delay", "link": UPLINK, "extra_delay_ns": 20000}, "slow_link"),
    ({"kind": "link_degrade", "link": "nic5--leaf1", "rate_fraction": 0.05}, "slow_link"),
    ({"kind": "blackhole", "link": UPLINK}, "loss"),
    ({"kind": "congestion", "link": UPLINK}, "congestion"),
    ({"kind": "pfc_storm", "link": "nic5--leaf1"}, "pfc"),
    ({"kind": "switch_down", "node": "spine2"}, "switch"),
    ({"kind": "switch_down", "node": "leaf2"}, "switch"),
    ({"kind": "switch_loss", "node": "spine2", "loss_rate": 0.03}, "switch"),
    ({"kind": "endpoint_loss", "node": "nic5", "loss_rate": 0.03}, "endpoint"),
    ({"kind": "host_slow", "node": "nic5", "extra_delay_ns": 50000}, "slow_host"),
    ({"kind": "agent_restart", "node": "nic5"}, "agent_down"),
]


def run(cli, *args, **scenario):
    return cli.json("run", cli.write("s.json", {"fabric": CLOS, **scenario}), *args)


@pytest.mark.parametrize("from_round", [0, 4])
@pytest.mark.parametrize("fault, kind", FAULTS)
def test_each_fault_is_one_finding_of_its_kind_and_replays(cli, fault, kind, from_round):
    faults = [{**fault, "from_round": from_round, "until_round": from_round + 6}]
    result = run(cli, "-o", "out", rounds=18, faults=faults)
    (finding,) = result["findings"]
    assert (finding["kind"], finding["open"]) == (kind, False)
    assert finding["links"] == ([fault["link"]] if "link" in fault else [])
    assert finding.get("node") == fault.get("node")
    assert from_round <= finding["first_round"] <= finding["detected_round"] < from_round + 3
    if "direction_from" in fault:
        assert finding["direction_from"] == fault["direction_from"]
    replay = cli.json("diagnose", "--plan", "out/plan.json", "--counters", "out/counters.csv",
                      "--measurements", "out/measurements.csv")
    assert replay == {key: result[key] for key in replay}


def test_a_fault_is_found_beside_a_link_that_routing_has_left(cli):
    faults = [{"kind": "link_down", "link": UPLINK, "from_round": 2},
              {"kind": "link_loss", "link": "leaf0--spine2", "loss_rate": 0.05, "from_round": 8}]
    findings = run(cli, faults=faults)["findings"]
    assert [(f["kind"], f["links"]) for f in findings] == [
        ("down", [UPLINK]), ("loss", ["leaf0--spine2"])]


@pytest.mark.parametrize("budget", [2_000, 50_000])
def test_the_budget_is_used_and_never_exceeded(cli, budget):
    faults = [{"kind": "link_loss", "link": UPLINK, "loss_rate": 0.02}]
    result = run(cli, "-o", "out", packet_budget=budget, faults=faults)
    probes = cli.read_json("out/plan.json")["probes"]
    ways = {str(probe["id"]): 2 if probe["reply_path"] else 1 for probe in probes}
    counted = sum(int(row["sent"]) * ways[row["probe"]]
                  for row in cli.read_rows("out/measurements.csv"))
    assert 0.75 * budget <= result["packet_count"] == counted <= budget


def test_a_budget_below_what_was_asked_for_is_refused(cli):
    scenario = {"fabric": CLOS, "packet_budget": 1000, "rounds": 5, "packets_per_probe": 100}
    assert "packet_budget" in cli.error("run", cli.write("s.json", scenario))


def test_without_follow_ups_only_the_plan_is_sent(cli):
    faults = [{"kind": "link_loss", "link": UPLINK, "loss_rate": 0.01}]
    result = run(cli, rounds=5, follow_ups=False, faults=faults)
    probe_count = cli.json("plan", CLOS, "-o", "p.json")["probe_count"]
    assert result["packet_count"] == probe_count * 5 * 200


def test_a_focused_run_sees_a_faint_loss_and_passes_a_repaired_link(cli):
    faults = [{"kind": "link_loss", "link": UPLINK, "loss_rate": 0.002}]
    findings = run(cli, "--link", UPLINK, rounds=5, faults=faults)["findings"]
    assert [finding["links"] for finding in findings] == [[UPLINK]]
    repaired = cli.write("s.json", {"fabric": CLOS, "rounds": 5})
    assert f"{UPLINK} shows no fault" in cli.run("run", repaired, "--link", UPLINK).stdout


def test_noisy_stalling_hosts_hide_no_slow_link_and_get_none_blamed(cli):
    noise = {"host_noise_ns": 300_000, "stalls_per_second": 2}
    options = {"noise": noise, "packets_per_probe": 20, "rounds": 60}
    assert [f for f in run(cli, **options)["findings"] if f["links"]] == []
    faults = [{"kind": "link_delay", "link": UPLINK, "extra_delay_ns": 20e6, "from_round": 50}]
    findings = run(cli, **options, faults=faults)["findings"]
    assert [(f["kind"], f["links"]) for f in findings if f["links"]] == [("slow_link", [UPLINK])]


def test_cables_that_traces_cannot_tell_apart_are_named_together(cli):
    fabric = "spine-leaf:leaves=3,spines=2,nics_per_leaf=3,parallel_links=2"
    names = [link["name"] for link in json.loads(cli.run("topo", "export", fabric).stdout)["links"]
             if {link["a"], link["b"]} == {"leaf0", "spine1"}]
    findings = run(cli, fabric=fabric, tracing={"addressing": "per_switch"},
                   faults=[{"kind": "link_loss", "link": names[1], "loss_rate": 0.1}])["findings"]
    assert [finding["links"] for finding in findings] == [names]


def test_a_lossy_link_and_a_later_outage_do_not_add_up_to_their_switch(cli):
    faults = [{"kind": "link_loss", "link": "leaf2--spine1", "direction_from": "spine1",
               "loss_rate": 0.25, "from_round": 8, "offset_ms": 361, "until_round": 11},
              {"kind": "link_down", "link": "leaf2--spine0", "from_round": 14, "offset_ms": 410,
               "reconvergence_ms": 100_000}]
    for seed in range(20):
        findings = run(cli, fabric="spine-leaf:leaves=3,spines=2,nics_per_leaf=2", seed=seed,
                       packets_per_probe=16, faults=faults)["findings"]
        assert [(f["kind"], f["links"]) for f in findings] == [
            ("loss", ["leaf2--spine1"]), ("down", ["leaf2--spine0"])]
