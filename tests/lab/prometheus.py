"""A real Prometheus on loopback, which scrapes a monitor and evaluates the shipped rules."""

import json
import urllib.parse
import urllib.request
from contextlib import contextmanager

from machines import BUILD, PROMETHEUS

URL = "http://127.0.0.1:9090"
METRICS_PORT = 9791


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as page:
        return page.read().decode()


def query(expression):
    """No series while it has yet to start. A query that it refuses raises."""
    try:
        answer = get(f"{URL}/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
    except urllib.error.URLError as error:
        if getattr(error, "code", 503) != 503:
            raise
        return []
    return json.loads(answer)["data"]["result"]


@contextmanager
def running(machine, *scrape_configs):
    (machine.folder / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(BUILD.parent / "packaging/prometheus-alerts.yml")],
        "scrape_configs": [{"job_name": "fabricscope",
                            "static_configs": [{"targets": [f"127.0.0.1:{METRICS_PORT}"]}]},
                           *scrape_configs]}))
    job = machine.start("prometheus",
                        f"{PROMETHEUS} --config.file=prometheus.yml "
                        "--storage.tsdb.path=tsdb --web.listen-address=127.0.0.1:9090")
    try:
        yield
    finally:
        job.stop()
