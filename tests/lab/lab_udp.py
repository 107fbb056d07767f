"""The udp backend on 32 hosts in namespaces, deployed over ssh, with TLS and a relay."""

import csv
import json

import pytest

import prometheus
import sshd_hosts
from leaf_spine import LeafSpine
from machines import BUILD, Machine, wait_for
from switch_exporter import exporting
from watching import Watch, discover, is_of_the_fabric

SCENARIO = {"packets_per_probe": 40, "round_interval_ms": 200, "timeout_ms": 200}


def deployed(tmp_path_factory, **shape):
    machine = Machine(tmp_path_factory.mktemp("udp"))
    fabric = LeafSpine(machine, leaf_count=8, hosts_per_leaf=4, **shape)
    fabric.build()
    fabric.write_lldp(machine.folder / "lldp")
    servers = sshd_hosts.start_sshds(fabric)
    sshd_hosts.write_cluster_file(fabric)
    output = machine.sh("fabricscope cluster deploy -v")
    assert output.count(": started") == 32 and sshd_hosts.PASSWORD not in output
    yield fabric
    assert machine.sh("fabricscope cluster stop").count(": stopped") == 32
    assert machine.sh("fabricscope cluster status", code=3).count(" down ") == 32
    for server in servers:
        server.signal("TERM")
    sshd_hosts.remove_management(machine, [f"h{leaf}-{host}" for leaf, host in fabric.hosts[:24]])
    fabric.remove()


def agent_id(fabric, host):
    return int((fabric.machine.folder / "home/.fabricscope" / host / "agent.pid").read_text())


class TestFourSpines:
    @pytest.fixture(scope="class")
    def fabric(self, tmp_path_factory):
        yield from deployed(tmp_path_factory, spine_count=4)

    def test_every_agent_answers_though_some_only_through_the_relay(self, fabric):
        status = json.loads(fabric.machine.sh("fabricscope cluster status --json"))
        assert [host["devices"][0]["address"] for host in status["hosts"]] == [
            f"10.{leaf}.{host}.2" for leaf, host in fabric.hosts]
        assert "unreachable" in fabric.machine.sh("ip route get 10.251.8.4", code=2)
        fabric.machine.sh("fabricscope doctor --cluster cluster.json")
        fabric.machine.sh("fabricscope cluster diagnostic routes -o routes")
        assert "via 10.8.4.1" in (fabric.machine.folder / "routes/h8-4.txt").read_text()

    def test_a_new_host_key_is_accepted_only_when_asked(self, fabric):
        folder = fabric.machine.folder
        cluster = json.loads((folder / "cluster.json").read_text())
        cluster["deploy"]["ssh_options"][0] = f"UserKnownHostsFile={folder}/new_hosts"
        (folder / "new.json").write_text(json.dumps(
            cluster | {"hosts": cluster["hosts"][2:3], "control_topo": {}}))
        deploy = "fabricscope cluster deploy --cluster new.json"
        assert "--accept-new-host-keys" in fabric.machine.sh(deploy, code=3)
        assert "left running" in fabric.machine.sh(deploy + " --accept-new-host-keys")
        assert "started" in fabric.machine.sh(deploy + " --restart")

    def test_an_agent_probes_where_there_is_only_libc(self, fabric):
        machine = fabric.machine
        (machine.folder / "bare.json").write_text(json.dumps({
            "backend": "udp", "tls": False, "devices": "fabric0", "agent_port": 7792,
            "probe": {"max_hops": 4, "trace_timeout_ms": 30},
            "hosts": [{"id": f"h1-{n}", "ip": f"10.250.1.{n}"} for n in (1, 2, 3)]}))
        (machine.folder / "three.json").write_text(json.dumps({**SCENARIO, "rounds": 3}))
        machine.sh("""mkdir bare; cp "$(which fabricscope-agent)" bare/
                      cp -L --parents /lib64/ld-linux* /lib/*/lib{c,m}.so.6 bare/""")
        agents = [machine.start(f"bare{n}", f"ip netns exec h1-{n} chroot bare /fabricscope-agent "
                                            "--insecure --listen 0.0.0.0:7792 --udp-port 4793")
                  for n in (1, 2, 3)]
        try:
            for agent in agents:
                agent.wait_until(lambda job=agent: "listening" in job.read("log"), "it listens")
            run = json.loads(machine.sh("fabricscope run three.json --cluster bare.json --json -q"))
        finally:
            for agent in agents:
                agent.stop()
        assert len(run["links"]) == 3 and {path["pass_rate"] for path in run["paths"]} == {1}

    def test_discovery_finds_the_wiring_and_the_simulator_runs_it(self, fabric):
        summary, cables = discover(fabric, f"--expect {fabric.spec()}")
        assert (summary["kind"], cables) == ("spine-leaf", fabric.cables())
        assert summary["differences"] == []
        link = json.loads((fabric.machine.folder / "found.json").read_text())["links"][-1]["name"]
        (fabric.machine.folder / "simulated.json").write_text(json.dumps({
            "fabric": "found.json",
            "faults": [{"kind": "link_loss", "link": link, "loss_rate": 0.05, "from_round": 8}]}))
        run = json.loads(fabric.machine.sh("fabricscope run simulated.json --json -q"))
        assert [finding["links"] for finding in run["findings"]] == [[link]]

    def test_discovery_copes_with_switches_that_do_not_quote_the_payload(self, fabric):
        def on_switches(command):
            fabric.machine.sh("\n".join(f"ip netns exec {switch} nft '{command}'"
                                        for switch in fabric.switches))
        # Linux always quotes, so the packet that is about to expire is blanked instead.
        on_switches("""add table ip blank
            add chain ip blank in { type filter hook prerouting priority 0; }
            add rule ip blank in ip ttl 1 udp dport 4792 @th,64,64 set 0""")
        try:
            assert discover(fabric)[1] == fabric.cables()
        finally:
            on_switches("delete table ip blank")

    def test_switches_that_limit_their_answers_hide_no_link_and_get_none_blamed(self, fabric):
        def set_limit(settings):
            fabric.machine.sh("\n".join(f"ip netns exec {switch} sysctl -q {settings}"
                                        for switch in fabric.switches))
        set_limit("net.ipv4.icmp_ratemask=6168 net.ipv4.icmp_ratelimit=100")
        try:
            assert discover(fabric)[1] == fabric.cables()
            with Watch(fabric, "limited", SCENARIO) as watch:
                watch.wait_rounds(10)
                assert watch.verdicts() == []
        finally:
            set_limit("net.ipv4.icmp_ratemask=0")

    def test_a_healthy_fabric_gives_no_finding(self, fabric):
        (fabric.machine.folder / "healthy.json").write_text(json.dumps(SCENARIO))
        run = json.loads(fabric.machine.sh(
            "fabricscope run healthy.json --backend udp --cluster cluster.json --json -q"))
        assert [one for one in run["findings"] if is_of_the_fabric(one)] == []
        assert run["packet_count"] >= 20 * 64 * 40 * 2

    def test_a_lossy_and_a_downed_link_are_named_down_to_their_ports(self, fabric):
        with Watch(fabric, "faults", SCENARIO, "--lldp lldp") as watch:
            watch.wait_rounds(5)
            heal = fabric.drop(5, 3, percent=10)
            finding = watch.expect("loss")
            heal()
            heal = fabric.cut(8, 1, reroute=True)
            try:
                watch.expect("down")
                expected = [("loss", [("leaf5", "spine3")]), ("down", [("leaf8", "spine1")])]
                assert watch.verdicts() == expected
            finally:
                heal()
            assert watch.replayed_verdicts() == expected
        (cable,) = finding["cables"]
        assert {(cable[end], cable[f"{end}_port"]) for end in "ab"} == {
            ("leaf5", "s3-0"), ("spine3", "l5-0")}

    def test_a_spine_that_has_lost_its_route_gets_no_other_uplink_blamed(self, fabric):
        # With no route it does not answer traces either, so these end one hop early.
        with Watch(fabric, "shut", SCENARIO) as watch:
            watch.wait_rounds(5)
            heal = fabric.cut(3, 1, reroute=False, at_spine=True)
            try:
                watch.expect("down")
                watch.wait_rounds(5)
                assert watch.verdicts() == [("down", [("leaf3", "spine1")])]
            finally:
                heal()

    def test_a_host_whose_cable_is_pulled_is_told_from_a_dead_agent(self, fabric):
        with Watch(fabric, "pulled", SCENARIO) as watch:
            watch.wait_rounds(3)
            fabric.machine.sh("ip -n leaf4 link set p2 down")
            try:
                watch.expect("down")
                assert watch.verdicts() == [("down", [("h4-2", "leaf4")])]
            finally:
                fabric.machine.sh("ip -n leaf4 link set p2 up\n"
                                  "ip -n leaf4 route add 10.4.2.2 dev p2")

    def test_dead_frozen_and_restarted_agents_get_no_link_blamed(self, fabric):
        with Watch(fabric, "agents", SCENARIO) as watch:
            watch.wait_rounds(3)
            fabric.machine.sh(f"kill -KILL {agent_id(fabric, 'h8-2')}")
            frozen = agent_id(fabric, "h3-3")
            # Shorter and then longer than the controller waits for an agent.
            for seconds in (0.3, 0.5, 0.7, 6):
                fabric.machine.sh(f"kill -STOP {frozen}; sleep {seconds}; kill -CONT {frozen}")
                watch.wait_rounds(1)
            assert "h8-2: not running" in fabric.machine.sh("fabricscope cluster status --ssh", 3)
            output = fabric.machine.sh("fabricscope cluster deploy")
            assert "h8-2: started" in output and output.count(": left running") == 31
            assert agent_id(fabric, "h3-3") == frozen
            watch.wait_rounds(8)
            assert watch.verdicts() == []
            assert "h8-2/fabric0" in [event.get("node") for event in watch.events()]
            assert "the agent of h8-2 is back" in watch.job.read("log")

    def test_a_killed_controller_resumes_and_prometheus_alerts_on_its_finding(self, fabric):
        machine = fabric.machine
        with Watch(fabric, "resumed", SCENARIO) as first:
            first.wait_rounds(5)
            heal = fabric.drop(2, 4, percent=10)
            finding = first.expect("loss")
            first.job.signal("KILL")
            first.job.wait()
            finished = first.rounds()
        stored = json.loads(machine.sh("fabricscope history resumed/history.sqlite --json"))
        assert stored["round_count"] == stored["last_round"] + 1 >= len(finished)

        with Watch(fabric, "resumed", SCENARIO, f"--metrics {prometheus.METRICS_PORT}") as second:
            try:
                with prometheus.running(machine):
                    second.wait_rounds(1)
                    alerts = wait_for(lambda: prometheus.query('ALERTS{alertname=~"FabricLink.*"}'),
                                      "an alert")
                    series = prometheus.query('{__name__=~"fabricscope_.*"}')
            finally:
                heal()
            assert second.rounds()[0] == stored["last_round"] + 1
            assert second.verdicts() == [("loss", [("leaf2", "spine4")])]
        assert [alert["metric"]["link"] for alert in alerts] == finding["links"]
        assert 64 < len(series) < 3 * 64 + 2 * 32 + 30
        after = json.loads(machine.sh("fabricscope history resumed/history.sqlite --json"))
        assert after["round_count"] == stored["round_count"] + len(second.rounds())
        assert [(one["id"], one["first_round"]) for one in after["findings"]
                if one["kind"] == "loss"] == [(finding["id"], finding["first_round"])]


class TestDoubledUplinksOnOneAddress:
    @pytest.fixture(scope="class")
    def fabric(self, tmp_path_factory):
        yield from deployed(tmp_path_factory, spine_count=2, cable_count=2, unnumbered=True)

    def test_traces_show_one_cable_of_each_pair_and_lldp_shows_both(self, fabric):
        assert discover(fabric)[1] == sorted(set(fabric.cables()))
        assert discover(fabric, "--lldp lldp")[1] == fabric.cables()

    def test_prometheus_splits_the_pair_draws_the_dashboard_and_alerts_on_blindness(self, fabric):
        def is_one_cable():
            return [event for event in watch.link_events() if len(event["links"]) == 1]

        def firing(name):
            return prometheus.query(f'ALERTS{{alertname="{name}", alertstate="firing"}}')

        options = f"--lldp lldp --metrics {prometheus.METRICS_PORT} --switch-counters "
        with Watch(fabric, "counted", SCENARIO, options + prometheus.URL) as watch, \
                exporting(fabric, 5, 1) as switches:
            watch.wait_rounds(3)
            assert "warning: there are no switch counters" in watch.job.read("log")
            heal = fabric.drop(5, 1, percent=20)
            try:
                assert {"leaf5--spine1#0", "leaf5--spine1#1"} <= set(watch.expect("loss")["links"])
                with prometheus.running(fabric.machine, switches):
                    (cable,) = watch.job.wait_until(is_one_cable, "the pair is split")[0]["cables"]
                    assert firing("FabricscopeBlind") == []
                    # The relay's eight hosts and their two leaves go out of sight with it.
                    fabric.machine.sh(f"kill -STOP {agent_id(fabric, sshd_hosts.RELAY)}")
                    wait_for(lambda: firing("FabricscopeBlind"), "the alert")
                    dashboard = BUILD.parent / "packaging/grafana-dashboard.json"
                    for panel in json.loads(dashboard.read_text())["panels"]:
                        for target in panel["targets"]:
                            expression = target["expr"].replace("$monitor", ".*")
                            wait_for(lambda text=expression: prometheus.query(text), expression)
            finally:
                fabric.machine.sh(f"kill -CONT {agent_id(fabric, sshd_hosts.RELAY)}")
                heal()
        assert {(cable[end], cable[f"{end}_port"]) for end in "ab"} == {
            ("leaf5", "s1-0"), ("spine1", "l5-0")}
        # Probes are all the traffic: a few megabits a second on a link at most.
        with open(watch.folder / "counters.csv") as table:
            loads = [float(row["received_gbps"] or 0) for row in csv.DictReader(table)]
        assert 0 < max(loads) < 0.1

    def test_findings_name_both_cables_and_coverage_does_not_claim_them(self, fabric):
        with Watch(fabric, "faults", SCENARIO, "--lldp lldp") as watch:
            watch.wait_rounds(10)
            assert watch.link_events() == []
            heal = fabric.drop(6, 2, percent=20)
            watch.expect("loss")
            heal()
            fabric.cut(3, 1, reroute=False)
            watch.expect("down")
            assert watch.verdicts() == [("loss", 2 * [("leaf6", "spine2")]),
                                        ("down", 2 * [("leaf3", "spine1")])]
        coverage = json.loads((watch.folder / "plan.json").read_text())["coverage"]
        assert len(coverage["unverified"]) == 32


def test_ipv6_is_traced_and_probed(tmp_path):
    machine = Machine(tmp_path)
    hosts = range(1, 4)
    machine.sh("ip netns add router\nip -n router link set lo up\n"
               "ip netns exec router sysctl -q net.ipv6.conf.all.forwarding=1 "
               "net.ipv6.icmp.ratelimit=0 net.ipv6.conf.default.accept_dad=0\n" + "".join(f"""
        ip netns add six{n}
        ip netns exec six{n} sysctl -q net.ipv6.conf.default.accept_dad=0
        ip -n router link add p{n} up type veth peer name fabric0 netns six{n}
        ip -n router address add fd00:{n}::1/64 dev p{n} nodad
        ip -n six{n} link set lo up
        ip -n six{n} link set fabric0 up
        ip -n six{n} address add fd00:{n}::2/64 dev fabric0 nodad
        ip -n six{n} route add default via fd00:{n}::1""" for n in hosts))
    (tmp_path / "cluster.json").write_text(json.dumps({
        "backend": "udp", "hosts": [{"id": f"six{n}", "ip": f"fd00:{n}::2"} for n in hosts]}))
    (tmp_path / "six.json").write_text(json.dumps({**SCENARIO, "rounds": 3}))
    machine.sh("fabricscope cluster certs")
    agents = [machine.start(f"six{n}", f"ip netns exec six{n} fabricscope-agent "
                                       f"--tls-dir fabricscope-tls/hosts/six{n}") for n in hosts]
    try:
        for agent in agents:
            agent.wait_until(lambda job=agent: "listening" in job.read("log"), "it listens")
        machine.sh("ip netns exec router fabricscope run six.json --cluster cluster.json -o six")
    finally:
        for agent in agents:
            agent.stop()
        machine.sh("ip -all netns delete")
    run = json.loads((tmp_path / "six/diagnosis.json").read_text())
    assert len(run["links"]) == 3 and {path["pass_rate"] for path in run["paths"]} == {1}
