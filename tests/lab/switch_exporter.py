"""Stands in for snmp_exporter: the interface counters of a lab's switches, under its names."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


def output(*command):
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)


def ports(switch):
    return {port["ifname"]: port for port in output("ip", "-n", switch, "-j", "-s", "link")}


def corrupted_count(spine):
    """What `LeafSpine.drop` has lost there."""
    rules = output("ip", "netns", "exec", spine, "nft", "-j", "list", "ruleset")["nftables"]
    return sum(step["counter"]["packets"] for entry in rules
               for step in entry.get("rule", {}).get("expr", []) if "counter" in step)


@contextmanager
def exporting(fabric, leaf, spine):
    """Yields Prometheus's scrape configuration. What the spine drops towards the leaf are that
    port's input errors, as corrupted frames would be."""
    def lines():
        for switch in fabric.switches:
            for name, port in ports(switch).items():
                is_far_end = (switch, name) == (f"leaf{leaf}", f"s{spine}-0")
                values = {"ifHCInUcastPkts": port["stats64"]["rx"]["packets"], "ifHighSpeed": 10000,
                          "ifHCInOctets": port["stats64"]["rx"]["bytes"],
                          "ifHCOutOctets": port["stats64"]["tx"]["bytes"],
                          "ifInErrors": corrupted_count(f"spine{spine}") if is_far_end else 0,
                          "ifOutDiscards": 0, "ifOperStatus": 1 if port["operstate"] == "UP" else 2}
                for metric, value in values.items():
                    yield f'{metric}{{instance="{switch}.example.com",ifName="{name}"}} {value}\n'

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write("".join(lines()).encode())

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield {"job_name": "snmp", "honor_labels": True, "scrape_interval": "2s",
                   "static_configs": [{"targets": [f"127.0.0.1:{server.server_port}"]}]}
        finally:
            server.shutdown()
