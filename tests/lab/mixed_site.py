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


class MixedSite(LeafSpine):
    def __init__(self, machine):
        super().__init__(machine, leaf_count=4, spine_count=3, hosts_per_leaf=0)
        self.nics = [(host, nic) for host in HOSTS for nic in range(2)]
        self.leaf_of = {(host, nic): 1 + 2 * nic + (host > 4) for host, nic in self.nics}
        self.jobs = {}

    def address(self, host, nic):
        return f"10.{self.leaf_of[host, nic]}.0.{10 + host}"

    def owners(self):
        return (super().owners() | {f"10.{leaf}.0.1": f"leaf{leaf}" for leaf in self.leaves} |
                {self.address(host, nic): f"h{host}/fabric{nic}" for host, nic in self.nics})

    def cables(self):
        uplinks = set(super().cables()) - {(f"leaf{MISSING[0]}", f"spine{MISSING[1]}")}
        return sorted([*uplinks, *((f"h{host}/fabric{nic}", f"leaf{self.leaf_of[host, nic]}")
                                   for host, nic in self.nics)])

    def routes(self, *without):
        return super().routes(*without, MISSING)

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
        script += batch(f"h{host}", ["link set lo up"])
        for nic in range(2):
            script += batch(f"leaf{self.leaf_of[host, nic]}", [
                f"link add p{host} up master hosts type veth peer name fabric{nic} netns h{host}"])
            script += self.configure(host, nic)
        return script

    def configure(self, host, nic):
        leaf = self.leaf_of[host, nic]
        route = f"route add 10.0.0.0/8 via 10.{leaf}.0.1 dev fabric{nic}"
        return batch(f"h{host}", [
            f"link set fabric{nic} up", f"address add {self.address(host, nic)}/24 dev fabric{nic}",
            f"{route} metric {100 + nic}", f"{route} table {100 + nic}",
            f"route add 10.{leaf}.0.0/24 dev fabric{nic} table {100 + nic}"])

    def move(self, host, nic, leaf):
        """Plugs a NIC into another leaf, in whose subnet it gets a new address."""
        script = batch(f"leaf{self.leaf_of[host, nic]}", [f"link set p{host} netns leaf{leaf}"])
        script += batch(f"leaf{leaf}", [f"link set p{host} up master hosts"])
        script += batch(f"h{host}", [f"address flush dev fabric{nic}"])
        self.leaf_of[host, nic] = leaf
        self.machine.sh(script + self.configure(host, nic))

    def unplug(self, host, nic):
        command = f"ip -n leaf{self.leaf_of[host, nic]} link set p{host}"
        self.machine.sh(f"{command} down")
        return lambda: self.machine.sh(f"{command} up")

    def drop_at_nic(self, host, nic, percent):
        """Loses packets on their way into a NIC, until healed."""
        self.machine.sh(f"""ip netns exec h{host} nft 'add table ip fault
            add chain ip fault in {{ type filter hook prerouting priority 0; }}
            add rule ip fault in iifname "fabric{nic}" numgen random mod 100 < {percent} drop'""")
        return lambda: self.machine.sh(f"ip netns exec h{host} nft delete table ip fault")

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
        self.machine.sh("fabricscope cluster certs")
        try:
            for host in HOSTS:
                self.start_agent(host, options(host))
            yield
        finally:
            for job in self.jobs.values():
                job.stop()

    def start_agent(self, host, options=""):
        job = self.jobs[host] = self.machine.start(
            f"h{host}", f"ip netns exec h{host} fabricscope-agent "
                        f"--tls-dir fabricscope-tls/hosts/h{host} {options}")
        job.wait_until(lambda: "listening" in job.read("log"), "it listens")

    def write_cluster_file(self, hosts=HOSTS):
        (self.machine.folder / "cluster.json").write_text(json.dumps({
            "backend": "udp", "devices": "fabric[0-1]",
            "hosts": [{"id": f"h{host}", "ip": f"10.250.1.{host}"} for host in hosts],
            "probe": {"max_hops": 4, "trace_timeout_ms": 30, "agent_timeout_ms": 20000}}))
