"""The manual's commands run, its links lead somewhere, and its reference is current."""

import os
import re
import subprocess

import pytest
from conftest import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE_NOTES = [note for folder in ("analysis", "hw", "sim", "topologies")
              for note in (ROOT / folder).rglob("README.md")]


def commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))


def page_name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=page_name)
def test_commands_run_and_print_what_is_shown(page, tmp_path):
    for folder in ("topologies", "scenarios"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    done = subprocess.run(["bash", "-euxc", commands(page)], cwd=tmp_path, text=True, timeout=240,
                          capture_output=True, env={**os.environ, "PATH": f"{BIN}:/usr/bin:/bin"})
    assert done.returncode == 0, done.stderr[-2000:]
    shown = "".join(re.findall(r"^```\n\n```text\n(.*?)^```", page.read_text(), re.M | re.S))
    assert [line for line in shown.splitlines() if line not in done.stdout] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_resolve_and_every_page_is_linked():
    link = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)")
    links = {((page.parent / (target or page.name)).resolve(), anchor)
             for page in PAGES + CODE_NOTES for target, anchor in link.findall(page.read_text())}
    assert [(target, anchor) for target, anchor in links
            if not target.exists() or (anchor and anchor not in anchors(target))] == []
    assert set(PAGES[1:]) <= {target for target, _ in links}


def test_the_command_reference_is_current(cli, root):
    assert (root / "docs/commands.md").read_text() == cli.run("--generate", "markdown").stdout, \
        "run: build/bin/fabricscope --generate markdown > docs/commands.md"


def test_the_readme_shows_real_output(cli, root):
    shown = re.search(r"^```text\n(.*?)^```", (root / "README.md").read_text(), re.M | re.S)[1]
    assert shown in cli.run("run", root / "scenarios/examples/demo.json").stdout
