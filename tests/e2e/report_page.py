"""Drives a report in headless Chromium, as a reader does."""

import csv
import io
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--window-size=1440,1200"]


def start_browser(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    browser.execute_cdp_cmd("Browser.setDownloadBehavior",
                            {"behavior": "allow", "downloadPath": str(downloads)})
    return browser


class ReportPage:
    def __init__(self, browser, downloads):
        self.browser = browser
        self.downloads = downloads

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, poll_frequency=0.05).until(lambda _: condition())

    def open(self, folder):
        self.browser.get((folder / "report.html").as_uri())
        self.wait(lambda: not self.all("main[aria-busy]"))
        assert self.console() == []

    def console(self):
        """What the page has logged since the last call: errors, warnings and refused requests."""
        return [entry["message"][-300:] for entry in self.browser.get_log("browser")]

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector)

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
        saved, = self.wait(lambda: [path for path in self.downloads.glob(f"*.{kind.lower()}")
                                    if path.stat().st_size])
        text = saved.read_text(encoding="utf-8")
        saved.unlink()
        return text

    def rows(self, title=None):
        return list(csv.DictReader(io.StringIO(self.save(title, "CSV"))))
