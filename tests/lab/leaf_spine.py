"""A routed leaf-spine of network namespaces, and the faults to inject into it.

Host H of leaf L is 10.L.H.2. Leaves and spines count from 1. On a leaf, port `sS-C` is cable C to
spine S and `pH` leads to a host; on a spine, port `lL-C` leads to leaf L.
"""

import itertools
import json
from contextlib import contextmanager
from dataclasses import dataclass

from machines import Machine

# An nftables expression. The destination QP is bytes 5 to 7 of a RoCE packet's UDP payload.
DESTINATION_QP_HASH = "jhash ip saddr . ip daddr . udp sport . @th,96,32"


def batch(namespace, lines):
    where = f"-n {namespace} " if namespace else ""
    return f"ip {where}-batch - <<END\n" + "\n".join(lines) + "\nEND\n"


@dataclass
class LeafSpine:
    machine: Machine
    leaf_count: int
    spine_count: int
    hosts_per_leaf: int
    cable_count: int = 1
    # As under BGP unnumbered, each switch has one address for all its ports.
    unnumbered: bool = False
    # Soft-RoCE works only in the first namespace, so there a host is an interface `hL-H`.
    hosts_have_namespaces: bool = True

    def __post_init__(self):
        self.leaves = range(1, self.leaf_count + 1)
        self.spines = range(1, self.spine_count + 1)
        self.uplinks = list(itertools.product(self.spines, range(self.cable_count)))
        self.hosts = list(itertools.product(self.leaves, range(1, self.hosts_per_leaf + 1)))
        self.switches = [f"leaf{n}" for n in self.leaves] + [f"spine{n}" for n in self.spines]

    def spec(self):
        return (f"spine-leaf:leaves={self.leaf_count},spines={self.spine_count},"
                f"nics_per_leaf={self.hosts_per_leaf},parallel_links={self.cable_count}")

    def leaf_address(self, leaf, spine, cable):
        return f"10.200.1.{leaf}" if self.unnumbered else f"10.{100 + spine}.{leaf}.{4 * cable + 1}"

    def spine_address(self, leaf, spine, cable):
        return f"10.200.2.{spine}" if self.unnumbered else \
            f"10.{100 + spine}.{leaf}.{4 * cable + 2}"

    def gateway(self, leaf, host):
        return f"10.200.1.{leaf}" if self.unnumbered else f"10.{leaf}.{host}.1"

    def owners(self):
        """The node that each address belongs to."""
        owner = {}
        for leaf, host in self.hosts:
            owner[f"10.{leaf}.{host}.2"] = f"h{leaf}-{host}"
            owner[self.gateway(leaf, host)] = f"leaf{leaf}"
        for leaf, uplink in itertools.product(self.leaves, self.uplinks):
            owner[self.leaf_address(leaf, *uplink)] = f"leaf{leaf}"
            owner[self.spine_address(leaf, *uplink)] = f"spine{uplink[0]}"
        return owner

    def cables(self):
        return sorted([(f"h{leaf}-{host}", f"leaf{leaf}") for leaf, host in self.hosts] +
                      [(f"leaf{leaf}", f"spine{spine}")
                       for leaf in self.leaves for spine, _ in self.uplinks])

    def build(self):
        script = "".join(map(self.make_switch, self.switches, itertools.count(1)))
        if self.hosts_have_namespaces:
            script += batch("", [f"netns add h{leaf}-{host}" for leaf, host in self.hosts])
        else:
            # Traffic between two of the machine's own addresses must still cross the fabric.
            script += batch("", ["rule add pref 30000 table local", "rule del pref 0"])
        script += "".join(map(self.wire_leaf, self.leaves))
        script += "".join(map(self.wire_spine, self.spines))
        script += "".join(self.wire_host(*host) for host in self.hosts)
        self.machine.sh(script + self.routes())

    def remove(self):
        self.machine.sh("ip -all netns delete")

    def make_switch(self, name, seed):
        settings = ["ip_forward=1", "fib_multipath_hash_policy=3", "fib_multipath_hash_fields=0x37",
                    f"fib_multipath_hash_seed={seed}", "icmp_errors_use_inbound_ifaddr=1",
                    "icmp_ratemask=0", "conf.all.rp_filter=0", "conf.default.rp_filter=0"]
        return (f"ip netns add {name}\nip netns exec {name} sysctl -qe "
                f"net.ipv6.conf.default.disable_ipv6=1 net.ipv4.{' net.ipv4.'.join(settings)}\n")

    def wire_leaf(self, leaf):
        lines = []
        for spine, cable in self.uplinks:
            port = f"s{spine}-{cable}"
            lines += [f"link add {port} up type veth peer name l{leaf}-{cable} netns spine{spine}",
                      f"address add {self.leaf_address(leaf, spine, cable)}/32 dev {port}"]
        for host in range(1, self.hosts_per_leaf + 1):
            name = f"h{leaf}-{host}"
            peer = f"fabric0 netns {name}" if self.hosts_have_namespaces else f"{name} netns 1"
            lines += [f"link add p{host} up type veth peer name {peer}",
                      f"address add {self.gateway(leaf, host)}/32 dev p{host}",
                      f"route add 10.{leaf}.{host}.2 dev p{host}"]
        return batch(f"leaf{leaf}", lines)

    def wire_spine(self, spine):
        lines = []
        for leaf, cable in itertools.product(self.leaves, range(self.cable_count)):
            lines += [f"link set l{leaf}-{cable} up",
                      f"address add {self.spine_address(leaf, spine, cable)}/32 "
                      f"dev l{leaf}-{cable}"]
        return batch(f"spine{spine}", lines)

    def wire_host(self, leaf, host):
        name, address = f"h{leaf}-{host}", f"10.{leaf}.{host}.2"
        device = "fabric0" if self.hosts_have_namespaces else name
        lines = [f"link set {device} up", f"address add {address}/32 dev {device}"]
        route = f"route add default via {self.gateway(leaf, host)} dev {device} onlink"
        if self.hosts_have_namespaces:
            return batch(name, lines + ["link set lo up", route])
        table = 1000 + 10 * leaf + host
        lines += [f"{route} table {table}", f"rule add pref 9 iif lo from {address} table {table}"]
        return batch("", lines) + f"rdma link add rxe{leaf}-{host} type rxe netdev {name}\n"

    def routes(self, *without):
        """The routes that converge when the cables between each (leaf, spine) have failed."""
        script = ""
        for leaf in self.leaves:
            lines = []
            for target in set(self.leaves) - {leaf}:
                hops = [f"nexthop via {self.spine_address(leaf, spine, cable)} "
                        f"dev s{spine}-{cable} onlink" for spine, cable in self.uplinks
                        if (leaf, spine) not in without and (target, spine) not in without]
                lines.append(f"route replace 10.{target}.0.0/16 {' '.join(hops)}")
            script += batch(f"leaf{leaf}", lines)
        for spine in self.spines:
            script += batch(f"spine{spine}", [
                f"route replace 10.{leaf}.0.0/16 " + " ".join(
                    f"nexthop via {self.leaf_address(leaf, spine, cable)} dev l{leaf}-{cable} "
                    "onlink" for cable in range(self.cable_count))
                for leaf in self.leaves if (leaf, spine) not in without])
        return script

    @contextmanager
    def choosing_uplinks(self, leaves, choice, without=None):
        """These leaves pick a spine by an nftables expression, in place of the kernel's hash."""
        script = undo = ""
        for leaf in leaves:
            rules, routes = [], []
            for target in set(self.leaves) - {leaf}:
                spines = [spine for spine in self.spines
                          if without not in ((leaf, spine), (target, spine))]
                rules.append(f"add rule ip pick in ip daddr 10.{target}.0.0/16 meta l4proto udp "
                             f"meta mark set {choice} mod {len(spines)} offset 1")
                routes += [f"route replace 10.{target}.0.0/16 dev s{spine}-0 onlink table {mark} "
                           f"via {self.spine_address(leaf, spine, 0)}"
                           for mark, spine in enumerate(spines, 1)]
            marks = [f"fwmark {mark} table {mark}" for mark in self.spines]
            script += batch(f"leaf{leaf}", routes + [f"rule add {mark}" for mark in marks])
            script += (f"ip netns exec leaf{leaf} nft 'add table ip pick\nadd chain ip pick in "
                       "{ type filter hook prerouting priority 0; }\n" + "\n".join(rules) + "'\n")
            undo += batch(f"leaf{leaf}", [f"rule delete {mark}" for mark in marks])
            undo += f"ip netns exec leaf{leaf} nft delete table ip pick\n"
        self.machine.sh(script)
        try:
            yield
        finally:
            self.machine.sh(undo)

    def drop(self, leaf, spine, percent):
        """Loses packets from the spine to the leaf on their first cable, until healed."""
        self.machine.sh(f"""ip netns exec spine{spine} nft 'add table ip fault
            add chain ip fault out {{ type filter hook postrouting priority 0; }}
            add rule ip fault out oifname "l{leaf}-0" numgen random mod 100 < {percent} counter drop
            '""")
        return lambda: self.machine.sh(f"ip netns exec spine{spine} nft delete table ip fault")

    def impair(self, leaf, spine, netem):
        """The same through netem, which the guest has."""
        command = f"tc -n spine{spine} qdisc replace dev l{leaf}-0 root netem"
        self.machine.sh(f"{command} {netem}")
        # Deleting the queue would drop the packets that wait in it.
        return lambda: self.machine.sh(f"{command} delay 0ms loss 0%")

    def cut(self, leaf, spine, reroute, at_spine=False):
        """Shuts one end's ports. Unless rerouted, other leaves still send to the spine."""
        switch, port = (f"spine{spine}", f"l{leaf}") if at_spine else (f"leaf{leaf}", f"s{spine}")

        def set_ports(state):
            return batch(switch, [f"link set {port}-{cable} {state}"
                                  for cable in range(self.cable_count)])
        self.machine.sh(set_ports("down") + (self.routes((leaf, spine)) if reroute else ""))
        return lambda: self.machine.sh(set_ports("up") + self.routes())

    def write_lldp(self, folder):
        """What `lldpctl -f json` would print on each leaf, and the switches' addresses."""
        folder.mkdir()
        for leaf in self.leaves:
            heard = [(f"s{spine}-{cable}", f"spine{spine}", f"l{leaf}-{cable}")
                     for spine, cable in self.uplinks]
            heard += [(f"p{host}", f"h{leaf}-{host}", "fabric0")
                      for host in range(1, self.hosts_per_leaf + 1)]
            ports = [{own: {"chassis": {name: {"id": {"type": "local", "value": name}}},
                            "port": {"id": {"type": "ifname", "value": port}}}}
                     for own, name, port in heard]
            (folder / f"leaf{leaf}.json").write_text(json.dumps({"lldp": {"interface": ports}}))
        rows = [f"{name},{address}\n" for address, name in self.owners().items()
                if name in self.switches]
        (folder / "addresses.csv").write_text("name,address\n" + "".join(rows))
