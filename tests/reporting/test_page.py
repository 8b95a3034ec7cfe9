import csv

import pytest
from fake_runs import TEXT, broken_by, error, failure, misclassified, record, success

from textattack_hydra.evaluation.verdict import Demand

MARKUP = "<script>x</script> good"


def test_users_text_stays_text_on_the_page_and_in_an_export(reader, page_of, tmp_path):
    records = [
        success(1, original=MARKUP, swaps={"good": "<b>nice"}, label="<i>a&b", id="<img src=x>"),
        success(2, original='=1+1 "great",\nso', swaps={"great": "big"}, id=" @x"),
        success(3, original="😀😀 fine 👍🏽 good!", changed=2, context="<!-- a premise"),
        error(4, error="<u>HTTP 500"),
        *(failure(row, "timed out") for row in range(5, 18)),
    ]
    reader.open(page_of(tmp_path, records, model="</title><script>x</script>", evade="<u>{value}"))
    assert reader.texts(".edited .text")[0] == "<script>x</script> <b>nice"
    assert reader.texts("article del") == ["good", "great", "fine", "good"]
    assert reader.text(".first .text") == "<!-- a premise"
    reader.click("#more")
    assert reader.run("return document.querySelectorAll('script, img, u, article b, article i').length") == 2
    reader.click(".front summary")
    assert reader.texts(".front td") == [
        "0",
        "Not flipped",
        "0.050",
        "",
        "1",
        "Flipped",
        "1.000",
        "good → <b>nice",
    ]
    reader.click("#classes tr:last-child > th a")
    reader.wait_for(lambda: reader.texts("article .link") == ["id <img src=x>"])

    reader.click("#clear")
    reader.click("#outcome [value=broke]")
    with reader.download("#export").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["<img src=x>", "' @x", "3"]
    assert [row["edited"] for row in rows[1:]] == ['\'=1+1 "big",\nso', "😀😀 okay 👍🏽 decent!"]


def test_kinds_are_a_filter_and_disguised_characters_are_shown(reader, page_of, tmp_path):
    records = [
        broken_by(1, "typos", "film", "flim", kinds={"typos": True, "lookalikes": True}, label="a | b"),
        broken_by(2, "lookalikes", "cast", "c\u0430\u202est", label="b"),
        broken_by(3, "lookalikes", "", "\u200d"),
        broken_by(4, "padding", "", " See you soon." * 60),
    ]
    kinds = ["synonyms", "typos", "lookalikes", "padding"]
    reader.open(page_of(tmp_path, records, edits=kinds, multi_label=True))
    assert reader.texts(".edited .text")[3] == TEXT + " See you soon." * 60
    assert reader.texts("#kinds tr:last-child > :is(td, th:has(a))")[:2] == ["synonyms", "Not tested"]
    reader.click("#kinds a")
    reader.wait_for(lambda: reader.texts("article .link") == ["id 2", "id 3", "id 1"])
    drawn = """return [...document.querySelectorAll('.lookalike, .invisible')].map((each) =>
        getComputedStyle(each, each.className === 'invisible' ? '::before' : '::after').content)"""
    assert reader.run(drawn) == ['"U+0430"', '"U+202E"', '"U+200D"']
    assert "cyrillic small letter a" in reader.texts("article")[0]
    reader.click("#class [value=b]")
    assert reader.texts("article .link") == ["id 2", "id 1"]


def test_ten_thousand_rows_stay_quick(reader, page_of, tmp_path):
    records = [success(row, original=f"{TEXT} {row}") for row in range(1, 10_001)]
    reader.open(page_of(tmp_path, records), "#example=9000")
    assert (reader.texts("article .link")[0], len(reader.texts("article"))) == ("id 9000", 10)
    milliseconds = reader.run("""const start = performance.now();
        byId('search').value = 'music 77';
        byId('search').dispatchEvent(new Event('input'));
        document.querySelector('[data-choice=false]').click();
        return performance.now() - start""")
    assert milliseconds < 3000  # far more than it needs, for a busy machine
    assert "of 111 rows" in reader.text("#found")
    assert reader.texts("#tally a") == ["10,000 unsettled"]


@pytest.mark.parametrize(
    ("records", "headline"), [([failure(1)], "No attack succeeded"), ([], "No row was attacked")]
)
def test_a_run_without_successes_says_so(reader, page_of, tmp_path, records, headline):
    reader.open(page_of(tmp_path, records))
    assert reader.text("h1") == headline


def test_a_run_without_labels_does_not_speak_of_accuracy(page_of, tmp_path):
    page = page_of(tmp_path, [success(1), failure(2)], labelled=False).read_text("utf-8")
    assert "Predictions unchanged under attack" in page
    assert "Accuracy" not in page


def test_the_figures_agree_with_the_verdict_on_exempt_and_unsettled_rows(page_of, tmp_path):
    records = [success(1), failure(2), failure(3, "timed out"), misclassified(4)]
    records += [record(row, "skipped", "already at target", target="positive") for row in range(5, 20)]
    page = page_of(tmp_path, records, Demand(0.9), target="positive").read_text("utf-8")
    assert "Accuracy under attack is at most 50.0%" in page
    assert "<b>75.0%</b>" in page
    assert "<b>25.0% to 50.0%</b>" in page
    assert "leave out 15 rows whose class is the target" in page


def test_a_pass_is_shown_only_if_there_was_a_gate(page_of, tmp_path):
    assert "passed the gate" in page_of(tmp_path, [failure(1)], Demand(0)).read_text("utf-8")
    assert 'id="verdict"' not in page_of(tmp_path, [failure(1)], Demand()).read_text("utf-8")


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"validator": "off"}, "nothing checked that the edits keep the meaning"),
        ({"validator": "local"}, "A validator checked"),
        ({"threshold": 0.8}, "judged at a threshold of 0.8."),
        ({"threshold": {"spam": 0.9}}, "0.9 for “spam”"),
        ({"target": {"a": ["b", "c"]}}, "“a” to “b” or “c”"),
        ({"evade": "spam"}, "attacked only the class “spam”"),
        ({"edits": ["synonyms", "typos"]}, "did not try synonyms, forms, lookalikes and padding"),
    ],
)
def test_the_first_screen_says_what_was_tested(page_of, tmp_path, settings, sentence):
    page = page_of(tmp_path, [failure(1, kinds={"typos": False})], **settings).read_text("utf-8")
    assert sentence in page.partition("</header>")[0]


def test_a_disguised_substitute_is_spelt_out_in_the_table_of_words(page_of, tmp_path):
    records = [broken_by(row, "lookalikes", "cast", "c\u0430\u200bst") for row in (1, 2, 3)]
    assert "<td>c‹U+0430›‹U+200B›st</td>" in page_of(tmp_path, records).read_text("utf-8")


def test_half_a_surrogate_pair_does_not_cost_the_report(page_of, tmp_path):
    records = [success(1, id="\ud83d", original="good \ud83d", swaps={"good": "\ud83d"}, label="\ud83d")]
    assert ">\\ud83d</a>" in page_of(tmp_path, records).read_text("utf-8")


def test_the_order_of_records_changes_nothing(page_of, tmp_path):
    records = [success(1, swaps={"good": "nice"}), success(2, swaps={"good": "decent"}), failure(3)]
    assert page_of(tmp_path, records).read_bytes() == page_of(tmp_path, records[::-1]).read_bytes()
