"""The installed program, its packages, man page, completion and C++ API, outside the checkout."""

import gzip
import json
import subprocess

import pytest
from conftest import BIN
from release import RELEASES, api_symbols

DEMO = "share/doc/fabricscope/scenarios/examples/demo.json"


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


@pytest.mark.parametrize("release", [None, *RELEASES], ids=lambda release: str(release or "today"))
def test_the_example_builds_against_the_installed_api(prefix, cli, release):
    sources = release.folder / "source" if release else prefix / "share/doc/fabricscope/api"
    output("cmake", "-S", sources / "example", "-B", cli.folder, "-GNinja",
           f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", cli.folder)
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
