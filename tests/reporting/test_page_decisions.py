"""The page applies a reader's decisions as the commands will."""

import html
import json
import re
import shlex
import shutil

import pytest
from fake_runs import TEXT, doubtful, edits_of, failure, success

from textattack_hydra.commands import report as command
from textattack_hydra.evaluation.verdict import Demand
from textattack_hydra.reporting.wording import headline, percent

RECORDS = [
    success(1, swaps={"fine": "okay"}),
    success(2, original="😀 Fine and good", swaps={"Fine": "Okay", "good": "nice"}),
    success(3, original="fine and great", swaps={"fine": "okay", "great": "big"}),
    success(4, swaps={"good": "nice"}),
    doubtful(5, {"great": "big"}, original="😀 a great one"),
    *(failure(row) for row in range(6, 9)),
]
FIGURES = "h1, #detail, #after b, #after small"


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    monkeypatch.setattr(command, "write_plots", lambda *_: None)


def mark(reader, row, choice):
    reader.click(f"article:has([href='#example={row}']) [data-choice={choice}]")


def figures_before_any_script(page):
    source = page.read_text("utf-8")
    after = source.partition('id="after"')[2]
    places = [("<h1>(.*?)<", source), ('id="detail".*?>(.*?)<', source), ("<b>(.*?)<", after)]
    return [html.unescape(re.search(*place)[1]) for place in [*places, ("<small>(.*?)<", after)]]


def test_the_saved_file_gives_the_headline_that_the_page_showed(reader, page_of, tmp_path):
    page = page_of(tmp_path / "my run", RECORDS, Demand(0.3))
    reader.open(page)
    assert reader.texts(FIGURES) == figures_before_any_script(page)
    assert reader.text("h1") == "Swapping words broke 50% of correct predictions"
    reader.press("jn")
    assert reader.texts("article .tag")[:5] == ["Rejected", "Broken", "Rejected", "Rejected", "Doubtful"]
    assert reader.text("h1") == "Swapping words broke 12% of correct predictions"
    mark(reader, 3, "real")
    mark(reader, 5, "real")
    shown = reader.texts(FIGURES)
    assert (shown[0], shown[2]) == ("Swapping words broke 38% of correct predictions", "37.5% to 62.5%")
    assert "follow once you save" in reader.text("#stale")

    # On a busy machine, a reload can overtake the browser's own write to its storage.
    reader.wait_for(lambda: reader.browser.refresh() or reader.texts(FIGURES) == shown)
    saved = reader.download("#save")
    assert shlex.split(reader.text("#command"))[1:] == ["report", str(page.parent), "--decisions", saved.name]
    assert list(headline(command.report(page.parent, decisions=saved))) == shown[:2]
    assert figures_before_any_script(page) == shown
    reader.browser.refresh()
    assert (reader.texts(FIGURES), reader.texts("#saving, #stale")) == (shown, [])


def test_a_decision_in_the_run_is_shown_and_can_be_undone(reader, page_of, tmp_path):
    rejection = {"original": TEXT, "edits": edits_of(TEXT, {"fine": "okay"}), "real": False}
    (tmp_path / "decisions.json").write_text(json.dumps({"decisions": [rejection]}))
    page = page_of(tmp_path, RECORDS)
    reader.open(page, "#outcome=rejected")
    assert "broke 12%" in reader.text("h1")
    assert "1 row had only doubtful flips" in reader.text(".caveats")
    assert reader.texts("[aria-pressed=true]") == ["Not real"]
    assert reader.texts(".ruling")[1:] == ["You rejected the same swap in another row."] * 2
    reader.click("#decided summary")
    reader.wait_for(lambda: reader.texts("#decided .swaps") == ["fine → okay"])
    reader.click("#decided button")
    assert "broke 50%" in reader.text("h1")

    saved = reader.download("#save")
    copy, source, destination, _, *write_again = shlex.split(reader.text("#command"))
    assert (copy, source, write_again) == ("cp", saved.name, ["hydratext", "report", str(tmp_path)])
    shutil.copy(saved, destination)
    assert headline(command.report(tmp_path)).title == reader.text("h1")


def test_doubtful_flips_stand_apart_and_keys_do_not_reach_them_from_the_search_box(reader, page_of, tmp_path):
    second = doubtful(0, {"good": "bad"})["doubtful"]
    reader.open(page_of(tmp_path, [doubtful(1, {"fine": "thin"}), success(2, doubtful=second)]))
    assert [heading.split()[0] for heading in reader.texts("#list h3")] == ["Breaks,", "Doubtful"]
    assert reader.texts("#tally a") == ["1 broken", "1 held", "Review 1 row with doubtful flips"]
    reader.find("#search").send_keys("n")
    assert reader.texts("#saving") == []

    reader.click(".others summary")
    reader.click(".others [data-choice=real]")
    mark(reader, 2, "false")
    assert "broke 50%" in reader.text("h1")  # the accepted flip takes the rejected one's place
    reader.find(".others [data-choice=real]").send_keys("u")
    assert reader.text("h1") == "No attack succeeded"

    shares = [part / whole for whole in (8, 16, 200, 400, 2000) for part in range(whole + 1)]
    rounded = reader.run("return arguments[0].map((each) => [percent(each, 0), percent(each)])", shares)
    assert rounded == [[percent(each, 0), percent(each)] for each in shares]
