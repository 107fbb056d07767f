"""Mistakes on the command line, and the dependency rule's own check."""

import subprocess

import pytest


@pytest.mark.parametrize("args, message", [
    (["plann"], "did you mean 'plan'"),
    (["topo", "show", "torus:dims=2", "--jsno"], "did you mean '--json'"),
    (["topo", "show", "tours"], "did you mean 'torus'"),
    (["topo", "show", "missing.json"], "missing.json: cannot read: No such file"),
    (["topo", "export", "torus:dims=2", "--format", "dto"], "did you mean 'dot'"),
    (["plan", "torus:dims=2", "--redundancy", "two"], "--redundancy: expected a whole number"),
    (["plan", "torus:dims=2", "-o", "."], "is a folder"),
    (["topo", "show", "torus:dims=2", "--hccl-topo", "t.json"], "goes with a rank table"),
    (["--json", "topo", "show", "torus:dims=2"], "put --json after 'fabricscope topo show'"),
    (["topo", "show", "torus:dims=2", "--seed", "1"], "no random choices"),
    ([], "Usage"),
])
def test_a_mistake_is_named(cli, args, message):
    assert message in cli.error(*args)


def test_an_output_never_replaces_an_input(cli):
    fabric = cli.write("f.json", cli.run("topo", "export", "torus:dims=3").stdout)
    before = fabric.read_text()
    assert "would overwrite the input FABRIC" in cli.error("plan", "f.json", "-o", "./f.json")
    assert fabric.read_text() == before


@pytest.mark.parametrize("folder, header, allowed", [
    ("analysis", "model/graph/topology.h", True),
    ("analysis", "sim/faults/fault.h", False),
    ("analysis", "model/routing/router.h", False),
    ("model", "topologies/load.h", False),
    ("hw", "../sim/engine/engine.h", False),
    ("scenarios", "sim/faults/fault.h", True),
])
def test_a_forbidden_include_is_rejected(root, tmp_path, folder, header, allowed):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "file.cpp").write_text(f'#include "{header}"\n')
    done = subprocess.run([root / "tools/check-includes", tmp_path], capture_output=True)
    assert (done.returncode == 0) == allowed
