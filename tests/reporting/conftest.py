"""One browser for every test of the page, and pages made from made-up records."""

import os
import shutil
import time

import msgspec
import pytest
from fake_runs import write_run

from textattack_hydra.evaluation.metrics import examples_of, summarise
from textattack_hydra.evaluation.verdict import judge
from textattack_hydra.reporting.page import write_page
from textattack_hydra.store.run import read_run


@pytest.fixture(scope="session")
def page_of():
    def write(folder, records, demand=None, **settings):
        run = read_run(write_run(folder, records, **settings))
        examples = examples_of(run)
        summary = summarise(run, examples)
        if demand:
            summary["verdict"] = judge(run, demand)._asdict() | msgspec.structs.asdict(demand)
        return write_page(run, summary, examples)

    return write


class Reader:
    """What a person does with the page."""

    def __init__(self, browser, downloads):
        self.browser, self.downloads, self.run = browser, downloads, browser.execute_script

    def open(self, page, address=""):
        self._set_screen()
        self.browser.get(page.as_uri() + address)

    def return_to(self, page, **screen):
        """Like `open`, but a page that is open already is only tidied, since loading is most of the time."""
        self._set_screen(**screen)
        if self.browser.current_url.partition("#")[0] != page.as_uri():
            self.browser.get(page.as_uri())
        self.run("""document.querySelectorAll('details').forEach((each) => (each.open = false));
            byId('clear').click();
            document.activeElement.blur();
            scrollTo(0, 0)""")

    def _set_screen(self, width=1280, theme="light"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.emulate(features=[{"name": "prefers-color-scheme", "value": theme}])

    def emulate(self, **media):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        target = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", target)
        target.click()

    def press(self, keys):
        self.browser.switch_to.active_element.send_keys(keys)

    def texts(self, selector):
        """Of the elements that are shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
        return self.run(f"return {shown}.map((each) => each.textContent.trim())", selector)

    def text(self, selector):
        [only] = self.texts(selector)
        return only

    def wait_for(self, condition):
        deadline = time.monotonic() + 10
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return result

    def download(self, selector):
        for path in self.downloads.iterdir():
            path.unlink()
        self.click(selector)
        finished = self.wait_for(
            lambda: [p for p in self.downloads.glob("*") if p.suffix in (".csv", ".json")]
        )
        self.wait_for(lambda: finished[0].stat().st_size)
        return finished[0]


@pytest.fixture(scope="session")
def browser():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.add_argument("--headless")
    for feature in "gpu", "quic", "background-networking", "component-update", "sync":
        options.add_argument(f"--disable-{feature}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


@pytest.fixture
def reader(browser, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)}
    )
    yield Reader(browser, downloads)
    assert browser.get_log("browser") == []  # where a script's error or a blocked request would show
