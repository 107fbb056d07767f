"""`routing=weighted` and `adaptive`: times against arithmetic, and whom probes blame."""

import pytest
from test_traffic import BARE, about, pattern, write_flows

BALANCES = pytest.mark.parametrize("routing", ["weighted", "adaptive"])
MODELS = pytest.mark.parametrize("model", ["flow", "frame"])
# One NIC is as fast as all four uplinks of its leaf. 1 MB takes 20 us.
PAIR = "spine-leaf:leaves=2,spines=4,nics_per_leaf=1,uplink_gbps=100" + BARE


def pair_us(cli, routing, model, fault):
    return pattern(cli, f"{PAIR},routing={routing}", "pair", "4MB", "--model", model, "--transport",
                   "roce-pfc", "--faults", cli.write("faults.json", [fault]))["completion_ns"] / 1e3


@BALANCES
@MODELS
def test_one_failed_uplink_costs_a_fat_tree_little(cli, routing, model):
    args = (f"fat-tree:endpoints=1024,routing={routing}", "permutation", "2MB", "--model", model)
    faults = cli.write("faults.json", [{"kind": "link_down", "link": "leaf0--spine0#0"}])
    failed = pattern(cli, *args, "--faults", faults)
    healthy_ns = pattern(cli, *args)["completion_ns"]
    assert failed["bound_ns"] <= failed["completion_ns"] <= 1.1 * healthy_ns


@BALANCES
@MODELS
def test_a_slow_link_further_on_costs_only_its_lost_rate(cli, routing, model):
    fault = {"kind": "link_degrade", "link": "leaf1--spine0", "rate_fraction": 0.5}
    assert pair_us(cli, routing, model, fault) == about(80 * 4 / 3.5, 0.02)
    assert pair_us(cli, "spray", model, fault) == about(80 * 2, 0.02)


@MODELS
def test_weights_follow_a_link_that_slows_midway(cli, model):
    fault = {"kind": "link_degrade", "link": "leaf1--spine0", "rate_fraction": 0.5,
             "start_ns": 40_000}
    assert pair_us(cli, "weighted", model, fault) == about(40 + 40 * 4 / 3.5, 0.02)


@MODELS
def test_only_adaptive_routing_dodges_a_paused_uplink(cli, model):
    fault = {"kind": "pfc_storm", "link": "leaf0--spine0", "pause_fraction": 0.99}
    assert pair_us(cli, "weighted", model, fault) == about(80 * 100, 0.05)
    adaptive_us = pair_us(cli, "adaptive", model, fault)
    # Frames that the queue has caught hold up the sender's window until each pause ends.
    assert adaptive_us == about(80 * 4 / 3, 0.02) if model == "flow" else adaptive_us < 80 * 100 / 3


def test_frames_dodge_other_flows_and_flows_say_that_they_do_not(cli):
    # Two ways lead from a to c, and the flow from b to d fills one of them.
    cables = "a-in b-in in-left in-right left-out right-out c-out d-left"
    flows = write_flows(cli, [("a", "c", 40_000_000, 0), ("b", "d", 40_000_000, 0)])

    def run(routing, model):
        fabric = cli.write("fabric.json", {
            "routing": routing, "physics": {"frame_overhead_bytes": 0},
            "nodes": [{"name": name, "kind": "endpoint" if len(name) == 1 else "switch"}
                      for name in "a b c d in left right out".split()],
            "links": [dict(zip("ab", cable.split("-"))) for cable in cables.split()]})
        return cli.json("traffic", fabric, "--flows", flows, "--model", model,
                        "--transport", "roce-pfc")

    assert run("weighted", "frame")["completion_ns"] == about(800e3 * 1.5, 0.02)
    adaptive = run("adaptive", "frame")
    assert adaptive["bound_ns"] <= adaptive["completion_ns"] == about(800e3, 0.02)
    assert any("dodged" in warning for warning in adaptive["warnings"])
    assert any("not to dodge" in warning for warning in run("adaptive", "flow")["warnings"])


@BALANCES
@pytest.mark.parametrize("fault", [{"kind": "link_down"}, {"kind": "link_loss", "loss_rate": 0.05},
                                   {"kind": "link_degrade", "rate_fraction": 0.01}], ids=str)
def test_probes_are_sprayed_and_blame_no_healthy_link(cli, routing, fault):
    link = "leaf0--spine0#0"
    scenario = cli.write("scenario.json", {
        "fabric": f"spine-leaf:leaves=4,spines=2,parallel_links=2,nics_per_leaf=4,"
                  f"routing={routing}",
        "switch_counters": True, "faults": [{**fault, "link": link, "from_round": 8}]})
    findings = cli.json("run", scenario, "-o", "out")["findings"]
    assert [found["links"] for found in findings] == [[link]]
    probes = cli.read_json("out/plan.json")["probes"]
    assert any(probe.get("footprint") == "sprayed" for probe in probes)


def test_an_export_keeps_the_routing_and_sg2262_refuses_it(cli):
    cli.run("topo", "export", "hammingmesh:board=2x2,grid=2x2,routing=adaptive", "-o", "mesh.json")
    assert "by queue depth" in cli.run("topo", "show", "mesh.json").stdout
    assert "routing" in cli.error("topo", "show", "sg2262-clos:chips=4,routing=weighted")
