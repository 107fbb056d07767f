"""Reports on a phone, by keyboard, by address and as saved files."""

import shlex
from xml.etree import ElementTree

import pytest
from report_fixtures import LOSS, SMALL, run
from selenium.webdriver.common.keys import Keys

FOLDED = "fat-tree:k=12"
FAR_LOSS = {**LOSS, "link": "nic300--leaf50", "from_round": 0}
SPECS = ["torus:dims=4x4", "spine-leaf:leaves=4,spines=2,nics_per_leaf=4,routing=spray",
         "hammingmesh:board=2x2,grid=2x2"]


def saved_words(page, title):
    return " ".join(ElementTree.fromstring(page.save(title, "SVG")).itertext())


def test_on_a_phone_text_can_be_read_and_a_tap_shows_its_answer(cli, page):
    page.open(run(cli, "spine-leaf:leaves=8,spines=4,nics_per_leaf=8"), on_phone=True)
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 390
    assert min(page.browser.execute_script(
        """return [...document.querySelectorAll("svg text")].map((text) => {
             const {a, b} = text.getScreenCTM();
             return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
           })""")) >= 9
    page.all("article button")[0].click()
    assert page.is_in_view(page.all(".badges circle")[0].find_element("xpath", "ancestor::div[1]"))
    page.browser.execute_script("arguments[0].scrollIntoView({block: 'end', inline: 'center'})",
                                page.shape("leaf5"))
    page.tap(page.shape("leaf5"))
    page.wait(lambda: page.text(".inspector h2") == "leaf5")
    assert page.is_in_view(page.all(".inspector h2")[0])


def test_the_keyboard_pans_a_zoomed_map_and_keeps_its_place(cli, page):
    page.open(run(cli, FOLDED, [FAR_LOSS], rounds=3))
    for text in ("Probe load", "+", "Health"):
        page.browser.find_element("xpath", f"//button[. = '{text}']").send_keys(Keys.ENTER)
        assert page.focus().text == text
    viewport, = page.all(".viewport")
    left = viewport.get_property("scrollLeft")
    viewport.send_keys(Keys.ARROW_RIGHT)
    page.wait(lambda: viewport.get_property("scrollLeft") > left)
    page.type(Keys.TAB, Keys.ENTER)
    assert page.text(".map nav").startswith("Whole fabric › pod") and page.focus() == viewport
    page.all(".map nav button")[0].send_keys(Keys.ENTER)
    assert page.focus().tag_name == "nav"
    page.find("leaf50")
    assert page.focus().tag_name == "input"
    probes = page.all(".inspector .table")[-1]
    probes.find_element("css selector", "td button").send_keys(Keys.ENTER)
    assert "--" in page.text(".inspector h2") and page.focus() == page.all(".inspector")[0]


def test_what_is_open_has_an_address_and_back_returns_to_what_was(cli, page):
    folder = run(cli, FOLDED, [FAR_LOSS], rounds=3)

    def shown():
        return (page.text(".map nav"), page.text(".inspector h2"),
                page.text("[aria-pressed=true]"), page.places())
    page.open(folder)
    steps = [shown()]
    for step in (lambda: page.find("nic7--leaf1"), lambda: page.press("Probe load"),
                 lambda: page.all(".inspector td button")[0].click()):
        step()
        steps.append(shown())
    assert len({str(step) for step in steps}) == 4
    address = page.browser.current_url
    for earlier in reversed(steps[:-1]):
        page.browser.back()
        page.wait(lambda wanted=earlier: shown() == wanted)
    page.open(folder, address[address.index("#"):])
    assert shown() == steps[-1]
    page.open(folder, "#link=gone&part=nowhere&probe=x&plane=9&server=none")
    assert shown() == steps[0]


def test_search_ignores_case_and_finds_servers(cli, page):
    page.open(run(cli, SMALL + ",nics_per_server=2"))
    page.find(" SPINE1--Leaf3 ")
    assert page.text(".inspector h2") == "leaf3--spine1"
    page.find("Server3")
    assert page.text(".inspector h2") == "Server server3"
    assert [row["link"] for row in page.rows("Links")] == ["nic6--leaf1", "nic7--leaf1"]


def test_a_comparison_fits_and_its_files_say_what_they_are_of(cli, page):
    fabrics = cli.json("compare", *SPECS, "-o", "out", "-j", 1, "--seed-count", 1)["fabrics"]
    result = cli.read_json("out/compare.json")
    result["fabrics"][2]["bisection_exact"] = False
    cli.write("out/compare.json", result)
    cli.run("report", "out")
    page.open(cli.folder / "out")
    assert all(box.get_property("scrollWidth") <= box.get_property("clientWidth")
               for box in page.all(".scroll"))
    assert "Bisection, whole fabric" in page.texts("th") and "≤" in page.text("td")
    rows = page.rows("Bandwidth")
    assert [float(row["all_to_all_share"]) for row in rows] == pytest.approx(
        [each["all_to_all_gbps"] / each["injection_gbps"] for each in fabrics])
    assert [row["bisection_is_upper_bound"] for row in rows] == ["false", "false", "true"]
    page.all("#fabric option")[1].click()
    assert {(row["fabric"], row["basis"][:9]) for row in page.rows()} == {(SPECS[1], "Simulated")}
    assert f"fabric: {SPECS[1]}" in saved_words(page, None)
    assert "Whiskers span the ECMP hash seeds" in saved_words(page, "Cost against all-to-all")
    page.browser.back()
    page.wait(lambda: "node0" in page.places())


def test_a_campaigns_files_keep_their_setting(cli, page):
    cli.write("scenario.json", {"fabric": SMALL, "rounds": 6, "faults": [LOSS]})
    cli.run("campaign", "scenario.json", "--trials", 2, "-o", "out", "-j", 1,
            "--sweep", "packets_per_probe=10,100")
    page.open(cli.folder / "out", "#setting=packets_per_probe%3D100")
    assert {row["setting"] for row in page.rows("Detection over")} == {"packets_per_probe=100"}
    assert "setting: packets_per_probe=100" in saved_words(page, "Detection over")


def test_a_ping_list_is_counted_explained_and_mended(cli, page):
    cli.write("my pings.csv", "src,dst\nnic0,nic4\nnic1,nic5\nnic2,nic3\nnic0,nic9\n")
    cli.run("coverage", SMALL, "--plan", "my pings.csv", "-o", "out")
    page.open(cli.folder / "out")
    counts = {row["link"]: (int(row["probe_count"]), row["coverage"]) for row in page.rows()}
    assert all((count == 0) == (state == "uncovered") for count, state in counts.values())
    assert (counts["nic0--leaf0"][0], counts["leaf0--spine1"]) == (2, (3, "unverified"))
    page.find("nic0--leaf0")
    assert [row["dst"] for row in page.rows("Probes that may")] == ["nic4", "nic9"]
    assert {"Covered", "Unverified", "Identifiable", "Localizable", "Rank"} <= set(page.texts("dt"))
    for command in page.texts("code"):
        cli.run(*shlex.split(command)[1:])
    for name in ("plan.json", "repaired.json"):
        cli.run("coverage", SMALL, "--plan", name, "--min-identifiable", 1, "-o", "out")
    page.open(cli.folder / "out")
    assert "Keep this plan" in page.text("main")
