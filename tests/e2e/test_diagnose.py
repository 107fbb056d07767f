"""`diagnose` on measurements that are written here, as another tool would write them."""

import itertools
import random

import numpy
import pytest

HEADER = "round,probe,sent,received,rtt_p50_ns,rtt_p99_ns"


class Clos:
    """Four leaves of three NICs under two spines, with a probe for each pair and spine."""

    def __init__(self, one_way=False):
        self.links = [(f"nic{i}", f"leaf{i // 3}") for i in range(12)]
        self.links += [(f"leaf{leaf}", f"spine{s}") for leaf in range(4) for s in range(2)]
        self.names = [f"{a}--{b}" for a, b in self.links]
        self.probes = []
        for a, b in itertools.combinations(range(12), 2):
            for spine in range(1 if a // 3 == b // 3 else 2):
                middle = [f"leaf{n // 3}--spine{spine}" for n in (a, b) if a // 3 != b // 3]
                path = [self.names[a], *middle, self.names[b]]
                self.probes.append({"id": len(self.probes), "src": f"nic{a}", "dst": f"nic{b}",
                                    "path": path, "reply_path": [] if one_way else path[::-1]})
        self.extras = {}

    def plan(self):
        nodes = sorted({end for link in self.links for end in link})
        return {"topology": {
            "nodes": [{"name": n, "kind": "endpoint" if "nic" in n else "switch"} for n in nodes],
            "links": [{"name": name, "a": a, "b": b, "rate_gbps": 400, **self.extras.get(name, {})}
                      for name, (a, b) in zip(self.names, self.links)]}, "probes": self.probes}

    def rows(self, rounds=8, loss=lambda link, r: 0, delay=lambda link, r: 1000, noise=20,
             p99=lambda p50: p50 * 1.2):
        rng = numpy.random.default_rng(1)
        for r, probe in itertools.product(range(rounds), self.probes):
            crossed = probe["path"] + probe["reply_path"]
            received = rng.binomial(100, numpy.prod([1 - loss(link, r) for link in crossed]))
            rtt = sum(delay(link, r) for link in crossed) + rng.normal(0, noise)
            times = f"{rtt:.1f},{p99(rtt):.1f}" if received else ","
            yield f"{r},{probe['id']},100,{received},{times}"


def arguments(cli, fabric, rows, header=HEADER):
    return ["diagnose", "--plan", cli.write("plan.json", fabric.plan()),
            "--measurements", cli.write("m.csv", "\n".join([header, *rows]) + "\n")]


def blamed(diagnosis):
    return sorted((f["kind"], f.get("node") or "+".join(f["links"])) for f in diagnosis["findings"])


def on(name, value, otherwise=0, rounds=range(1000)):
    return lambda link, r: value if link == name and r in rounds else otherwise


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("rounds", [1, 8])
def test_loss_and_delay_from_the_first_round_are_named_and_sized(cli, one_way, rounds):
    fabric = Clos(one_way)
    rows = fabric.rows(rounds, on("leaf1--spine0", 0.03), on("nic9--leaf3", 21000, 1000))
    diagnosis = cli.json(*arguments(cli, fabric, rows))
    assert blamed(diagnosis) == [("loss", "leaf1--spine0"), ("slow_link", "nic9--leaf3")]
    by_kind = {finding["kind"]: finding for finding in diagnosis["findings"]}
    assert by_kind["loss"]["loss_rate"] == pytest.approx(0.03, rel=0.3)
    assert by_kind["slow_link"]["extra_delay_ns"] == pytest.approx(20000, rel=0.02)
    assert diagnosis["packet_count"] == len(fabric.probes) * rounds * (100 if one_way else 200)


def test_delay_estimates_match_numpy_and_their_errors_are_honest(cli):
    fabric = Clos()
    rng = random.Random(2)
    truth = {name: rng.uniform(700, 1300) for name in fabric.names}
    rows = list(fabric.rows(1, delay=lambda link, r: truth[link], noise=0.1))
    matrix = [[2 * probe["path"].count(name) for name in fabric.names] for probe in fabric.probes]
    expected = numpy.linalg.lstsq(matrix, [float(row.split(",")[4]) for row in rows], None)[0]
    diagnosis = cli.json(*arguments(cli, fabric, rows))
    assert [link["delay_ns"] for link in diagnosis["links"]] == pytest.approx(expected, abs=0.2)
    assert diagnosis["findings"] == []

    rows = fabric.rows(20, delay=lambda link, r: truth[link], noise=50)
    links = cli.json(*arguments(cli, fabric, rows))["links"]
    scores = [(link["delay_ns"] - truth[link["name"]]) / link["delay_error_ns"] for link in links]
    assert 0.4 < numpy.std(scores) < 2.5


def test_one_wild_probe_does_not_move_the_estimates(cli):
    fabric = Clos()
    rows = list(fabric.rows(1))
    rows[5] = "0,5,100,100,25000000,25000000"
    diagnosis = cli.json(*arguments(cli, fabric, rows))
    assert [link["delay_ns"] for link in diagnosis["links"]] == pytest.approx([1000] * 20, abs=50)
    assert diagnosis["findings"] == []


def test_links_on_the_same_probes_are_a_group_with_no_estimates(cli):
    fabric = Clos()
    fabric.probes = [p for p in fabric.probes if int(p["dst"][3:]) < 6]
    diagnosis = cli.json(*arguments(cli, fabric, fabric.rows(loss=on("leaf0--spine1", 0.05))))
    assert blamed(diagnosis) == [("loss", "leaf0--spine1+leaf1--spine1")]
    links = {link["name"]: link for link in diagnosis["links"]}
    for name in "leaf0--spine1", "nic9--leaf3":
        assert links[name]["delay_ns"] is None and links[name]["loss_rate"] is None
    assert links["nic0--leaf0"]["delay_ns"] == pytest.approx(1000, abs=30)


def test_one_lost_packet_and_even_background_loss_raise_nothing(cli):
    fabric = Clos()
    rows = list(fabric.rows(1))
    rows[7] = rows[7].replace(",100,100,", ",100,99,")
    assert cli.json(*arguments(cli, fabric, rows))["findings"] == []
    diagnosis = cli.json(*arguments(cli, fabric, fabric.rows(loss=lambda link, r: 0.002)))
    assert diagnosis["findings"] == []
    assert diagnosis["background_loss_rate"] == pytest.approx(0.002, rel=0.1)


def test_an_incident_opens_once_holds_through_a_lull_and_clears(cli):
    fabric = Clos()
    lossy = on("leaf2--spine1", 0.05, rounds=[5, 6, 7, 8, 10, 11, 12])
    (finding,) = cli.json(*arguments(cli, fabric, fabric.rows(60, lossy)))["findings"]
    assert finding["links"] == ["leaf2--spine1"] and not finding["open"]
    assert (finding["first_round"], finding["detected_round"], finding["last_round"]) == (5, 5, 12)


def test_a_long_fault_keeps_its_start_and_never_becomes_the_baseline(cli):
    fabric = Clos()
    later = range(3, 1000)
    rows = fabric.rows(90, on("nic0--leaf0", 0.02, 0, later), on("nic7--leaf2", 3000, 1000, later))
    findings = cli.json(*arguments(cli, fabric, rows))["findings"]
    assert [(f["first_round"], f["last_round"], f["open"]) for f in findings] == [(3, 89, True)] * 2


@pytest.mark.parametrize("loss, expected", [
    (on("nic4--leaf1", 1), [("down", "nic4--leaf1")]),
    (on("nic4--leaf1", 1, rounds=[1, 3, 4, 6]), [("flap", "nic4--leaf1")]),
    (lambda link, r: "spine1" in link, [("switch", "spine1")]),
    (lambda link, r: 0.02 * ("leaf2" in link), [("switch", "leaf2")]),
    (lambda link, r: 0.02 * (link in ("nic0--leaf0", "nic1--leaf0")),
     [("loss", "nic0--leaf0"), ("loss", "nic1--leaf0")]),
])
def test_causes_from_counts_alone(cli, loss, expected):
    fabric = Clos()
    assert blamed(cli.json(*arguments(cli, fabric, fabric.rows(loss=loss)))) == expected


@pytest.mark.parametrize("counter, symptom, expected", [
    ("crc_error_count", "loss", ("loss", "nic4--leaf1")),
    ("discard_count", "loss", ("endpoint", "nic4")),
    ("pause_sent_count", "delay", ("pfc", "nic4--leaf1")),
    ("ecn_marked_count", "delay", ("congestion", "nic4--leaf1")),
])
def test_counters_decide_the_cause(cli, counter, symptom, expected):
    fabric = Clos()
    value, usual = {"loss": (0.03, 0), "delay": (9000, 1000)}[symptom]
    rows = fabric.rows(**{symptom: on("nic4--leaf1", value, usual, range(4, 8))})
    counted = [f"{r},nic4,200" for r in range(4, 8)]
    counters = cli.write("c.csv", "\n".join([f"round,endpoint,{counter}", *counted]))
    assert blamed(cli.json(*arguments(cli, fabric, rows), "--counters", counters)) == [expected]


@pytest.mark.parametrize("mark_count", [0, 200])
def test_a_slow_link_among_ecn_marks_says_that_it_may_be_a_queue(cli, mark_count):
    fabric = Clos()
    rows = fabric.rows(delay=on("leaf1--spine0", 9000, 1000, range(4, 8)), p99=lambda ns: ns + 500)
    counted = [f"{r},nic{n},{mark_count}" for r in range(8) for n in range(12)]
    counters = cli.write("c.csv", "\n".join(["round,endpoint,ecn_marked_count", *counted]))
    [finding] = cli.json(*arguments(cli, fabric, rows), "--counters", counters)["findings"]
    assert finding["kind"] == "slow_link"
    assert any("queue" in line for line in finding["evidence"]) == (mark_count > 0)


def test_delivered_counts_give_the_direction_and_a_silent_agent_is_no_loss(cli):
    fabric = Clos()
    rows = []
    for r, probe in itertools.product(range(3), fabric.probes):
        delivered = 90 if probe["src"] == "nic4" else 100
        received = delivered - (10 if probe["dst"] == "nic4" else 0)
        silent = probe["dst"] == "nic11"
        rows.append(f"{r},{probe['id']},100," +
                    ("0,0,destination_down" if silent else f"{received},{delivered},ok"))
    header = "round,probe,sent,received,delivered,status"
    diagnosis = cli.json(*arguments(cli, fabric, rows, header))
    assert blamed(diagnosis) == [("agent_down", "nic11"), ("loss", "nic4--leaf1")]
    assert [f.get("direction_from") for f in diagnosis["findings"] if f["links"]] == ["nic4"]


def test_the_words_tell_a_technician_where_to_go(cli):
    fabric = Clos()
    fabric.extras["leaf1--spine0"] = {"a_port": "swp49", "b_port": "swp2", "label": "C-0172"}
    given = arguments(cli, fabric, fabric.rows(loss=on("leaf1--spine0", 0.05, 0, range(3, 8))))
    text = cli.run(*given, "--fail-on-finding", "-o", "d.json", code=1).stdout
    for words in ("Packet loss on leaf1--spine0", "leaf1 port swp49 to spine0 port swp2",
                  "C-0172", "round 3", "99.9%"):
        assert words in text
    assert cli.read_json("d.json") == cli.json(*given)


@pytest.mark.parametrize("header, row, words", [
    (HEADER, "0,9999,100,100,1,1", "no probe 9999"),
    (HEADER, "0,1,100,101,1,1", "more than the 100 sent"),
    (HEADER, "0,1,many,1,1,1", "'sent'"),
    (HEADER, "", "no measurements"),
    ("round,probe,sent,received,rtt_us", "0,1,5,5,8", "rtt_p50_ns"),
    ("round,probe,sent,received,delivered", "0,1,5,5,4", "between received"),
    ("round,probe,sent,received,status", "0,1,5,5,okay", "did you mean 'ok'"),
])
def test_bad_measurements_are_refused_with_their_cause(cli, header, row, words):
    message = cli.error(*arguments(cli, Clos(), [row], header))
    assert "m.csv" in message and words in message
