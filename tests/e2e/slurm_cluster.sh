#!/usr/bin/env bash
# Starts a Slurm cluster of two nodes on loopback in the current folder, and runs a command on it.
# Run it in namespaces of its own, whose end also ends the daemons:
#   unshare --net --uts --pid --fork --kill-child --mount-proc slurm_cluster.sh COMMAND...
set -euo pipefail
export PATH=$PATH:/usr/sbin SLURM_CONF=$PWD/slurm/slurm.conf
mkdir -p slurm/{state,node0,node1}
ip link set lo up
# getaddrinfo resolves nothing on a host whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/pgid
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
StateSaveLocation=$PWD/slurm/state
SlurmdSpoolDir=$PWD/slurm/%n
SlurmctldPidFile=$PWD/slurm/controller.pid
SlurmdPidFile=$PWD/slurm/%n.pid
NodeName=node[0-1] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[7000-7001] CPUs=2
PartitionName=all Nodes=ALL Default=YES
EOF

slurmctld -D >slurm/controller.log 2>&1 &
for node in node0 node1; do
  slurmd -D -N "$node" >"slurm/$node.log" 2>&1 &
done
for _ in $(seq 100); do
  [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]] && break
  sleep 0.2
done
"$@"
