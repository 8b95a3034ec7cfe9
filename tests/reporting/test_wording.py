import pytest
from fake_runs import broken_by, doubtful, error, failure, misclassified, success, summarise, write_run

from textattack_hydra.reporting.wording import caveats, headline, percent

HALF = [success(1), failure(2)]
TYPO = broken_by(1, "typos", "film", "flim")


@pytest.mark.parametrize(
    ("records", "settings", "title"),
    [
        (HALF, {}, "Swapping words broke 50% of correct predictions"),
        (HALF, {"labelled": False}, "Swapping words broke 50% of predictions"),
        (HALF, {"evade": "spam"}, "50% of the spam that you catch can be made to pass"),
        (HALF, {"evade": "{toxic}"}, "50% of the “{toxic}” text that you catch can be made to pass"),
        (HALF, {"target": "ham"}, "Swapping words turned 50% of correct predictions into “ham”"),
        ([TYPO], {"edits": ["synonyms", "typos"]}, "Typos broke 100% of correct predictions"),
        (
            [TYPO, failure(2, kinds={"synonyms": False})],
            {"edits": ["synonyms", "typos"]},
            "Small edits broke 50% of correct predictions",
        ),
        ([doubtful(1, {"good": "bad"})], {}, "No attack succeeded"),
        ([misclassified(1), error(2)], {}, "No row was attacked"),
        ([failure(1, "no substitutes")], {}, "Too many rows went untested to judge the model"),
    ],
)
def test_the_headline_claims_only_what_the_run_showed(tmp_path, records, settings, title):
    assert headline(summarise(write_run(tmp_path, records, **settings))).title == title


def test_a_row_that_outlasts_an_attackers_budget_has_held(tmp_path):
    summary = summarise(write_run(tmp_path, [failure(1, "budget spent")]))
    assert "untested" in headline(summary).title
    summary["verdict"] = {"attackers_budget": True, "held": 1}
    assert (headline(summary).title, caveats(summary, "hydratext")) == ("No attack succeeded", [])


def test_rounding_never_turns_some_into_none_or_most_into_all():
    shares = [0, 0.001, 0.005, 0.5, 0.996, 1]
    assert [percent(each, 0) for each in shares] == ["0%", "under 1%", "under 1%", "50%", "over 99%", "100%"]
