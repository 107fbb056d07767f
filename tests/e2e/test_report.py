"""The HTML reports, read in headless browsers."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

import networkx
import pytest
from report_fixtures import LOSS, SMALL, run


def graph_file(cli, switches, endpoints, pairs):
    nodes = [{"name": name, "kind": "switch"} for name in switches]
    nodes += [{"name": name, "kind": "endpoint"} for name in endpoints]
    links = [{"name": f"{a}--{b}", "a": a, "b": b, "rate_gbps": 400} for a, b in pairs]
    return cli.write("fabric.json", {"nodes": nodes, "links": links})


def test_the_demo_leads_with_its_faults(cli, page, root):
    cli.run("run", root / "scenarios/examples/demo.json", "-o", "out")
    page.open(cli.folder / "out")
    assert page.text("h1") == "2 faults found among 160 links"
    assert page.text("#basis") == "Simulated, seed 1"
    lossy, slow = page.texts("article h2")
    assert "leaf2--spine1" in lossy and "nic77--leaf4" in slow
    assert page.legend() == {"no fault found": 158, "slow": 1, "losing packets": 1}
    page.all("article button")[1].click()
    assert page.facts()["Health"] == "slow"
    assert [row["outcome"] for row in page.rows("Injected faults")] == ["found", "found"]
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert "Mike Bostock" in page.text("footer") and "Redistribution" in page.text("footer")


def test_a_clicked_link_shows_what_its_probes_measured(cli, page):
    folder = run(cli, faults=[{**LOSS, "link": "nic5--leaf1"}])
    page.open(folder)
    page.click("leaf3--spine1")
    assert page.facts()["Health"] == "no fault found"
    page.click("nic5--leaf1")
    assert page.facts()["Health"] == "losing packets"

    probes = json.loads((folder / "plan.json").read_text())["probes"]
    across = {str(p["id"]) for p in probes if "nic5--leaf1" in p["path"] + p["reply_path"]}
    sent, lost, lost_by_probe = Counter(), Counter(), Counter()
    for row in cli.read_rows("out/measurements.csv"):
        if row["probe"] in across and row["status"] == "ok":
            sent[row["round"]] += int(row["sent"])
            lost[row["round"]] += int(row["sent"]) - int(row["received"])
            lost_by_probe[row["probe"]] += int(row["sent"]) - int(row["received"])
    history = {row["round"]: float(row["loss_rate"]) for row in page.rows("Probe loss")}
    assert history == {key: lost[key] / sent[key] for key in sent}
    assert history["9"] > 0.05
    listed = page.rows("Probes over the whole run")
    assert {row["probe"]: int(row["lost"]) for row in listed} == dict(lost_by_probe)


def test_the_map_zooms_and_marks_a_probes_path(cli, page):
    page.open(run(cli))
    link_count = len(page.rows("Probes behind")[0]["links"].split(";"))
    page.all(".inspector td button")[0].click()
    assert page.all(".overlay path")[0].get_attribute("d").count("M") == link_count
    width = page.shape("leaf1").rect["width"]
    page.press("+")
    assert page.shape("leaf1").rect["width"] == pytest.approx(2 * width, rel=0.1)


def test_a_healthy_neighbour_is_not_charged_with_a_faults_loss(cli, page):
    page.open(run(cli, background_loss_rate=0))
    page.find("leaf0--spine1")
    path = page.rows("Probes behind")[0]["links"].split(";")
    page.find(next(link for link in path if link.startswith("nic")))
    lossy = {row["series"] for row in page.rows("Probe loss") if float(row["loss_rate"] or 0) > 0}
    assert lossy == {"those that also cross another fault"}


def test_every_style_differs_without_colour(cli, page, root):
    cli.run("run", root / "scenarios/examples/bad-day.json", "-o", "out")
    page.open(cli.folder / "out")
    for colouring in ["Health", "Probe load"]:
        page.press(colouring)
        looks = [(line.get_attribute("stroke-width"), line.get_attribute("stroke-dasharray"))
                 for line in page.all(".map .legend path")]
        assert len(set(looks)) == len(looks) >= 3


def test_the_check_of_one_link_leads_with_that_link(cli, page):
    run(cli)
    cli.run("run", "scenario.json", "--link", "leaf3--spine0", "-o", "out")
    page.open(cli.folder / "out")
    assert page.text("h1").startswith("leaf3--spine0 shows no fault")
    assert page.legend()["not measured"] > 0


def test_traffic_beside_the_probes_colours_its_links(cli, page):
    traffic = {"pattern": "pair", "src": "nic0", "dst": "nic1", "rate_gbps": 240}
    page.open(run(cli, faults=[], traffic=traffic))
    page.press("Peak traffic")
    assert page.legend() == {"none": 22, "50–75%": 2}


def test_a_long_run_is_drawn_in_periods(cli, page):
    page.open(run(cli, rounds=450, packets_per_probe=10))
    assert [int(row["round"]) for row in page.rows("Probe loss")] == list(range(0, 450, 3))


def open_family(cli, page, fabric, **keys):
    """Checks that each link is drawn once and no two nodes in one place, and returns the places."""
    folder = run(cli, fabric, faults=[], rounds=2, **keys)
    topology = json.loads((folder / "plan.json").read_text())["topology"]
    page.open(folder)
    assert page.text("h1").startswith("No fault found")
    assert sum(page.legend().values()) == len(topology["links"])
    places = page.places()
    assert set(places) == {node["name"] for node in topology["nodes"]}
    assert len({tuple(place) for place in places.values()}) == len(places)
    return places


def test_a_fat_tree_is_drawn_in_tiers_even_without_stated_layers(cli, page):
    topology = json.loads(cli.run("topo", "export", "fat-tree:k=4").stdout)
    names = {kind: [node["name"] for node in topology["nodes"] if node["kind"] == kind]
             for kind in ["switch", "endpoint"]}
    bare = graph_file(cli, names["switch"], names["endpoint"],
                      [(link["a"], link["b"]) for link in topology["links"]])
    for fabric in ["fat-tree:k=4", bare]:
        places = open_family(cli, page, fabric)
        rows = sorted({(y, name.rstrip("0123456789")) for name, (_, y) in places.items()})
        assert [stem for _, stem in rows] == ["core", "agg", "leaf", "nic"]


def test_a_torus_is_drawn_in_slices(cli, page):
    places = open_family(cli, page, "torus:dims=4x3x2")
    assert len(page.texts(".map [data-links]")) == 72
    for node in range(24):
        (x, y), (first_x, first_y) = places[f"node{node}"], places[f"node{node // 12 * 12}"]
        pitch = places["node1"][0] - places["node0"][0]
        assert (x - first_x, y - first_y) == pytest.approx(
            (node % 4 * pitch, node // 4 % 3 * pitch), abs=3)


def test_a_hammingmesh_is_drawn_in_boards(cli, page):
    places = open_family(cli, page, "hammingmesh:board=2x2,grid=3x2")
    first, second, next_board = (places[f"node{node}"][0] for node in (0, 1, 4))
    assert 0 < second - first < next_board - second
    assert places["row0"][0] > max(x for name, (x, _) in places.items() if name.startswith("node"))
    assert places["col0"][1] > max(y for name, (_, y) in places.items() if name.startswith("node"))


@pytest.mark.parametrize("spec, cluster_count", [
    ("sg2262-cube", 1), ("sg2262-all2all-clos:clusters=4,chips_per_cluster=4", 4),
    ("sg2262-lowcost-clos-clos:clusters=3,chips_per_cluster=8", 3), ("sg2262-clos:chips=8", 0)])
def test_chip_clusters_are_framed(cli, page, spec, cluster_count):
    open_family(cli, page, spec)
    frames = [text for text in page.texts(".map text") if text.startswith("cluster")]
    assert frames == [f"cluster{index}" for index in range(cluster_count)]


def test_hccl_servers_are_framed_and_planes_can_be_picked(cli, page, root):
    files = root / "topologies/examples/hccl"
    open_family(cli, page, files / "ranktable.json", hccl_topo=str(files / "server.json"))
    assert {"server0", "server1"} <= set(page.texts(".map text"))
    planes = Counter(row["plane"] for row in page.rows())
    page.all(".map option")[2].click()
    assert sum(page.legend().values()) == planes["1"] < planes.total()


def test_endpoints_that_are_cabled_together_share_a_frame(cli, page):
    pairs = [("a0", "a1"), ("b0", "b1"), *((name, "hub") for name in ["a0", "a1", "b0", "b1"])]
    open_family(cli, page, graph_file(cli, ["hub"], ["a0", "b0", "a1", "b1"], pairs))
    assert {"a0 +1", "b0 +1"} <= set(page.texts(".map text"))


def test_an_irregular_graph_keeps_neighbours_close(cli, page):
    graph = networkx.relabel_nodes(networkx.random_regular_graph(3, 20, seed=1), "s{}".format)
    hosts = [(f"host-{name}", name) for name in graph]
    places = open_family(cli, page, graph_file(cli, graph, dict(hosts), [*graph.edges, *hosts]))

    def mean_length(pairs):
        return sum(abs(complex(*places[a]) - complex(*places[b])) for a, b in pairs) / len(pairs)

    assert mean_length(graph.edges) < 0.7 * mean_length(list(networkx.non_edges(graph)))


@pytest.mark.parametrize("spec, link, part", [
    ("fat-tree:k=12", "nic300--leaf50", "pod8"),
    ("torus:dims=12x12x8", "node13--node14", "x 0–3, y 0–3, z 0–1"),
    ("hammingmesh:board=4x4,grid=9x8", "node0--node1", "x 0–7, y 0–3"),
    ("sg2262-all2all-clos:clusters=16,chips_per_cluster=4", "chip8--chip9", "cluster2")])
def test_a_large_fabric_folds_and_opens(cli, page, spec, link, part):
    page.open(run(cli, spec, [{**LOSS, "link": link, "from_round": 0}], rounds=3))
    counts = cli.json("topo", "show", spec)
    assert len(page.places()) < counts["endpoint_count"]
    assert sum(page.legend().values()) == counts["link_count"]
    assert page.texts(".badges text") == ["1"]
    page.all("article button")[0].click()
    assert page.text(".map nav") == f"Whole fabric › {part}"
    assert page.shape(link).get_attribute("textContent") == f"{link}: losing packets"
    page.press("Whole fabric")
    page.all(".map [data-unit]")[0].click()
    assert page.text(".map nav").startswith("Whole fabric › ")


def test_a_page_that_cannot_hold_every_probe_keeps_the_cited_ones(cli, page):
    folder = run(cli, faults=[], rounds=1)
    plan = json.loads((folder / "plan.json").read_text())
    probe = {"src": "nic0", "dst": "nic1", "path": ["nic0--leaf0", "nic1--leaf0"], "reply_path": []}
    cli.write("out/plan.json", {"topology": plan["topology"],
                                "probes": [{"id": index, **probe} for index in range(150_100)]})
    cli.write("out/measurements.csv",
              "round,probe,sent,received,rtt_p50_ns,rtt_p99_ns\n0,150099,10,3,,\n")
    cli.write("out/diagnosis.json",
              {"findings": [{"kind": "loss", "links": ["nic0--leaf0"], "probes": [150_099]}]})
    cli.run("report", "out")
    page.open(folder)
    assert "holds 150,000 of its 150,100 probes" in page.text(".inspector")
    assert page.texts(".inspector td")[:5] == ["nic0 → nic1", "–", "10", "7", "70%"]


def test_names_stay_text(cli, page):
    switch = "</script><img src=x onerror=console.error(1)>{headline}&amp;"
    hosts = ["=1+1", "@SUM(A1)", '"quoted", été']
    fabric = graph_file(cli, [switch], hosts, [(host, switch) for host in hosts])
    link = f"=1+1--{switch}"
    page.open(run(cli, fabric, [{**LOSS, "link": link}], description="<b>bold</b>"))
    assert link in page.text("article h2") and "<b>bold</b>" in page.text("#summary")
    assert page.all("img, #summary b") == []
    assert [row["a"] for row in page.rows()] == ["'=1+1", "'@SUM(A1)", hosts[2]]
    drawing = ElementTree.fromstring(page.save(None, "SVG"))
    assert {"=1+1", "Simulated, seed 1"} <= set(drawing.itertext())
    assert not any(element.tag.endswith(("img", "script")) for element in drawing.iter())


def test_coverage_shows_its_gaps(cli, page):
    spec = "spine-leaf:leaves=2,spines=2,nics_per_leaf=4"
    cli.write("pings.csv", "src,dst\nnic0,nic1\nnic1,nic2\nnic2,nic0\nnic4,nic5\n")
    cli.run("coverage", spec, "--plan", "pings.csv", "-o", "out", "--min-identifiable", 1, code=1)
    page.open(cli.folder / "out")
    assert page.text("h1") == "4 probes cover only 5 of 12 links"
    assert page.text("#summary").startswith("Check failed")
    assert page.legend() == {"identifiable": 3, "in an ambiguous group": 2, "uncovered": 7}
    page.click("nic4--leaf1")
    assert [row["link"] for row in page.rows("Links on exactly")] == ["nic4--leaf1", "nic5--leaf1"]
    probe_counts = {row["name"]: row["probe_count"] for row in page.rows("Probes a round")}
    assert probe_counts["given"] == "4" and probe_counts["full-mesh"] == str(8 * 7)
    assert "full-mesh" in ElementTree.fromstring(page.save("Probes a round", "SVG")).itertext()


def test_a_comparison_plots_cost_against_bandwidth(cli, page):
    specs = ["torus:dims=4x4", "fat-tree:k=4", "spine-leaf:leaves=4,spines=1,nics_per_leaf=4"]
    fabrics = cli.json("compare", *specs, "-o", "out", "-j", 1, "--seed-count", 2)["fabrics"]
    page.open(cli.folder / "out")
    best = max(fabrics, key=lambda fabric: fabric["all_to_all_gbps"])
    assert page.text("h1") == f"Most all-to-all bandwidth: {best['name']}"
    assert f"Cheapest: {min(fabrics, key=lambda f: f['cost'])['name']}." in page.text("#summary")
    assert "Not like for like" in page.text("main")
    assert all(f["limit"] in page.text("main") for f in fabrics)
    points = [(row["series"], float(row["cost_per_endpoint"]), float(row["all_to_all_gbps"]))
              for row in page.rows("Cost against all-to-all")]
    assert points == [(f["name"], f["cost"] / 16, f["all_to_all_gbps"]) for f in fabrics]
    times = [float(row["completion_ns"]) for row in page.rows("All-reduce time by size")]
    assert times == [size["completion_ns"] for f in fabrics for size in f["all_reduce_sizes"]]
    page.all("#fabric option")[2].click()
    # With one spine, 4 NICs send 12 of their 15 flows over one uplink, which fills first.
    load = {row["link"]: float(row["utilization"]) for row in page.rows()}
    assert load["nic0--leaf0"] / load["leaf0--spine0"] == pytest.approx(15 / 48, rel=0.01)


def test_a_comparison_without_traffic_still_has_an_answer(cli, page):
    cli.run("compare", "torus:dims=4x4", "torus:dims=2x2", "-o", "out", "-j", 1,
            "--skip", "all-to-all", "--skip", "all-reduce")
    page.open(cli.folder / "out")
    assert page.text("h1") == "Cheapest: torus:dims=2x2"
    assert page.legend() == {"up to 400 Gb/s": 32}


def test_a_campaign_shows_detection_curves(cli, page):
    cli.write("scenario.json", {"fabric": SMALL, "rounds": 6, "random_faults": {
        "kind": "link_loss", "count": 2, "loss_rate": [0.0005, 0.1], "from_round": 2}})
    result = cli.json("campaign", "scenario.json", "--trials", 6, "-o", "out", "-j", 1,
                      "--sweep", "packets_per_probe=10,100")
    page.open(cli.folder / "out")
    assert "of 24 faults found" in page.text("h1") and page.text("#basis") == "Simulated"
    curve = [float(row["recall"]) for row in page.rows("Detection over time")]
    assert curve == sorted(curve) and curve[0] == 0
    assert curve[-1] == pytest.approx(result["recall"])
    bins = result["kinds"][0]["severities"]
    assert [float(row["recall"]) for row in page.rows("Detection by loss_rate")] == [
        each["recall"] for each in bins]
    swept = {row["packets_per_probe"]: float(row["recall"]) for row in page.rows("Recall by")}
    assert swept == {p["sweep"]["packets_per_probe"]: p["recall"] for p in result["points"]}
    assert page.texts("code") == [miss["replay"] for miss in result["misses"]][:8] != []
    page.all("option")[1].click()
    assert page.rows("By kind")[0]["fault_count"] == "12"


def test_report_rebuilds_the_same_bytes_anywhere(cli):
    folder = run(cli)
    written = (folder / "report.html").read_bytes()
    (folder / "report.html").unlink()
    folder.rename(cli.folder / "moved")
    assert cli.json("report", "moved") == {"kind": "run", "report": "moved/report.html"}
    assert (cli.folder / "moved/report.html").read_bytes() == written
    assert re.search(rb"<pre>[^<]*leaf0--spine1", written)


def test_a_report_says_when_figures_are_measured_or_of_unknown_origin(cli, page):
    folder = run(cli)
    cli.write("out/run.json", {"backend": "simulator"})
    assert "run.json: backend" in cli.error("report", "out")
    cli.write("out/run.json", {"backend": "verbs", "scenario": "live.json"})
    cli.run("report", "out")
    page.open(folder)
    assert page.text("#basis") == "Measured live over verbs"
    for name in ["run.json", "counters.csv"]:
        (folder / name).unlink()
    cli.write("out/diagnosis.json", {"findings": [{"kind": "loss", "links": ["spine1--leaf0"]}]})
    cli.run("report", "out")
    page.open(folder)
    assert page.text("#basis") == "Recorded data, simulated or measured"
    assert page.legend()["losing packets"] == 1


def test_bad_folders_are_refused_and_keep_their_report(cli):
    assert "no such folder" in cli.error("report", "out")
    assert "holds none of diagnosis.json" in cli.error("report", ".")
    folder = run(cli)
    cli.run("coverage", SMALL, "--plan", "out/plan.json", "-o", "out")
    assert "--kind run|coverage" in cli.error("report", "out")
    assert "--kind run|coverage" in cli.error("report", "out", "--kind", "campaign")
    assert cli.json("report", "out", "--kind", "run")["kind"] == "run"
    written = (folder / "report.html").read_bytes()
    cli.write("out/diagnosis.json", {"findings": [{"kind": "loss", "links": ["leaf9--spine1"]}]})
    assert "does not belong to out/plan.json" in cli.error("report", "out", "--kind", "run")
    (folder / "plan.json").unlink()
    assert "plan.json" in cli.error("report", "out", "--kind", "run")
    assert (folder / "report.html").read_bytes() == written
