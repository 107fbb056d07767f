"""SG2262's dies, independent links and L2 choices: times, and probes without traces."""

import pytest
from test_traffic import BARE, about, pattern

MODELS = pytest.mark.parametrize("model", ["flow", "frame"])
# 1 MB takes 20 us on one port, and 2.5 us on all eight.
CLOS = "sg2262-clos:chips=4,rate_gbps=400" + BARE


def time_us(cli, fabric, name, *more):
    return pattern(cli, fabric, name, "4MB", *more)["completion_ns"] / 1e3


@MODELS
def test_dmap_beats_cmap_only_where_the_link_between_dies_is_the_limit(cli, model):
    def shift_us(keys):
        return time_us(cli, f"{CLOS},{keys}", "permutation", "--model", model)

    # A chip sends 4 MB and receives 4 MB. Half of both cross, half of that each way: 2 MB.
    assert shift_us("d2d_gbps=400") == about(40, 0.02)
    for keys in ("d2d_gbps=400,mapping=dmap", "mapping=dmap", "d2d_gbps=1600", "mapping=cmap"):
        assert shift_us(keys) == about(10, 0.02)


@pytest.mark.parametrize("radix, is_uneven", [(10, True), (12, False)])
def test_a_rail_whose_cables_do_not_divide_among_the_dies_says_so(cli, radix, is_uneven):
    fabric = f"sg2262-clos:chips=16,mapping=dmap,switches=physical,radix={radix}"
    warnings = pattern(cli, fabric, "pair", "4MB")["warnings"]
    assert any("2 links up in one plane and 3" in text for text in warnings) == is_uneven


def test_the_link_between_dies_is_named_or_said_to_be_left_out(cli):
    limited = pattern(cli, CLOS + ",d2d_gbps=400", "pair", "4MB")
    assert ":die" in limited["bottleneck"]
    assert not any("ample" in text for text in limited["warnings"])
    warnings = pattern(cli, CLOS, "pair", "4MB")["warnings"]
    assert any("ample" in text and "1600" in text for text in warnings)
    assert pattern(cli, CLOS + ",mapping=dmap", "pair", "4MB")["warnings"] == []


@MODELS
@pytest.mark.parametrize("mapping, crossing_count", [("cmap", 2), ("dmap", 0)])
def test_the_latency_between_dies_is_paid_at_both_ends(cli, model, mapping, crossing_count):
    plain, late = (time_us(cli, f"{CLOS},mapping={mapping},d2d_latency_ns={ns}", "pair",
                           "--model", model) for ns in (0, 500))
    assert late - plain == pytest.approx(crossing_count * 0.5, abs=0.01)


@MODELS
def test_a_connection_has_one_independent_link_and_eight_have_all(cli, model):
    fabric = CLOS + ",aggregation=off"
    assert time_us(cli, fabric, "pair", "--model", model) == about(80, 0.02)
    assert time_us(cli, fabric, "pair", "--model", model, "--qp-count", 8) == about(10, 0.02)


@pytest.mark.parametrize("link_count", [1, 2, 4])
def test_a_low_cost_cluster_sends_on_all_its_l2_links(cli, link_count):
    fabric = ("sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=2,l2_chips=1,rate_gbps=400,"
              f"l2_links={link_count}{BARE}")
    assert cli.json("topo", "show", fabric)["switch_count"] == 2 + 1
    assert time_us(cli, fabric, "pair") == about(80 / link_count, 0.01)


def run_with_loss(cli, fabric, link):
    scenario = cli.write("scenario.json", {"fabric": fabric, "faults": [
        {"kind": "link_loss", "link": link, "loss_rate": 0.05, "from_round": 8}]})
    result = cli.json("run", scenario, "-o", "out")
    alone = cli.json("diagnose", "--plan", "out/plan.json",
                     "--measurements", "out/measurements.csv")
    return result, [found["links"] for found in alone["findings"]]


@pytest.mark.parametrize("fabric, link", [
    ("sg2262-clos:chips=8", "chip3--rail2#1"), ("sg2262-cube:chips=8", "chip2--chip3#2"),
    ("sg2262-lowcost-clos-clos:clusters=3,chips_per_cluster=4,l2_links=2", "chip5--rail0#1")])
def test_only_a_sender_that_picks_its_link_pins_a_probe(cli, fabric, link):
    assert run_with_loss(cli, fabric + ",aggregation=off", link)[1] == [[link]]
    # No trace tells where a hash takes a port, so the group's links cannot be told apart.
    (group,) = run_with_loss(cli, fabric + ",itlv=flow", link)[1]
    assert link in group and len(group) > 1


@pytest.mark.parametrize("kind, place", [("link_down", {"link": "chip5--rail2#1"}),
                                         ("switch_down", {"node": "rail1"})])
def test_hashed_probes_blame_nothing_beside_what_static_tables_keep(cli, kind, place):
    scenario = cli.write("scenario.json", {
        "fabric": "sg2262-clos:chips=8,itlv=flow", "rounds": 16,
        "faults": [{"kind": kind, **place, "from_round": 8}]})
    score = cli.json("run", scenario)["score"]
    assert (score["precision"], score["recall"]) == (1, 1)


def test_the_chip_sheet_has_the_links_that_lead_to_no_port(cli):
    sheet = cli.json("topo", "cle", "sg2262-clos:chips=2,d2d_gbps=900,aggregation=off", "chip0")
    assert (sheet["d2d_gbps"], sheet["pcie_lane_count"]) == (900, 16)
    groups = sheet["aggregation_groups"]
    assert [group["ports"] for group in groups] == [[port] for port in range(8)]


@pytest.mark.parametrize("spec, cause", [
    ("sg2262-clos:chips=4,aggregation=off,itlv=frame", "drop itlv"),
    ("sg2262-clos:chips=4,l2_links=2", "l2_links"),
    ("sg2262-clos:chips=4,d2d_gbps=0", "d2d_gbps"),
    ("sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=4,l2_links=5",
     "4 ports + 5 for L2 = 9")])
def test_what_the_chip_cannot_have_is_refused(cli, spec, cause):
    assert cause in cli.error("topo", "show", spec)
