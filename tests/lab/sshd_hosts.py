"""Gives the hosts of a namespace fabric a management network, an sshd each, and a cluster file.

The hosts of the last two leaves are on a network of their own, which only the relay h1-1 reaches.
Agents run as a user with no privileges, who exists only inside the lab's mount namespace.
"""

import json

from leaf_spine import batch
from machines import SSHD

RELAY = "h1-1"
PASSWORD = "it's a $ecret"


def management_address(fabric, leaf, host):
    return f"10.{251 if leaf > fabric.leaf_count - 2 else 250}.{leaf}.{host}"


def make_user(machine):
    home = machine.folder / "home"
    (machine.folder / "password").write_text(PASSWORD)
    (machine.folder / "sshd_config").write_text(
        f"HostKey {machine.folder}/host_key\nPidFile none\nStrictModes no\nUsePAM no\n"
        "AllowUsers lab\nKexAlgorithms curve25519-sha256\n")
    machine.sh(f"""
        mkdir -p /run/sshd home/.ssh
        chmod go+x . ..
        ssh-keygen -q -t ed25519 -N '' -f host_key
        ssh-keygen -q -t ed25519 -N '' -f user_key
        cp user_key.pub home/.ssh/authorized_keys
        echo "* $(cat host_key.pub)" >known_hosts
        chown -R 60123 home
        printf '%s\\n' root:x:0:0::/run:/bin/sh sshd:x:60122:65534::/run/sshd:/bin/false \\
            lab:x:60123:65534::{home}:/bin/sh >passwd
        echo "lab:$(openssl passwd -6 -in password):20000::::::" >shadow
        mount --bind passwd /etc/passwd
        mount --bind shadow /etc/shadow""")


def plug(name, port, bridge_namespace, address):
    return (batch(bridge_namespace, [f"link add {name} master bridge0 up type veth "
                                     f"peer name {port} netns {name}"]) +
            batch(name, [f"link set {port} up", f"address add {address}/16 dev {port}"]))


def start_sshds(fabric):
    """Returns their jobs."""
    machine = fabric.machine
    make_user(machine)
    script = "ip netns add hidden\nip -n hidden link add bridge0 up type bridge\n"
    script += batch("", ["link add bridge0 up type bridge",
                         "address add 10.250.0.1/16 dev bridge0"])
    for leaf, host in fabric.hosts:
        address = management_address(fabric, leaf, host)
        bridge_namespace = "hidden" if ".251." in address else ""
        script += plug(f"h{leaf}-{host}", "manage0", bridge_namespace, address)
    machine.sh(script + plug(RELAY, "manage1", "hidden", "10.251.0.1"))
    jobs = [machine.start(f"sshd{leaf}-{host}", f"ip netns exec h{leaf}-{host} {SSHD} -De "
                                                f"-f {machine.folder}/sshd_config")
            for leaf, host in fabric.hosts]
    for job in jobs:
        job.wait_until(lambda sshd=job: "listening" in sshd.read("log"), "it listens")
    return jobs


def remove_management(machine, hosts):
    machine.sh(batch("", [f"link delete {name}" for name in hosts] + ["link delete bridge0"]) +
               "umount /etc/passwd /etc/shadow")


def write_cluster_file(fabric):
    """One host in plain view and one behind the relay take a password; the others a key."""
    hosts = [{"id": f"h{leaf}-{host}", "ip": management_address(fabric, leaf, host)}
             for leaf, host in fabric.hosts]
    for host in hosts:
        host.update({"password": PASSWORD} if host in (hosts[1], hosts[-1])
                    else {"ssh_key": "user_key"})
    (fabric.machine.folder / "cluster.json").write_text(json.dumps({
        "backend": "udp", "devices": "fabric0", "hosts": hosts,
        "control_topo": {RELAY: [host["id"] for host in hosts if ".251." in host["ip"]]},
        "deploy": {"user": "lab", "default_timeout": 60, "ssh_options": [
            f"UserKnownHostsFile={fabric.machine.folder}/known_hosts", "IdentityAgent=none"]},
        "probe": {"max_hops": 4, "trace_timeout_ms": 30, "agent_timeout_ms": 4000}}))
