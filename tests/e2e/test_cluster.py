"""Cluster files and commands, with real agents on loopback. tests/lab has the routed fabrics."""

import re
import socket
import ssl
import subprocess

import pytest

SECRET = "hunter2-secret"


def dry_run(cli, content):
    """The ssh command that would stop each host's agent."""
    cli.write("cluster.json", content)
    hosts = cli.json("cluster", "stop", "--dry-run")["hosts"]
    return {host["name"]: host["command"] for host in hosts}


class Agents:
    """Two hosts with two loopback devices each."""

    def __init__(self, cli):
        self.cli = cli
        self.processes = []
        self.hosts = [{"id": f"host{n}", "ip": "127.0.0.1", "agent_port": n + 1,
                       "devices": f"127.0.{n + 3}.[1-2]"} for n in range(2)]
        self.save()
        cli.run("cluster", "certs")
        for host in self.hosts:
            process = subprocess.Popen(
                [cli.program.with_name("fabricscope-agent"), "--listen", "127.0.0.1:0",
                 "--udp-port", "0", "--tls-dir", f"fabricscope-tls/hosts/{host['id']}"],
                cwd=cli.folder, stderr=subprocess.PIPE, text=True)
            self.processes.append(process)
            host["agent_port"] = int(re.search(r"port (\d+)", process.stderr.readline())[1])
        self.save()

    def save(self, **more):
        self.cli.write("cluster.json", {"backend": "udp", "hosts": self.hosts,
                                        "probe": {"agent_timeout_ms": 60000}, **more})

    def stop(self):
        for process in self.processes:
            process.terminate()
            assert process.wait(30) == 0


@pytest.fixture
def agents(cli):
    started = Agents(cli)
    yield started
    started.stop()


def test_status_and_doctor_show_what_the_agents_report(cli, agents):
    hosts = cli.json("cluster", "status")["hosts"]
    assert [device["address"] for host in hosts for device in host["devices"]] == [
        "127.0.3.1", "127.0.3.2", "127.0.4.1", "127.0.4.2"]
    assert cli.json("doctor", "--cluster", "cluster.json")["failed_count"] == 0
    agents.hosts[1]["devices"] = "nosuch0"
    agents.save()
    assert "no udp device matches 'nosuch0'" in cli.run("cluster", "status", code=3).stdout
    checks = cli.json("doctor", "--cluster", "cluster.json", code=1)["checks"]
    assert [(check["host"], bool(check["remedy"])) for check in checks
            if check["verdict"] == "failed"] == [("host1", True)]


def test_a_client_without_a_certificate_is_refused(cli, agents):
    def first_bytes(identity):
        context = ssl.create_default_context(cafile=cli.folder / "fabricscope-tls/ca.pem")
        context.set_alpn_protocols(["h2"])
        if identity:
            context.load_cert_chain(identity / "cert.pem", identity / "key.pem")
        with socket.create_connection(("127.0.0.1", agents.hosts[0]["agent_port"]), 30) as plain:
            try:
                with context.wrap_socket(plain, server_hostname="127.0.0.1") as secured:
                    return secured.recv(9)
            except (ssl.SSLError, ConnectionError):
                return b""
    # A server that accepts a client opens with an HTTP/2 SETTINGS frame.
    assert first_bytes(cli.folder / "fabricscope-tls/controller")[3] == 4
    assert first_bytes(None) == b""
    agents.save(tls=False)
    assert cli.json("cluster", "status", code=3)["failed_count"] == 2


def test_an_agent_wants_tls_unless_told_otherwise(cli):
    done = subprocess.run([cli.program.with_name("fabricscope-agent"), "--listen", "127.0.0.1:0"],
                          capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 2 and "--tls-dir" in done.stderr


def test_a_run_with_no_agent_left_fails_with_a_remedy(cli, agents):
    agents.stop()
    cli.write("live.json", {})
    done = cli.run("run", "live.json", "--cluster", "cluster.json", code=3)
    assert "cluster deploy" in done.stderr


@pytest.mark.parametrize("scenario, options, cause", [
    ({"faults": [{"kind": "link_down", "link": "x"}]}, [], "faults: only the simulator"),
    ({"rounds": 3}, ["--forever"], "leave out --forever"),
    ({"timeout_ms": 5}, [], "100 or more"),
    ({}, ["--backend", "sim"], "probes no cluster"),
    ({}, ["--keep-rounds-hours", "1"], "add --history"),
    ({}, ["--history", "live.json"], "not a database"),
    ({}, ["--metrics", "127.0.0.1:port"], "cannot serve metrics"),
])
def test_a_live_run_refuses_what_it_cannot_obey(cli, scenario, options, cause):
    cli.write("cluster.json", {"hosts": [{"ip": "127.0.0.1", "agent_port": 1}]})
    cli.write("live.json", scenario)
    assert cause in cli.error("run", "live.json", "--cluster", "cluster.json", *options)


def test_certificates_are_issued_once_and_follow_the_cluster_file(cli):
    cli.run("cluster", "init", "--hosts", "gpu[1-3]")
    assert cli.json("cluster", "certs")["issued_count"] == 4
    assert cli.json("cluster", "certs")["issued_count"] == 0
    cli.run("cluster", "init", "--hosts", "gpu[1-4]", "--hosts-per-relay", 4, "--force")
    assert cli.json("cluster", "certs")["issued_count"] == 2
    for key in (cli.folder / "fabricscope-tls").rglob("*key.pem"):
        assert key.stat().st_mode & 0o077 == 0


def test_init_writes_a_slurm_list_with_relays_and_keeps_an_existing_file(cli):
    arguments = ["cluster", "init", "--hosts", "gpu[001-512]", "--devices", "mlx5_[0-7]"]
    assert cli.json(*arguments, "--hosts-per-relay", 32)["host_count"] == 512
    written = cli.read_json("cluster.json")
    assert [host["id"] for host in written["hosts"]] == [f"gpu{n:03}" for n in range(1, 513)]
    assert written["devices"] == [f"mlx5_{n}" for n in range(8)]
    assert written["control_topo"]["gpu481"] == [f"gpu{n}" for n in range(482, 513)]
    assert "--force" in cli.error(*arguments)
    assert "listed twice" in cli.error("cluster", "init", "--hosts", "a,a", "-o", "other.json")
    assert not (cli.folder / "other.json").exists()


def test_init_takes_servers_and_devices_from_a_rank_table(cli):
    cli.write("ranks.json", {"version": "1.0", "server_count": "2", "server_list": [
        {"server_id": server, "device": [{"device_id": str(device), "rank_id": str(first + n)}
                                         for n, device in enumerate(devices)]}
        for server, first, devices in (("node 0", 0, (0, 3)), ("192.0.2.9", 2, (7,)))]})
    cli.run("cluster", "init", "--rank-table", "ranks.json", "--hosts", "npu[1-2]")
    assert cli.read_json("cluster.json")["hosts"] == [
        {"id": "node_0", "ip": "npu1", "devices": ["0", "3"]},
        {"id": "192.0.2.9", "ip": "npu2", "devices": ["7"]}]


def test_public_rank_tables_and_probe_configurations_are_read(cli, samples):
    tables = [*samples.glob("hccl_v1/*.json"), *samples.glob("hccl_v2_pairs/*.ranktable.json"),
              samples / "hccl_v2_ranktable/rootinfo_2p.json"]
    for table in tables:
        assert cli.json("cluster", "init", "--rank-table", table, "--force")["host_count"] > 0
    for config in samples.glob("probe_config/*.json"):
        assert cli.json("cluster", "deploy", "--dry-run", "--cluster", config)["host_count"] == 2


@pytest.mark.parametrize("content, logins", [
    ({"deploy": {"host_to_user_pair": {"a": {"ops": SECRET}, "b": {"User": "dev", "Password": ""}},
                 "controller": {"a": ""}, "control_topo": {"a": ["b"]}},
      "probe_scope": {"a": [0, 1], "b": [3]}, "probe_topo": {"tracert": {"sport_count": 32}},
      "probe_controller": {"pingpong": {"times": 50}}}, ["-l ops", "-l dev"]),
    ({"schema_version": 2, "controller": "a", "deploy": {"control_topo": {"a": ["b"]}},
      "hosts": [{"id": "a", "key_filename": "/keys/a"},
                {"id": "b", "user": "x", "su_password": SECRET}],
      "probe": {"scope": {"a": [0, 1, 3], "b": {"devices": [2]}}}}, ["-i /keys/a", "-l x"])])
def test_each_form_of_hccls_probe_gives_its_logins_and_asks_for_the_backend(cli, content, logins):
    commands = dry_run(cli, content)
    assert list(commands) == ["a", "b"]
    assert all(login in command and "ProxyCommand" not in command
               for login, command in zip(logins, commands.values()))
    plain = cli.run("cluster", "deploy", "--dry-run")
    assert "--backend ascend" in plain.stderr and SECRET not in plain.stdout + plain.stderr
    npus = cli.run("cluster", "deploy", "--dry-run", "--backend", "ascend")
    assert "--backend ascend" not in npus.stderr and "LD_LIBRARY_PATH" in npus.stdout


def test_deploy_sends_each_host_the_agent_of_its_architecture(cli, monkeypatch):
    def stand_in(name, script):
        path = cli.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def write_agent(name, machine):
        (cli.folder / name).write_bytes(b"\x7fELF".ljust(18, b"\0") + bytes([machine]) + bytes(64))
    stand_in("ssh", f"""case "$*" in *uname*) echo welcome; echo aarch64;;
                        *) tar -tf - >{cli.folder}/sent; exit 1;; esac""")
    monkeypatch.setenv("PATH", str(cli.folder / "bin"), prepend=":")
    cli.write("cluster.json", {"tls": False, "deploy": {"from_path": "."},
                               "hosts": [{"ip": "127.0.0.1", "agent_port": 1}]})
    write_agent("fabricscope-agent", 62)
    done = cli.run("cluster", "deploy", code=3)
    assert "quickstart.sh arm64" in done.stdout + done.stderr
    write_agent("fabricscope-agent-aarch64", 183)
    cli.run("cluster", "deploy", code=3)
    assert (cli.folder / "sent").read_text().split() == ["fabricscope-agent-aarch64"]


def test_the_tree_form_gives_relays_logins_and_paths(cli):
    commands = dry_run(cli, {
        "default_ssh_port": 2222, "to_path": "~/my probes", "from_path": ".",
        "host_to_user_pair": {"192.0.2.2": {"ops": SECRET}},
        "controller": {"192.0.2.1": ""},
        "control_topo": {"192.0.2.1": ["192.0.2.2"], "192.0.2.2": ["1-2", "4", "192.0.2.3"],
                         "192.0.2.3": "0-7"}})
    assert list(commands) == ["192.0.2.2", "192.0.2.3"]
    assert "-p 2222 -l ops" in commands["192.0.2.2"] and "my probes" in commands["192.0.2.2"]
    assert ["ProxyCommand" in command for command in commands.values()] == [False, True]
    assert SECRET not in str(commands)


def test_the_scope_form_leaves_out_hosts_beyond_the_scope(cli):
    assert list(dry_run(cli, {
        "schema_version": 2, "hosts": [{"id": "a", "password_env": "UNSET"}, {"id": "b"}],
        "probe": {"scope": {"a": {"device_range": [0, 7]}}}})) == ["a"]


@pytest.mark.parametrize("content, cause", [
    ({}, "expected `hosts` or `control_topo`"),
    ({"hosts": []}, "no host has a device"),
    ({"hosts": [{"id": "a", "device": "0"}]}, "did you mean 'devices'"),
    ({"hosts": [{"id": "-oProxyCommand=x"}]}, "not a host name"),
    ({"hosts": [{"id": "../a"}]}, "not a host name"),
    ({"hosts": [{"id": "a"}, {"id": "b", "ip": "a"}]}, "both at a:7791"),
    ({"hosts": [{"id": "a"}], "control_topo": {"aa": "0"}}, "did you mean 'a'"),
    ({"hosts": [{"id": "a"}], "probe": {"traffic_class": 256}}, "probe.traffic_class"),
    ({"control_topo": {"a": ["b"], "b": ["a"]}}, "must form a tree"),
    ({"control_topo": {"a": ["c"], "b": ["c"]}}, "below two relays"),
    ({"control_topo": {"a": "7-0"}}, "backwards"),
    ({"control_topo": {"a": "0"}, "host_to_user_pair": {"a": SECRET}}, "one user a host"),
    ('{"host_to_user_pair": {"a": {"root": "%s\\q"}}}' % SECRET, "invalid JSON"),
    ('{"host_to_user_pair": {"a": {"root" "%s"}}}' % SECRET, "invalid JSON"),
])
def test_a_bad_cluster_file_is_refused_without_showing_a_password(cli, content, cause):
    cli.write("cluster.json", content)
    message = cli.error("cluster", "deploy", "--dry-run")
    assert "cluster.json" in message and cause in message and SECRET not in message


def test_the_doctor_fails_a_missing_device_and_says_what_to_do(cli):
    output = cli.run("doctor", "--backend", "udp", "--devices", "nosuch0", code=1).stdout
    assert "nosuch0" in output and "to mend" in output


def test_alerts_carry_the_cable_and_a_severity_in_proportion(root):
    promtool = root / "build/unpacked/prometheus/usr/bin/promtool"
    if not promtool.exists():
        pytest.skip("run: tools/unpack-package build/unpacked prometheus")
    subprocess.run([promtool, "test", "rules", root / "tests/e2e/alert_cases.yml"], check=True)
