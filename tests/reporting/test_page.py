import os
import shutil

import pytest
from fake_runs import error, failure, success, summarise, write_run

from textattack_hydra.evaluation.metrics import load_examples
from textattack_hydra.reporting.page import write_page
from textattack_hydra.store.run import read_run

MARKUP = "<script>x</script> good"


def report(folder, records, **settings):
    write_run(folder, records, **settings)
    return write_page(read_run(folder), summarise(folder), load_examples(folder))


@pytest.fixture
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


def test_a_reader_can_browse_the_examples_and_users_text_stays_text(tmp_path, browser):
    records = [
        success(1, original=MARKUP, swaps={"good": "<b>nice"}, label="<i>a", id="<img src=x>"),
        success(2, original="=1+1 great", swaps={"great": "big"}),
        success(3, original="😀😀 fine 👍🏽 good!", changed=2, context="<!-- a premise"),
        error(4, error="<u>HTTP 500"),
        *(failure(row, "timed out") for row in range(5, 31)),
    ]
    browser.get(report(tmp_path, records, model="</title><script>x</script>").as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    def texts(selector):
        return [each.get_attribute("textContent") for each in find(selector)]

    assert texts("article .text")[:3] == [MARKUP + "<b>nice", "=1+1 greatbig", "<!-- a premise"]
    assert texts("article del") == ["good", "great", "fine", "good"]
    assert texts("#classes tbody th") == ["<i>a", "positive"]
    assert len(find("article")) == 20
    find("#more")[0].click()
    assert len(find("article")) == 30
    assert (len(find("script")), find("img, u, article b, article i")) == (2, [])

    find("[data-word=good]")[0].click()
    assert texts("#found") == ["2 of 30 rows"]
    find("#word")[0].click()
    find("#outcome [value=untested]")[0].click()
    assert texts("#found") == ["26 of 30 rows"]
    find("#outcome option")[0].click()
    find("#search")[0].send_keys("=1+1 GR")
    assert texts("article ins") == ["big"]

    browser.implicitly_wait(5)  # the front is drawn by an event that follows the click
    find("summary")[0].click()
    assert texts("details td") == ["0", "Not flipped", "0.050", "", "1", "Flipped", "1.000", "greatbig"]
    assert browser.get_log("browser") == []  # which is also where a blocked request would show


@pytest.mark.parametrize(
    ("records", "headline"), [([failure(1)], "No attack succeeded"), ([], "No row was attacked")]
)
def test_a_run_without_successes_says_so(tmp_path, records, headline):
    assert f"<h1>{headline}</h1>" in report(tmp_path, records).read_text("utf-8")


def test_a_run_without_labels_does_not_speak_of_accuracy(tmp_path):
    page = report(tmp_path, [success(1), failure(2)], labelled=False).read_text("utf-8")
    assert "Predictions unchanged under attack" in page
    assert "Accuracy" not in page


def test_the_page_gives_the_accuracy_if_untested_rows_had_broken(tmp_path):
    page = report(tmp_path, [success(1), failure(2), failure(3), failure(4, "timed out")]).read_text("utf-8")
    assert "<b>75.0%</b>" in page
    assert "50.0% if the untested rows count as broken" in page


def test_half_a_surrogate_pair_does_not_cost_the_report(tmp_path):
    records = [success(1, id="\ud83d", original="good \ud83d", swaps={"good": "\ud83d"})]
    assert "<td>\\ud83d</td>" in report(tmp_path, records).read_text("utf-8")


def test_the_order_of_records_changes_nothing(tmp_path):
    records = [success(1, swaps={"good": "nice"}), success(2, swaps={"good": "decent"}), failure(3)]
    assert report(tmp_path / "a", records).read_bytes() == report(tmp_path / "b", records[::-1]).read_bytes()
