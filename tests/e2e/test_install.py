"""The installed program, its packages, man page, completion and C++ API, outside the checkout."""

import gzip
import json
import subprocess

import pytest
from conftest import BIN
from release import RELEASES, api_symbols

DEMO = "share/doc/fabricscope/scenarios/examples/demo.json"
SMALL = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"


def output(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, timeout=240, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BIN.parent, "--prefix", folder)
    return folder


def test_the_packaged_program_does_the_main_job_and_the_agent_needs_no_simgrid(tmp_path):
    output("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", tmp_path)
    program, = tmp_path.glob("fabricscope_*.deb")
    agent, = tmp_path.glob("fabricscope-agent_*.deb")
    assert "simgrid" in output("dpkg-deb", "-f", program, "Depends")
    assert "ibverbs" in output("dpkg-deb", "-f", agent, "Recommends")
    assert output("dpkg-deb", "-f", agent, "Depends").strip() == "libc6 (>= 2.34)"
    assert "fabricscope-agent.notices" in output("dpkg-deb", "-c", agent)
    assert "fabricscope-agent.service" in output("dpkg-deb", "-c", agent)

    output("dpkg-deb", "-x", program, tmp_path / "root")
    usr = tmp_path / "root" / "usr"
    result = json.loads(
        output(usr / "bin/fabricscope", "run", usr / DEMO, "-o", "out", "--json", cwd=tmp_path))
    assert (result["score"]["precision"], result["score"]["recall"]) == (1, 1)
    assert (tmp_path / "out" / "report.html").exists()


def build_examples(prefix, sources, folder, *targets):
    output("cmake", "-S", sources / "example", "-B", folder, "-GNinja",
           f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", folder, *(f"--target={target}" for target in targets))


@pytest.mark.parametrize("release", [None, *RELEASES], ids=lambda release: str(release or "today"))
def test_the_example_builds_against_the_installed_api(prefix, cli, release):
    sources = release.folder / "source" if release else prefix / "share/doc/fabricscope/api"
    build_examples(prefix, sources, cli.folder, "ping_list")
    example = cli.folder / "ping_list"
    # 16 NIC links and 8 uplinks need a probe each.
    lines = output(example, "spine-leaf:leaves=4,spines=2,nics_per_leaf=4").splitlines()
    assert (len(lines), lines[-1]) == (24 + 1, "24 of 24 links identifiable")

    cli.run("run", prefix / DEMO, "-o", "out")
    found = output(example, "out/plan.json", "out/measurements.csv", cwd=cli.folder)
    for fault in json.loads((prefix / DEMO).read_text())["faults"]:
        assert fault["link"] in found

    refused = subprocess.run([example, "torus:dims=0"], text=True, capture_output=True)
    assert refused.returncode == 2 and "dims" in refused.stderr


@pytest.fixture
def example(prefix, cli):
    """Builds one of the installed examples, and runs it."""
    def run(name, *arguments):
        build_examples(prefix, prefix / "share/doc/fabricscope/api", cli.folder, name)
        return output(cli.folder / name, *arguments, cwd=cli.folder).splitlines()
    return run


def test_the_library_times_traffic_as_the_program_does(cli, example):
    for failed in ([], ["spine0"]):
        result = cli.json("traffic", SMALL, "--pattern", "all-reduce", "--bytes", "64MB",
                          *(f"--fail={name}" for name in failed))
        words = example("time_traffic", SMALL, *failed)[0].split()
        assert (float(words[0]), words[-1]) == (
            pytest.approx(result["completion_ns"] / 1e3, rel=1e-5), result["bottleneck"])


def test_the_library_runs_a_scenario_and_gives_each_links_result(prefix, cli, example):
    lines = example("run_scenario", prefix / DEMO, "faults[0].link=leaf5--spine0")
    assert lines[0].startswith("Packet loss on leaf5--spine0")
    assert lines[-1] == "precision 1, recall 1"
    cli.run("run", prefix / DEMO, "-o", "out")
    rates = {line.split()[0]: float(line.split("loss_rate=")[1])
             for line in example("link_results", "out/plan.json", "out/measurements.csv")}
    fault = json.loads((prefix / DEMO).read_text())["faults"][0]
    assert rates.pop(fault["link"]) == pytest.approx(fault["loss_rate"], rel=0.3)
    assert len(rates) == 159 and max(rates.values()) < 0.002


def test_the_library_discovers_and_monitors_through_a_users_backend(example):
    *cables, spec = example("discover", SMALL)
    assert len(cables) == 16 + 8 and spec.startswith("spine-leaf:")
    spec, finding, *_, probes = example("own_backend")
    assert {"leaves=4", "spines=2", "nics_per_leaf=3"} <= set(spec.split(":")[1].split(","))
    # The toy's switches are known by their lowest addresses.
    assert finding.startswith("Packet loss on switch-10.1.1.4--switch-10.2.0.1: ")
    assert float(finding.split()[4].rstrip("%")) == pytest.approx(10, rel=0.05)
    assert probes == f"{12 + 8} probes a round"


def test_the_library_answers_hccls_queries(prefix, cli, example):
    files = prefix / "share/doc/fabricscope/topologies/examples/hccl"
    table, server = files / "ranktable.json", files / "server.json"
    lines = example("hccl_layers", table, server, "rank0", "rank1")
    assert [line for line in lines if line.startswith("layer")] == [
        "layer 0: server0 of 3 ranks", "layer 1: hall of 6 ranks"]
    paths = cli.json("topo", "layer-paths", table, "--hccl-topo", server, "rank0", "rank1")["paths"]
    assert [line.split() for line in lines if line.startswith(" ")] == [
        [path["source"]["address"], "to", path["target"]["address"], path["fabric"] or "direct"]
        for path in paths]


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_the_library_keeps_its_soname_and_symbols(prefix, release):
    library, = prefix.rglob("libfabricscope.so")
    assert set(release.recorded("api")["symbols"]) <= set(api_symbols(library))


@pytest.mark.parametrize("release", RELEASES, ids=str)
@pytest.mark.parametrize("header", ["released", "installed"])
def test_a_program_that_uses_the_whole_api_runs_with_either_header(prefix, cli, release, header):
    """With the released header it stands for a program that was built then, and not rebuilt."""
    library, = prefix.rglob("libfabricscope.so")
    include = (release.folder / "source" if header == "released" else prefix) / "include"
    release.unpack(cli.folder)
    output("c++", "-std=c++17", "-I", include, "inputs/whole_api.cpp", library,
           f"-Wl,-rpath,{library.parent}", "-o", "whole_api", cwd=cli.folder)
    assert output("./whole_api", cwd=cli.folder) == "all as promised\n"


@pytest.mark.parametrize("program, option", [("fabricscope", "--hccl-topo FILE"),
                                             ("fabricscope-agent", "--listen")])
def test_the_man_page_renders_without_warnings(prefix, program, option):
    page = gzip.decompress((prefix / f"share/man/man1/{program}.1.gz").read_bytes()).decode()
    done = subprocess.run(["groff", "-man", "-wmac", "-Tascii", "-P-cbou"], input=page,
                          text=True, capture_output=True, check=True)
    assert done.stderr == ""
    assert option in done.stdout


@pytest.mark.parametrize("typed, offered", [
    ("to", ["topo"]),
    ("topo ex", ["export"]),
    ("plan f.json --red", ["--redundancy"]),
    ("topo export f.json --format d", ["dot"]),
    ("plan f.json -o p", []),
])
def test_bash_completes_commands_options_and_choices(prefix, typed, offered):
    script = ('source "$0"; COMP_WORDS=(fabricscope "$@"); COMP_CWORD=$#; '
              '_complete_fabricscope; echo "${COMPREPLY[@]}"')
    completion = prefix / "share/bash-completion/completions/fabricscope"
    assert output("bash", "-c", script, completion, *typed.split()).split() == offered
