"""What the tests of reports share. Each test that takes `page` runs in every browser."""

import pytest
from report_page import BROWSERS, ReportPage

SMALL = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
LOSS = {"kind": "link_loss", "link": "leaf0--spine1", "loss_rate": 0.1, "from_round": 4}


@pytest.fixture(scope="session")
def readers(tmp_path_factory):
    """Starts each browser when it is first needed."""
    started = {}

    def reader(name):
        if name not in started:
            downloads = tmp_path_factory.mktemp("downloads")
            started[name] = ReportPage(BROWSERS[name](downloads), downloads)
        return started[name]
    yield reader
    for each in started.values():
        each.browser.quit()


@pytest.fixture(params=BROWSERS)
def page(request, readers):
    reader = readers(request.param)
    yield reader
    assert reader.console() == []


def run(cli, fabric=SMALL, faults=(LOSS,), rounds=10, **keys):
    cli.write("scenario.json", {"fabric": str(fabric), "rounds": rounds, "faults": faults, **keys})
    cli.run("run", "scenario.json", "-o", "out")
    return cli.folder / "out"
