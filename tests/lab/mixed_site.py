"""A leaf-spine as sites have them: two NICs a host, a subnet for each leaf, leaves of unequal sizes
and a missing uplink.

NIC N of host H is `hH/fabricN`, at 10.L.0.(10 + H) on its leaf L, which bridges its hosts.
"""

import json
from contextlib import contextmanager

from leaf_spine import LeafSpine, batch
from sshd_hosts import plug

HOSTS = range(1, 8)
MISSING = (2, 3)


def leaf_of(host, nic):
    return 1 + 2 * nic + (host > 4)


class MixedSite(LeafSpine):
    def __init__(self, machine):
        super().__init__(machine, leaf_count=4, spine_count=3, hosts_per_leaf=0)
        self.nics = [(host, nic) for host in HOSTS for nic in range(2)]

    def address(self, host, nic):
        return f"10.{leaf_of(host, nic)}.0.{10 + host}"

    def owners(self):
        return (super().owners() | {f"10.{leaf}.0.1": f"leaf{leaf}" for leaf in self.leaves} |
                {self.address(host, nic): f"h{host}/fabric{nic}" for host, nic in self.nics})

    def cables(self):
        uplinks = set(super().cables()) - {(f"leaf{MISSING[0]}", f"spine{MISSING[1]}")}
        return sorted([*uplinks, *((f"h{host}/fabric{nic}", f"leaf{leaf_of(host, nic)}")
                                   for host, nic in self.nics)])

    def routes(self, without=MISSING):
        return super().routes(without)

    def build(self):
        super().build()
        script = batch(f"leaf{MISSING[0]}", [f"link delete s{MISSING[1]}-0"])
        script += batch("", ["link add bridge0 up type bridge",
                             "address add 10.250.0.1/16 dev bridge0"])
        for leaf in self.leaves:
            script += batch(f"leaf{leaf}", ["link add hosts up type bridge",
                                            f"address add 10.{leaf}.0.1/24 dev hosts"])
        self.machine.sh(script + "".join(map(self.make_host, HOSTS)))
        self.filter_paths(0)

    def remove(self):
        self.machine.sh(batch("", [f"link delete h{host}" for host in HOSTS] +
                              ["link delete bridge0"]))
        super().remove()

    def make_host(self, host):
        """Its main table sends all that is not in a NIC's subnet out of the first NIC."""
        script = f"ip netns add h{host}\n" + plug(f"h{host}", "manage0", "", f"10.250.1.{host}")
        lines = ["link set lo up"]
        for nic in range(2):
            leaf = leaf_of(host, nic)
            script += batch(f"leaf{leaf}", [
                f"link add p{host} up master hosts type veth peer name fabric{nic} netns h{host}"])
            route = f"route add 10.0.0.0/8 via 10.{leaf}.0.1 dev fabric{nic}"
            lines += [f"link set fabric{nic} up",
                      f"address add {self.address(host, nic)}/24 dev fabric{nic}",
                      f"{route} metric {100 + nic}", f"{route} table {100 + nic}",
                      f"route add 10.{leaf}.0.0/24 dev fabric{nic} table {100 + nic}"]
        return script + batch(f"h{host}", lines)

    def filter_paths(self, mode):
        """Sets the hosts' rp_filter: 0 is off, and 1 is strict."""
        self.machine.sh("\n".join(
            f"ip netns exec h{host} sysctl -q " + " ".join(
                f"net.ipv4.conf.{name}.rp_filter={mode}" for name in ("all", "fabric0", "fabric1"))
            for host in HOSTS))

    @contextmanager
    def source_rules(self):
        def change(verb):
            self.machine.sh("\n".join(
                f"ip -n h{host} rule {verb} from {self.address(host, nic)} table {100 + nic}"
                for host, nic in self.nics))
        change("add")
        try:
            yield
        finally:
            change("delete")

    @contextmanager
    def agents(self, options=lambda host: ""):
        machine = self.machine
        machine.sh("fabricscope cluster certs")
        jobs = [machine.start(f"h{host}", f"ip netns exec h{host} fabricscope-agent --tls-dir "
                                          f"fabricscope-tls/hosts/h{host} {options(host)}")
                for host in HOSTS]
        try:
            for job in jobs:
                job.wait_until(lambda agent=job: "listening" in agent.read("log"), "it listens")
            yield
        finally:
            for job in jobs:
                job.stop()

    def write_cluster_file(self):
        (self.machine.folder / "cluster.json").write_text(json.dumps({
            "backend": "udp", "devices": "fabric[0-1]",
            "hosts": [{"id": f"h{host}", "ip": f"10.250.1.{host}"} for host in HOSTS],
            "probe": {"max_hops": 4, "trace_timeout_ms": 30, "agent_timeout_ms": 20000}}))
