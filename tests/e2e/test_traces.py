"""Chakra traces and SimAI text as workloads."""

import gzip
import json

import pytest
from chakra_files import (ALL_GATHER, ALL_REDUCE, ALL_TO_ALL, COLLECTIVE, COMPUTE, DATA_LOADING,
                          INT32, RECEIVE, SEND, STORAGE, UINT64, node, trace)
from pytest import approx

NIC = 50 * 4096 / 4178
FABRIC = "fat-tree:endpoints=4"
SIZE = 400_000_000


def write_traces(cli, *traces):
    for rank, content in enumerate(traces):
        if content is not None:
            (cli.folder / f"job.{rank}.et").write_bytes(content)


def run(cli, workload="job", fabric=FABRIC):
    return cli.json("traffic", fabric, "--workload", workload)


def all_reduce(number=1, after=(), size=SIZE, **attributes):
    return node(number, COLLECTIVE, after, comm_type=ALL_REDUCE, comm_size=size, **attributes)


@pytest.mark.parametrize("kind, sent", [(ALL_REDUCE, 1.5), (ALL_GATHER, 3), (ALL_TO_ALL, 0.75)])
def test_a_collective_waits_for_its_last_rank_and_sizes_are_inputs(cli, kind, sent):
    write_traces(cli, *(
        trace(node(0, COMPUTE, us=1000 * (rank + 1)),
              node(1, COLLECTIVE, (0,), us=99999, comm_type=kind, comm_size=SIZE,
                   width=(INT32, UINT64)[rank % 2])) for rank in range(4)))
    result = run(cli)
    assert result["exposed_communication_ns"] == approx(sent * SIZE / NIC, rel=0.002)
    assert result["completion_ns"] - result["exposed_communication_ns"] == approx(4e6)


def test_wrappers_and_the_call_stack_move_nothing_and_a_gpu_does_one_thing_at_a_time(cli):
    content = trace(node(1, COLLECTIVE, us=500, stack=(77, 2), is_cpu_op=True),
                    node(2, COMPUTE, (1,), us=1000, is_cpu_op=False),
                    node(3, COMPUTE, (1,), us=2000))
    (cli.folder / "job.0.et.gz").write_bytes(gzip.compress(content))
    result = run(cli, "job.0.et.gz")
    assert (result["completion_ns"], result["flow_count"], result["rank_count"]) == (3.5e6, 0, 4)
    assert "only the trace of rank 0" in result["warnings"][0]


def test_storage_and_data_loading_only_take_time(cli):
    write_traces(cli, trace(node(1, STORAGE, us=3), node(2, DATA_LOADING, (1,), us=4)))
    assert run(cli)["completion_ns"] == 7000


def test_old_traces_keep_their_parents_in_another_field(cli):
    write_traces(cli, trace(node(0, COMPUTE, us=7000), all_reduce(stack=(0,)), has_metadata=False))
    assert run(cli)["completion_ns"] == approx(7e6 + 1.5 * SIZE / NIC, rel=0.002)


@pytest.mark.parametrize("has_table", [False, True])
def test_process_groups_run_apart(cli, has_table):
    write_traces(cli, *(trace(all_reduce(pg_name=name)) for name in "abab"))
    if has_table:
        cli.write("job.groups.json", {"a": [0, 2], "b": [1, 3]})
    assert run(cli)["completion_ns"] == approx(SIZE / NIC, rel=0.002)


def test_sends_of_one_tag_match_in_order(cli):
    write_traces(
        cli, trace(node(1, SEND, comm_dst=1, comm_size=SIZE, comm_type=SEND),
                   node(2, SEND, (1,), comm_dst=1, comm_size=2 * SIZE)),
        trace(node(1, RECEIVE, comm_src=0, comm_size=SIZE), node(2, COMPUTE, (1,), us=50000),
              node(3, RECEIVE, comm_src=0, comm_size=2 * SIZE)))
    assert run(cli)["completion_ns"] == approx(SIZE / NIC + 50e6, rel=0.001)


IDLE = trace(node(1, COMPUTE, us=1))


def receive_then_send(peer):
    return trace(node(1, RECEIVE, comm_src=peer, comm_size=8),
                 node(2, SEND, (1,), comm_dst=peer, comm_size=8))


@pytest.mark.parametrize("traces, message", [
    ([trace(node(1, COMPUTE, (2,)), node(2, COMPUTE, (1,)))],
     "cycle through node 2 'n2' of rank 0"),
    ([receive_then_send(1), receive_then_send(0)], "cycle through node 2 'n2' of rank 1"),
    ([IDLE, None, IDLE], "rank 1 has no trace"),
    ([receive_then_send(2), IDLE], "its peer, rank 2, has no trace"),
    ([trace(node(4, SEND, comm_dst=1, comm_size=8, comm_tag=3)), IDLE],
     "job.0.et: node 4 'n4': no receive of rank 1 matches this send with tag 3"),
    ([IDLE, trace(node(4, RECEIVE, comm_src=0, comm_size=8))], "no send of rank 0"),
    ([trace(all_reduce()), IDLE], "rank 1 never joins it"),
    ([trace(all_reduce()), trace(all_reduce(size=8))], "another comm_type or comm_size"),
    ([trace(node(1, COMPUTE, (9,)))], "waits for node 9"),
    ([trace(node(1, COLLECTIVE, comm_type=ALL_GATHER))], "comm_size"),
    ([trace(all_reduce(size=8.0))], "an integer attribute comm_size"),
    ([trace(all_reduce())[:-3]], "cut off"),
    ([gzip.compress(trace(all_reduce()))[:-12]], "cut off"),
    (5 * [IDLE], "5 ranks, and there is room for 4"),
])
def test_a_broken_trace_is_refused_with_its_cause(cli, traces, message):
    write_traces(cli, *traces)
    assert message in cli.error("traffic", FABRIC, "--workload", "job")


SIMAI = f"""HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 checkpoints: 0
2
first\t-1\t1000000\tALLREDUCE\t{SIZE}\t20000000\tNONE\t0\t1000000\tNONE\t0\t0
last\t-1\t1000000\tNONE\t0\t1000000\tNONE\t0\t1000000\tALLREDUCE\t{SIZE}\t0
"""


def test_simai_weight_gradients_overlap_and_other_collectives_block(cli):
    result = run(cli, cli.write("job.txt", SIMAI))
    assert result["completion_ns"] == approx(25e6 + SIZE / NIC, rel=0.001)
    swapped = SIMAI.replace("20000000", "0")
    assert run(cli, cli.write("job.txt", swapped))["completion_ns"] == approx(4e6 + 2 * SIZE / NIC,
                                                                              rel=0.001)


@pytest.mark.parametrize("name, peers", [("ALLTOALL", {1}), ("ALLTOALL_EP", {2}),
                                         ("ALLTOALL_DP_EP", {4})])
def test_simai_suffixes_choose_the_group(cli, name, peers):
    cli.write("job.txt", "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 ep: 2 all_gpus: 8\n1\n"
                         f"layer -1 1 {name} 1000 1 NONE 0 1 NONE 0 1\n")
    cli.run("traffic", "fat-tree:k=4", "--workload", "job.txt", "--flows-out", "flows.csv")
    assert {(int(row["dst"][3:]), row["bytes"]) for row in cli.read_rows("flows.csv")
            if row["src"] == "nic0"} == {(peer, "500") for peer in peers}


@pytest.mark.parametrize("old, new, message", [
    ("\n2\n", "\n839\n", "job.txt:2: the file declares 839 layers and has 2"),
    ("ALLREDUCE", "ALREDUCE", "job.txt:3: unknown collective"),
    ("\t0\nlast", "\nlast", "job.txt:3: a layer has 12 columns"),
    ("NPU_group", "NPU_groups", "job.txt:1: unknown setting"),
    ("model_parallel_NPU_group: 2", "", "needs the size of its TP group"),
    ("checkpoints: 0", "checkpoints: 1 0", "recomputing"),
    ("checkpoints", "all_gpus: 64 checkpoints", "needs 64 ranks")])
def test_broken_simai_text_is_refused(cli, old, new, message):
    cli.write("job.txt", SIMAI.replace(old, new))
    assert message in cli.error("traffic", FABRIC, "--workload", "job.txt")


def listed(samples, folder):
    lines = (samples / "WORKLOADS.tsv").read_text().splitlines()
    return [(samples / line.split("\t")[0], line.split("\t")[-1]) for line in lines
            if line.startswith(folder)]


def moved(result):
    return sorted([tally["count"], tally["bytes"]] for tally in result["operations"]
                  if "compute" not in tally["name"])


def test_public_traces_have_their_listed_counts_and_bytes(cli, samples):
    firsts = [(path, json.loads(facts)) for path, facts in listed(samples, "chakra/")
              if ".0.et" in path.name]
    assert firsts
    for path, facts in firsts:
        result = run(cli, path, "fat-tree:endpoints=8")
        assert sum(tally["count"] for tally in result["operations"]) == facts["nodes"]
        assert moved(result) == sorted(
            sums[:2] for key, sums in facts["comm_count_bytes_us"].items() if "cpu=1" not in key)


def test_public_simai_workloads_have_their_listed_counts_and_bytes(cli, samples):
    files = [(path, json.loads(facts)) for path, facts in listed(samples, "simai_workload/")]
    assert files
    for path, facts in files:
        fabric = "torus:dims=96x96" if "9216" in facts["header"] else "fat-tree:endpoints=16"
        if facts["declared"] != facts["lines"]:
            assert "declares" in cli.error("traffic", fabric, "--workload", path)
        else:
            assert moved(run(cli, path, fabric)) == sorted(facts["count_bytes"].values())
