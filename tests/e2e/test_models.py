"""Model descriptions, and groups that keep their own pace."""

import pytest
from pytest import approx

NIC = 50 * 4096 / 4178
PERFECT = ("spine-leaf:leaves=1,spines=0,nics_per_leaf={},rate_gbps=1e6,mac_latency_ns=0,"
           "serdes_latency_ns=0,wire_latency_ns=0,switch_latency_ns=0")
MODEL = {"layer_count": 8, "width": 1024, "ffn_width": 4096, "sequence_length": 2048,
         "batch_size": 12, "tp": 2, "pp": 4, "dp": 2, "accelerator_tflops": 1}
ATTENTION, FFN = 4 * 1024**2, 3 * 1024 * 4096
ACTIVATIONS = 2048 * 1024 * 2


def layer_ns(experts=1):
    return 2048 * (2 * (ATTENTION + experts * FFN) + 2 * 2048 * 1024) / 2 / 1e3


def run(cli, fabric, workload, *options):
    return cli.json("traffic", fabric, "--workload", cli.write("job.json", workload), *options)


@pytest.mark.parametrize("stages, batches", [(1, 3), (4, 1), (4, 2), (4, 6), (8, 500)])
@pytest.mark.parametrize("mode, passes", [("training", 3), ("inference", 1)])
def test_the_pipeline_equals_its_closed_form(cli, stages, batches, mode, passes):
    result = run(cli, PERFECT.format(32),
                 {**MODEL, "pp": stages, "batch_size": 2 * batches, "mode": mode})
    expected = (batches + stages - 1) * passes * 8 / stages * layer_ns()
    assert result["completion_ns"] == approx(expected, rel=1e-4)
    assert result["exposed_communication_ns"] == approx(result["completion_ns"] - expected, abs=10)


def test_the_bytes_equal_arithmetic(cli):
    model = {**MODEL, "expert_count": 8, "active_expert_count": 2, "ep": 2, "gradient_bytes": 4}
    result = run(cli, PERFECT.format(16), model, "--flows-out", "flows.csv")
    assert result["completion_ns"] == approx((6 + 3) * 3 * 2 * layer_ns(2), rel=1e-4)
    sent = {}
    for row in cli.read_rows("flows.csv"):
        sent[row["phase"]] = sent.get(row["phase"], 0) + int(row["bytes"])
    # Among two ranks each sends a whole buffer to all-reduce it, and half of it in an all-to-all.
    exchanges = 16 * 6 * 2 * 2
    assert sent == {
        "forward": exchanges * ACTIVATIONS, "backward": exchanges * ACTIVATIONS,
        "forward experts": exchanges * ACTIVATIONS // 2,
        "backward experts": exchanges * ACTIVATIONS // 2,
        "activations": 12 * 6 * ACTIVATIONS // 2, "activation gradients": 12 * 6 * ACTIVATIONS // 2,
        "gradients": 16 * 2 * ATTENTION // 2 * 4, "expert gradients": 16 * 2 * 4 * FFN * 4}
    assert result["operations"][0] == {"name": "tp all-reduce", "count": 48,
                                       "bytes": 48 * ACTIVATIONS}


def test_only_the_last_gradients_are_exposed(cli):
    result = run(cli, "fat-tree:endpoints=2", {**MODEL, "tp": 1, "pp": 1})
    assert result["exposed_communication_ns"] == approx(2 * (ATTENTION + FFN) / NIC, rel=0.01)
    [gradients] = [phase for phase in result["phases"] if phase["name"] == "gradients"]
    assert gradients["time_ns"] == approx(8 * result["exposed_communication_ns"])


def test_memory_limits_a_decoding_step(cli):
    model = {**MODEL, "mode": "inference", "sequence_length": 1, "pp": 1, "batch_size": 2,
             "memory_gbytes_per_s": 10}
    result = run(cli, PERFECT.format(4), model)
    assert result["completion_ns"] == approx(8 * (ATTENTION + FFN) / 2 * 2 / 10, rel=1e-4)


@pytest.mark.parametrize("library", ["ideal", "nccl"])
@pytest.mark.parametrize("fabric", ["spine-leaf:leaves=8,spines=2,nics_per_leaf=8,routing=spray",
                                    "fat-tree:endpoints=64,radix=12", "torus:dims=8x8"])
def test_composing_agrees_with_simulating_every_flow(cli, fabric, library):
    model = {**MODEL, "layer_count": 16, "tp": 4, "dp": 4, "batch_size": 128, "expert_count": 16,
             "active_expert_count": 2, "ep": 8, "accelerator_tflops": 100}
    composed, whole = (run(cli, fabric, model, "--library", library, *exact)
                       for exact in ([], ["--tolerance", 0]))
    assert (composed["composed"], whole["composed"]) == (True, False)
    assert composed["completion_ns"] == approx(whole["completion_ns"], rel=0.05)
    assert composed["flow_count"] == whole["flow_count"]
    assert composed["bound_ns"] <= composed["completion_ns"]


@pytest.mark.parametrize("repeats, is_composed", [(1, False), (10000, True)])
def test_groups_do_not_wait_for_unrelated_groups(cli, repeats, is_composed):
    """One group is slow in the first phase, and another in the second."""
    def phase(name, src, dst, after):
        return {"name": name, "pattern": "pair", "src": src, "dst": dst, "group": "tp",
                "bytes": "100MB", "repeat_count": repeats, "after": after}

    cli.write("faults.json", [{"kind": "link_degrade", "link": link, "rate_fraction": 0.25}
                              for link in ("nic0--leaf0", "nic6--leaf0")])
    workload = {"groups": [{"name": "tp", "size": 4}, {"name": "dp"}], "phases": [
        phase("a", 0, 1, []), {"name": "think", "compute_ns": 5, "after": "a"},
        phase("b", 2, 3, ["think"])]}
    result = run(cli, "fat-tree:endpoints=64", workload, "--faults", "faults.json")
    assert result["composed"] == is_composed
    assert result["completion_ns"] == approx(repeats * (4 + 1) * 100e6 / NIC, rel=0.002)


def test_overlapping_exchanges_of_a_large_workload_share_their_links(cli):
    phases = [{"name": name, "pattern": "send-next", "group": "tp", "bytes": "100MB",
               "repeat_count": count} for name, count in (("a", 4000), ("b", 8000))]
    result = run(cli, "fat-tree:endpoints=32",
                 {"groups": [{"name": "tp", "size": 4}, {"name": "dp"}], "phases": phases})
    assert [phase["time_ns"] for phase in result["phases"]] == approx(
        [8000 * 100e6 / NIC, 12000 * 100e6 / NIC], rel=0.002)
    assert result["composed"] and "estimated" in result["warnings"][0]


@pytest.mark.parametrize("name, ranks", [("dense-400b", 128), ("moe-700b", 1024)])
def test_the_shipped_models_run(cli, root, name, ranks):
    result = cli.json("traffic", f"fat-tree:endpoints={ranks},nics_per_server=8,scale_up_gbps=3600",
                      "--workload", root / f"scenarios/workloads/{name}.json", "--library", "nccl",
                      "--seed-count", 1)
    assert result["rank_count"] == ranks
    assert 0 < result["exposed_communication_ns"] < result["completion_ns"]


def test_a_model_runs_in_a_scenario_and_in_a_comparison(cli):
    fabric = "fat-tree:k=4,routing=spray"
    alone = run(cli, fabric, MODEL)["completion_ns"]
    cli.write("scenario.json", {"fabric": fabric, "rounds": 2, "traffic": {"workload": "job.json"}})
    assert cli.json("run", "scenario.json")["jobs"][0]["iteration_ns"] == approx(alone)
    [row] = cli.json("compare", fabric, "--workload", "job.json", "--skip", "plan")["fabrics"]
    assert row["workload_ns"] == approx(alone)


def test_a_comparison_lines_up_phases_that_only_some_fabrics_have(cli):
    cli.write("job.json", {key: value for key, value in MODEL.items() if key != "dp"})
    text = cli.run("compare", "fat-tree:endpoints=8", "fat-tree:endpoints=16", "--workload",
                   "job.json", "--skip", "plan").stdout
    [gradients] = [line.split() for line in text.splitlines() if line.startswith("gradients")]
    assert (gradients[1], gradients[3]) == ("-", "us")
    assert "exposed communication" in text


@pytest.mark.parametrize("change, message", [
    ({"dp": 4}, "tp 2 x pp 4 x dp 4 is 32 ranks"), ({"pp": 9}, "pp: each stage needs a layer"),
    ({"ep": 2}, "0 experts do not divide"), ({"widht": 1}, "did you mean 'width'"),
    ({"expert_count": 8, "active_expert_count": 1, "ep": 8}, "dp: ep is 8"),
    ({"expert_count": 8}, "active_expert_count")])
def test_a_model_that_cannot_be_is_refused(cli, change, message):
    assert message in cli.error("traffic", "fat-tree:k=4", "--workload",
                                cli.write("job.json", {**MODEL, **change}))
