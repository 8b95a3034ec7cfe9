"""What readers do with a report, on each sort of run."""

import re

import pytest
from fake_runs import broken_by, doubtful, failure, misclassified, success

from textattack_hydra.evaluation.verdict import Demand

SENTENCE = "the plot is extremely confusing ."
LONG_TEXT = "word " * 700 + "good" + " word" * 300
LONG_NAME = "a_class_with_a_long_name_" * 5
RUNS = {
    "plain": {},
    "pair": {},
    "unlabelled": {"labelled": False},
    "label-only": {"mode": "decision"},
    "unfinished": {"rows": 110},
}


@pytest.fixture(scope="module", params=RUNS)
def page(request, tmp_path_factory, page_of):
    """100 rows in 77 classes, of which 20 broke."""
    records = [
        success(1, original=SENTENCE, swaps={"confusing": "complex"}, label="weak"),
        success(2, original=LONG_TEXT, swaps={"good": "fair"}, label="weak"),
        broken_by(3, "lookalikes", "music", "m\u200busic\u200b", label=LONG_NAME, id="9" * 200),
        *(success(row, original=f"so w{row}", swaps={f"w{row}": "x"}, label="weak") for row in range(4, 21)),
        doubtful(21, {"good": "bad"}, label="sound"),
        *(failure(row, label="sound") for row in range(22, 27)),
        *(failure(row, label=f"class {row}") for row in range(27, 100)),
        (failure if request.param == "unlabelled" else misclassified)(100, label="a lone row"),
    ]
    for each in records:
        each["context"] = "The first text." if request.param == "pair" else None
        if request.param == "label-only":
            each["front"] = [member | {"score": None} for member in each["front"]]
    folder = tmp_path_factory.mktemp("run")
    return page_of(folder, records, Demand(0.9), target="negative", **RUNS[request.param])


def test_each_text_can_be_read_and_copied_whole(reader, page):
    reader.return_to(page)
    select = """return [...document.querySelectorAll(arguments[0])].slice(0, 3).map((line) => {
        getSelection().removeAllRanges();
        line.querySelector('.copy').click();
        return getSelection().toString();
    })"""
    film = "a fine film with a good cast and great music"
    assert reader.run(select, ".line.original") == [SENTENCE, LONG_TEXT, film]
    assert reader.run(select, ".line.edited") == [
        "the plot is extremely complex .",
        LONG_TEXT.replace("good", "fair"),
        film.replace("music", "m\u200busic\u200b"),
    ]


def test_a_phrase_of_the_edited_text_is_found(reader, page):
    reader.return_to(page)
    reader.find("#search").send_keys("ly  COMP")
    assert reader.texts("article .link") == ["id 1"]


def test_the_address_holds_the_filters_and_the_example(reader, page):
    def state():
        return reader.text("#found"), reader.run("return document.activeElement.example?.row")

    reader.return_to(page)
    reader.click("#class [value=sound]")
    reader.run("document.activeElement.blur()")
    reader.press("jj")
    expected = "Showing 6 of 6 rows of the class “sound”.", 22
    assert reader.browser.current_url.endswith("#class=sound&example=22")
    reader.browser.refresh()
    assert state() == expected
    reader.browser.get(page.as_uri() + "?elsewhere")
    reader.browser.back()
    assert (state()[0], reader.find("#class").get_property("value")) == (expected[0], "sound")
    reader.browser.back()
    reader.wait_for(lambda: reader.text("#found") == "Showing 10 of 100 rows.")


def test_a_print_has_every_class_and_says_which_rows_it_leaves_out(reader, page):
    reader.return_to(page)
    reader.emulate(media="print")
    reader.run("dispatchEvent(new Event('beforeprint'))")
    assert len(reader.texts("article")) == 10
    assert reader.text("#left-out") == "This print leaves out 90 more rows of the list."
    assert len(reader.texts("#classes tbody tr")) == 77
    assert reader.run("const box = byId('classes'); return box.scrollHeight <= box.clientHeight")


def test_the_gate_comes_first_and_the_headline_has_its_interval_cap_and_target(reader, page):
    reader.return_to(page)
    assert reader.run("return document.body.innerText").startswith("The model failed the gate.")
    assert reader.text("h1").endswith("into “negative”")
    assert re.search(
        r"at most 25% of a text's words. The 95% interval is 1[34]% to 29%", reader.text("#detail")
    )
    assert reader.run("return byId('advice').getBoundingClientRect().bottom") < 800


def test_a_narrow_window_fits_long_names(reader, page):
    reader.return_to(page, width=390)
    reader.run("document.querySelectorAll('summary').forEach((each) => each.click())")
    beyond = """return [...document.querySelectorAll('td, th, b, a, p, select, button')]
        .filter((each) => each.getBoundingClientRect().right > 390).map((each) => each.outerHTML)"""
    assert reader.run(beyond) == []
    assert reader.run("return document.documentElement.scrollWidth") <= 390


def test_an_edit_deep_in_a_text_is_in_view(reader, page):
    reader.return_to(page)
    reader.press("jj")
    assert (
        reader.run("""const edit = document.activeElement.querySelector('ins');
        const { left, top } = edit.getBoundingClientRect();
        return document.elementFromPoint(left + 4, top + 4) === edit && edit.textContent""")
        == "fair"
    )
    assert reader.run("return document.activeElement.offsetHeight") < 500


def test_of_many_classes_the_few_that_matter_follow_the_examples_as_filters(reader, page):
    reader.return_to(page)
    assert reader.run("return byId('examples').offsetTop < byId('classes').offsetTop")
    assert reader.texts("#classes tbody tr > *")[:3] == ["weak", "19", "19"]
    assert reader.texts("#classes tbody th") == ["weak"]
    reader.click("#classes a")
    reader.wait_for(lambda: reader.text("#found") == "Showing 10 of 19 rows of the class “weak”.")


def test_more_cards_are_reached_by_key_the_theme_is_dark_and_lone_words_are_no_finding(reader, page):
    reader.return_to(page, theme="dark")
    reader.find("#more").send_keys("\n")
    assert (
        reader.run("return [...document.querySelectorAll('article')].indexOf(document.activeElement)") == 10
    )
    assert reader.run("return getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"
    assert reader.texts("#words") == []
    assert "Rely less" not in reader.text("#advice")
