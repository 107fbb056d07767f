"""Drives a report in a headless browser, as a reader does."""

import csv
import io
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import JavascriptException
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update"]
UNPACKED_DRIVER = Path(__file__).resolve().parents[2] / "build/unpacked/geckodriver/bin"


def start_chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=ChromiumService(shutil.which("chromedriver")),
                               options=options)
    browser.execute_cdp_cmd("Browser.setDownloadBehavior",
                            {"behavior": "allow", "downloadPath": str(downloads)})
    return browser


def start_firefox(downloads):
    driver = shutil.which("geckodriver", path=f"{os.environ['PATH']}:{UNPACKED_DRIVER}")
    if not driver:
        pytest.skip("needs geckodriver, which quickstart.sh installs where there is micromamba")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    for name, value in {"browser.download.folderList": 2, "browser.download.dir": str(downloads),
                        "browser.download.alwaysOpenPanel": False,
                        "browser.download.viewableInternally.enabledTypes": "",
                        "general.smoothScroll": False, "network.dns.disabled": True}.items():
        options.set_preference(name, value)
    return webdriver.Firefox(service=FirefoxService(driver, log_path=os.devnull), options=options)


BROWSERS = {"chromium": start_chromium, "firefox": start_firefox}


class ReportPage:
    def __init__(self, browser, downloads):
        self.browser = browser
        self.downloads = downloads
        browser.set_window_size(1280, 1000)

    def wait(self, condition):
        """A script that meets a reload fails, and is run again."""
        waiter = WebDriverWait(self.browser, 60, poll_frequency=0.05,
                               ignored_exceptions=[JavascriptException])
        return waiter.until(lambda _: condition())

    def open(self, folder, address="", on_phone=False):
        """No browser's window is as narrow as a phone, so that is a frame of 390 by 760 px."""
        self.browser.get("about:blank")
        if on_phone:
            (folder / "phone.html").write_text('<body style="margin: 0"><iframe src="report.html" '
                                               'style="width: 390px; height: 760px; border: 0">')
            self.browser.get((folder / "phone.html").as_uri())
            self.browser.switch_to.frame(0)
        else:
            self.browser.get((folder / "report.html").as_uri() + address)
        self.wait(lambda: self.all("main:not([aria-busy])"))
        self.browser.execute_script("""addEventListener("error", ({message}) =>
            document.body.dataset.errors = message)""")
        assert self.texts("[role=alert]") == self.console() == []

    def console(self):
        """The page's errors. Chromium also tells its warnings and refused requests."""
        if self.browser.name == "firefox":
            return [body.get_attribute("data-errors") for body in self.all("[data-errors]")]
        return [entry["message"][-300:] for entry in self.browser.get_log("browser")]

    def is_in_view(self, element):
        return self.browser.execute_script(
            """const {x, y, width, height} = arguments[0].getBoundingClientRect();
               const top = document.elementFromPoint(x + width / 2, y + height / 2);
               return arguments[0].contains(top)""", element)

    def focus(self):
        return self.browser.switch_to.active_element

    def type(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Firefox gives no result for a script during which a live page loads itself again."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector) or []

    def text(self, selector):
        return " ".join(self.texts(selector))

    def facts(self):
        return dict(zip(self.texts(".inspector dt"), self.texts(".inspector dd")))

    def press(self, text):
        self.browser.find_element(By.XPATH, f"//button[starts-with(., '{text}')]").click()

    def shape(self, tip):
        """The line or box of the map whose tooltip is `tip`, or goes on from it."""
        return self.browser.execute_script(
            """return [...document.querySelectorAll(".map title")].find(({textContent: text}) =>
                 text.split(/[:.] /)[0] === arguments[0]).parentNode""", tip)

    def click(self, tip):
        """With the pointer, so that a shape which something covers fails the test."""
        shape = self.shape(tip)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", shape)
        webdriver.ActionChains(self.browser, duration=0).click(shape).perform()

    def tap(self, element):
        """Without scrolling to it."""
        actions = ActionBuilder(self.browser, mouse=PointerInput("touch", "finger"), duration=0)
        actions.pointer_action.move_to(element).pointer_down().pointer_up()
        actions.perform()

    def find(self, name):
        self.all("input[type=search]")[0].send_keys(name, Keys.ENTER)

    def places(self):
        """The centre of each box of the map, by name."""
        return self.browser.execute_script(
            """return Object.fromEntries([...arguments[0]].map((unit) => {
                 const {x, y, width, height} = unit.getBBox();
                 const centre = [x + width / 2, y + height / 2].map(Math.round);
                 return [unit.textContent.split(/[:.] /)[0], centre];
               }))""", self.all("[data-unit]"))

    def legend(self):
        """The number of drawn links in each style."""
        entries = (text.rstrip(")").rsplit(" (", 1) for text in self.texts(".map .legend text"))
        return {label: int(count.replace(",", "")) for label, count in entries}

    def save(self, title, kind):
        """Presses SVG or CSV beside a title, or on the map for none, and returns the file."""
        bar = f"*[h3[starts-with(., '{title}')]]" if title else "figure[contains(@class, 'map')]"
        self.browser.find_element(By.XPATH, f"//{bar}//button[. = '{kind}']").click()
        saved, = self.wait(lambda: not list(self.downloads.glob("*.part")) and [
            path for path in self.downloads.glob(f"*.{kind.lower()}") if path.stat().st_size])
        text = saved.read_text(encoding="utf-8")
        saved.unlink()
        return text

    def rows(self, title=None):
        return list(csv.DictReader(io.StringIO(self.save(title, "CSV"))))
