"""A flip is a fault only if a reader accepts it: the validator, a language model, or the user."""

import json

import pytest
from servers import Reply, completion, serve

from textattack_hydra import audit, compare, report
from textattack_hydra.errors import SetupError
from textattack_hydra.validator.cases import Rating
from toys import TOY_OPTIONS, Counting, records_of, toy_scores, write_rows

ROWS = [("it is a good little film", "positive"), ("it is a dull little film", "negative")]
OPTIONS = TOY_OPTIONS | {"classes": ["negative", "positive"]}
MISFIT = {
    "original": "a film",
    "edits": [{"start": 0, "end": 1, "original": "b", "substitute": "c"}],
    "real": True,
}
SEARCHES = [
    "hydratext-fast:learn",
    "hydratext-fast",
    "hydratext-fast-decision",
    "hydratext",
    "hydratext-decision",
    "ls",
    "pwws",
]


@pytest.fixture
def refusing(monkeypatch):
    """Put a validator that refuses the given substitutes in the place of the local one."""

    def install(*refused, screened=()):
        class Validator:
            def __init__(self, *arguments):
                pass

            def rate(self, cases):
                chances = [[0.1 if new in refused else 0.9 for *_, new in case.edits] for case in cases]
                return [Rating(min(each), tuple(each)) for each in chances]

            def screen(self, text, context, label, edits):
                return [new not in screened for *_, new in edits]

        monkeypatch.setattr("textattack_hydra.validator.local.LocalValidator", Validator)

    return install


@pytest.fixture
def attack(tmp_path):
    def records(model=toy_scores, out="out", rows=ROWS, **options):
        audit(write_rows(tmp_path / "rows.csv", rows), model, tmp_path / out, **OPTIONS | options)
        return records_of(tmp_path / out)

    return records


def substitutes(flip):
    return [edit["substitute"] for edit in flip["edits"]]


def save_decision(path, record, flip, real):
    decision = {"original": record["original"], "edits": flip["edits"], "real": real}
    path.write_text(json.dumps({"decisions": [decision]}))
    return path


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("refused", "kept"), [("fine", "decent"), ("decent", "fine")])
def test_a_refused_flip_does_not_end_the_search(attack, refusing, search, refused, kept):
    refusing(refused, "good")
    broken, held = attack(attack=search, validator="local")
    assert (broken["status"], substitutes(broken), broken["validity"]) == ("success", [kept], 0.9)
    assert (held["status"], held["stop_reason"], held["edits"]) == ("failure", "doubtful", [])
    assert substitutes(held["doubtful"][0]) == ["good"]


def test_the_proven_minimum_is_among_the_flips_that_pass(attack, refusing):
    def model(texts):
        return [[0.5, 0.1 if "fine" in t or ("small" in t and "movie" in t) else 1.9] for t in texts]

    refusing("fine")
    rows = [("it is a good little film that we all went to see", "positive"), ("a fine film", "negative")]
    record, _ = attack(model, rows=rows, validator="local", effort="max")
    assert (substitutes(record), record["proven_minimal"]) == (["small", "movie"], True)


def test_a_screened_substitute_costs_no_query(attack, refusing):
    refusing(screened=["fine"])
    model = Counting()
    assert substitutes(attack(model, validator="local")[0]) == ["decent"]
    assert "it is a fine little film" not in model.seen


def test_a_comparison_keeps_every_flip_unless_asked(tmp_path, refusing):
    refusing("good")
    data = write_rows(tmp_path / "rows.csv", ROWS)
    options = {name: value for name, value in OPTIONS.items() if name != "validator"}
    for out, given, broken in (("plain", {}, 4), ("checked", {"validator": "local"}, 2)):
        compare(data, toy_scores, tmp_path / out, "hydratext-fast,ls", **options, **given)
        assert sum(record["status"] == "success" for record in records_of(tmp_path / out)) == broken


def test_a_finished_run_gains_its_valid_success(tmp_path, attack, monkeypatch):
    attack()
    monkeypatch.setattr(
        "textattack_hydra.validator.pairs.validity",
        lambda originals, edited, device: [0.2 if "good" in text else 0.8 for text in edited],
    )
    (figures,) = report(tmp_path / "out", metrics=["validity"])["attacks"].values()
    assert (figures["success_rate"]["value"], figures["valid_success_rate"]["value"]) == (1, 0.5)


def test_a_language_model_reads_only_finished_flips_and_has_the_last_word(attack, refusing):
    def reader(request):
        return completion("no" if '"edited": "it is a good' in request.prompt else "Yes.")

    refusing()
    with serve(reader) as server:
        broken, held = attack(validator=server.url, validator_model="reader")
    assert (broken["status"], held["stop_reason"], len(server.requests)) == ("success", "doubtful", 2)


def test_a_language_model_that_does_not_answer_settles_nothing(attack, refusing):
    refusing()
    with serve(lambda request: Reply(completion("It depends."))) as server:
        records = attack(validator=server.url, validator_model="reader")
    assert [record["stop_reason"] for record in records] == ["unconfirmed"] * 2


def test_a_rejected_flip_is_no_fault_and_no_proof_that_the_row_holds(tmp_path, attack):
    first, _ = attack(fail_under=0.5)
    decisions = save_decision(tmp_path / "decisions.json", first, first, real=False)
    summary = report(tmp_path / "out", decisions=decisions)
    (figures,) = summary["attacks"].values()
    assert (figures["counts"]["success"], summary["verdict"]["outcome"]) == (1, "broken")

    for out in ("out", "later"):
        again, _ = attack(out=out, decisions=decisions)
        assert {*substitutes(first), *substitutes(again)} == {"fine", "decent"}


def test_an_accepted_flip_is_a_fault_whatever_the_validator_says(tmp_path, attack, refusing):
    refusing("good")
    _, held = attack(validator="local", fail_under=0.5)
    decisions = save_decision(tmp_path / "decisions.json", held, held["doubtful"][0], real=True)
    assert report(tmp_path / "out")["verdict"]["outcome"] == "passed"
    summary = report(tmp_path / "out", decisions=decisions)
    assert summary["verdict"]["outcome"] == "weak"
    assert summary["kinds"]["hydratext-fast:learn"]["synonyms"]["success_rate"]["value"] == 1
    assert attack(out="later", validator="local", decisions=decisions)[1]["status"] == "success"


@pytest.mark.parametrize(
    "content", ["", "[]", '{"decisions": [{"real": true}]}', json.dumps({"decisions": [MISFIT]})]
)
def test_a_file_that_holds_no_decisions_is_refused(tmp_path, attack, content):
    (tmp_path / "decisions.json").write_text(content)
    with pytest.raises(SetupError, match="not a file of decisions"):
        attack(decisions=tmp_path / "decisions.json")
