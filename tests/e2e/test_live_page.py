"""What a monitor serves, with real agents on loopback."""

import http.client
import json
import socket

import pytest
from conftest import BIN
from loopback import running, wait_until
from test_live_results import LIVE, cluster  # noqa: F401

pytestmark = pytest.mark.skipif(not (BIN / "fabricscope-agent").exists(),
                                reason="built without the agent")


class Monitor:
    def __init__(self, port, process):
        self.port = port
        self.process = process

    def ask(self, path, method="GET", address="127.0.0.1"):
        server = http.client.HTTPConnection(address, self.port, 30)
        try:
            server.request(method, path)
            answer = server.getresponse()
            return answer.status, answer.read().decode()
        except ConnectionError:
            return None, ""
        finally:
            server.close()


@pytest.fixture
def monitor(cli, cluster):  # noqa: F811
    cli.write("live.json", {"round_interval_ms": 300, "packets_per_probe": 5})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running([cli.program, *LIVE, "--forever", "-o", "out", "--metrics", str(port)],
                 cli.folder / "monitor") as process:
        served = Monitor(port, process)
        wait_until(lambda: served.ask("/state.json")[0] == 200, "the first round")
        yield served


def test_the_page_shows_a_new_finding_by_itself_and_says_when_it_is_stale(
        cli, cluster, monitor, page):  # noqa: F811
    page.browser.get(f"http://127.0.0.1:{monitor.port}/")
    page.wait(lambda: "Live" in page.text("#live"))
    assert page.console() == [] and "Agent down" not in page.text(".finding")
    cluster.processes[1].terminate()
    page.wait(lambda: "Agent down on host1/" in page.text(".finding h2"))
    monitor.process.terminate()
    page.wait(lambda: "does not answer" in page.text("#live.stale"))
    page.browser.get("about:blank")
    assert all("state.json" in message for message in page.console())
    assert monitor.process.wait(30) == 0


def test_it_is_read_only_on_loopback_and_keeps_its_port(cli, monitor):
    assert len(json.loads(monitor.ask("/fabric.json")[1])["links"]) == 1
    assert "fabricscope_links 1\n" in monitor.ask("/metrics")[1]
    assert monitor.ask("/", "POST")[0] >= 400 and monitor.ask("/history.sqlite")[0] == 404
    assert monitor.ask("/", address="127.0.0.2")[0] is None
    assert "cannot serve metrics" in cli.error(*LIVE, "--forever", "--metrics", monitor.port)


def test_a_broken_cluster_file_changes_nothing_and_is_noted(cli, monitor):
    good = (cli.folder / "cluster.json").read_text()
    cli.write("cluster.json", good[:-1])
    wait_until(lambda: '"cluster_file"' in monitor.ask("/findings.json")[1], "the note")
    assert monitor.ask("/metrics")[1].count("fabricscope_agent_up{") == 2
    cli.write("cluster.json", good)
    wait_until(lambda: '"cluster_file"' not in monitor.ask("/findings.json")[1], "its end")


def test_check_names_the_host_whose_agent_is_gone(cli, cluster):  # noqa: F811
    check = ["check", "--cluster", "cluster.json", "--hosts"]
    passed = cli.json(*check, "host[0-1]")
    assert [nic["verdict"] for nic in passed["nics"]] == 4 * ["healthy"]
    assert "without the wiring" in passed["warnings"][0]
    assert "did you mean 'host1'" in cli.error(*check, "host11")
    cluster.processes[1].terminate()
    cluster.processes[1].wait(30)
    assert cli.json(*check, "host1", code=1)["failed_hosts"] == ["host1"]
    cluster.processes[0].terminate()
    cluster.processes[0].wait(30)
    assert "no agent" in cli.run(*check, "host1", code=3).stderr


@pytest.mark.parametrize("options, cause", [
    (["--switch-counters", "127.0.0.1:9090"], "expected a URL"),
    (["--switch-counters", "http://127.0.0.1:1", "--switch-queries", "queries.json"],
     "did you mean 'crc_error_count'")])
def test_bad_switch_counter_settings_are_refused_before_any_agent_is_asked(cli, options, cause):
    cli.write("cluster.json", {"hosts": [{"ip": "127.0.0.1", "agent_port": 1}]})
    cli.write("live.json", {})
    cli.write("queries.json", {"queries": {"crc_errors": "x"}})
    assert cause in cli.error(*LIVE, *options)
