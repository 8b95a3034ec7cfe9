"""A success flips the model as the user gave it."""

import time
import zlib
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from servers import Reply, serve

from textattack_hydra import HydraText, audit
from textattack_hydra.errors import HydraError, RunHalted, SetupError
from textattack_hydra.runs import loading
from textattack_hydra.victims.local import estimator
from toys import (
    TOY_OPTIONS,
    WEAK_ROWS,
    Counting,
    breaking,
    holding,
    on_edits,
    praise,
    records_of,
    toy_labels,
    toy_scores,
    write_rows,
)

RECIPE = {name: TOY_OPTIONS[name] for name in ("substitutes", "similarity")}


def successes(folder):
    return [record for record in records_of(folder) if record["status"] == "success"]


def independent(texts):
    return [[0.02 + 0.01 * ("film" in text), 0.96 if praise(text) else 0.04] for text in texts]


@pytest.mark.parametrize("word", ["ERROR", "quota exceeded", "whatever"])
def test_a_class_that_nothing_showed_is_no_success(gate, tmp_path, caplog, word):
    assert gate(on_edits(word, toy_labels))["outcome"] == "broken"
    assert not successes(tmp_path / "out")
    assert word in caplog.text
    assert not [file for file in (tmp_path / "out").iterdir() if word.encode() in file.read_bytes()]


def test_a_failure_in_words_is_no_class_though_the_checks_meet_it(gate, tmp_path):
    def model(texts):
        return [
            "Error: quota" if "tiny" in text or text.endswith(" 3") else toy_labels([text])[0]
            for text in texts
        ]

    gate(model)
    assert {record["adversarial_label"] for record in successes(tmp_path / "out")} == {"negative"}


def test_a_recipe_takes_no_failure_for_a_flip():
    attack = HydraText.build(on_edits("ERROR", toy_labels), "decision", **RECIPE)
    assert attack.attack(*WEAK_ROWS[0]).stop_reason == "unanswered"


def test_a_class_is_real_once_a_row_or_the_user_shows_it(gate, tmp_path):
    def model(texts):
        return ["unsure" if "tiny" in text else toy_labels([text])[0] for text in texts]

    gate(model, [*WEAK_ROWS, ("a tiny film", "unsure")], out="shown")
    gate(model, classes=["negative", "positive", "unsure"], out="named")
    assert len(successes(tmp_path / "shown")) == 20 == len(successes(tmp_path / "named"))


def test_rounded_scores_that_tie_are_no_flip(gate, tmp_path):
    gate(
        lambda texts: [
            [0.5, 0.5] if "fine" in t else [0.2, 0.8] if "good" in t or "decent" in t else [0.9, 0.1]
            for t in texts
        ],
        [("so good", "positive"), *holding(3)],
    )
    assert records_of(tmp_path / "out")[0]["stop_reason"] == "unanswered"


def test_a_wrapper_that_returns_one_texts_scores_is_an_error_about_the_count(gate):
    with pytest.raises(SetupError, match="Expected 20 answers"):
        gate(lambda texts: toy_scores(texts)[0])


@pytest.mark.parametrize("model", [toy_scores, toy_labels])
@pytest.mark.parametrize("order", [sorted, reversed, lambda texts: Random().sample(texts, len(texts))])
def test_a_model_that_reorders_its_batch_is_asked_one_text_at_a_time(gate, tmp_path, capsys, model, order):
    rows = breaking(5) + holding(5) + breaking(10)[5:]
    gate(lambda texts: model(list(order(texts))), rows, quiet=False)
    assert "one at a time" in capsys.readouterr().err
    gate(model, rows, out="plain")
    assert records_of(tmp_path / "out") == records_of(tmp_path / "plain")


def test_a_flip_that_only_a_batch_gives_is_not_the_answer_and_the_search_goes_on():
    def model(texts):
        return [[0.9, 0.1] if len(texts) > 1 and "movie" in t else toy_scores([t])[0] for t in texts]

    counting = Counting(model)
    result = HydraText.build(counting, max_modification_rate=1, seed=0, **RECIPE).attack(
        "a good and lovely film", 1
    )
    assert [edit["original"] for edit in result.edits] == ["good", "lovely"]
    assert result.num_queries == len(counting.seen)


def test_a_shortcut_that_disagrees_with_the_owners_model_is_dropped(gate, tmp_path, capsys, monkeypatch):
    class Hasty:
        __module__ = estimator.__name__
        original = staticmethod(toy_scores)

        def __call__(self, texts):
            return toy_scores([text[:40] for text in texts])

    monkeypatch.setattr(loading, "load_classifier", lambda *_: Hasty())
    gate(rows=[*breaking(100), *holding(100), ("it is so " * 9 + "good", "positive")], quiet=False)
    assert "run as you gave it" in capsys.readouterr().err
    assert records_of(tmp_path / "out")[-1]["status"] == "success"


@pytest.mark.parametrize("named", [False, True])
def test_independent_scores_are_refused_by_every_way_in(gate, named):
    def model(texts):
        return [
            dict(zip(["rude", "toxic"], row, strict=True)) if named else row for row in independent(texts)
        ]

    with pytest.raises(SetupError, match="--multi-label"):
        gate(model)
    with pytest.raises(SetupError, match="--multi-label"):
        HydraText.build(model, **RECIPE).attack("a good film", "toxic" if named else 1)


def test_a_model_that_answers_at_random_is_refused_before_the_attack(gate):
    rng = Random(0)
    with pytest.raises(SetupError, match="at random"):
        gate(lambda texts: [rng.choice(["negative", "positive"]) for _ in texts])


def test_a_weak_models_classes_are_not_swapped_to_flatter_it(gate):
    hard = [(text, "negative" if n < 8 else label) for n, (text, label) in enumerate(breaking(13))]
    hard += [(text, "positive" if n < 8 else label) for n, (text, label) in enumerate(holding(12))]
    with pytest.raises(SetupError, match="do not show which is which"):
        gate(rows=hard)
    assert "16 wrong already" in gate(rows=hard, classes=["negative", "positive"])["reason"]


def test_numbers_are_never_read_now_as_names_and_now_as_places(gate):
    rows = [(f"{'good ' * n}film", str(n + 1)) for n in range(5)]
    with pytest.raises(SetupError, match="It was '0'"):
        gate(lambda texts: list(map(praise, texts)), rows, classes=list("12345"))


def test_a_text_that_the_model_raises_on_costs_only_that_text(gate, tmp_path):
    def fragile(texts):
        if any("tiny" in text or "fine" in text for text in texts):
            raise ValueError("key=hunter2")
        return toy_scores(texts)

    assert gate(fragile)["unsettled"] == 5
    assert len(successes(tmp_path / "out")) == 15
    assert not [file for file in (tmp_path / "out").iterdir() if b"hunter2" in file.read_bytes()]


def test_a_services_words_and_secrets_reach_no_file_and_all_it_got_is_counted(tmp_path):
    token, key = "0123456789abcdef0123456789abcdef", "hunter2-hunter2-hunter2"

    def respond(request):
        if "tiny" in request.json["text"]:
            return Reply({"detail": f"filtered {request.path} {request.json}"}, 422)
        return {"label": toy_labels([request.json["text"]])[0]}

    with serve(respond) as server:
        options = TOY_OPTIONS | {"request_json": f'{{"api_key": "{key}"}}'}
        summary = audit(
            write_rows(tmp_path / "rows.csv", WEAK_ROWS), f"{server.url}/{token}", tmp_path / "out", **options
        )
    assert len(successes(tmp_path / "out")) == 15
    assert sum(summary["queries_sent"].values()) == len(server.requests)
    written = b"".join(file.read_bytes() for file in (tmp_path / "out").iterdir())
    assert not any(word.encode() in written for word in (token, key, "filtered /"))


def test_a_model_that_hangs_ends_the_run_with_the_cause(gate, monkeypatch):
    monkeypatch.setattr(loading, "LEAST_SECONDS", 0)
    with pytest.raises(RunHalted, match="The model hangs"):
        gate(lambda texts: time.sleep(60 * ("tiny" in " ".join(texts))) or toy_scores(texts), time_limit=0.2)


class Faulty:
    """The toy, with faults on some of the edited texts or from some query on."""

    def __init__(self, model, faults, share, onset, seed):
        self.model, self.faults, self.share, self.onset, self.seed = model, faults, share, onset, seed
        self.asked, self.rng = 0, Random(seed)

    def __call__(self, texts):
        self.asked += len(texts)
        texts = texts[::-1] if "reordering" in self.faults else texts
        return [self._answer(text) for text in texts]

    def _answer(self, text):
        if "drifting" in self.faults and self.asked > self.onset:
            return self.model(["so" if praise(text) else "good"] if self.seed % 2 else ["good"])[0]
        # Some faults always meet the same texts, and others come and go.
        chance = zlib.crc32(f"{self.seed}{text}".encode()) / 2**32 if self.seed % 3 else self.rng.random()
        is_edited = text not in dict(WEAK_ROWS)
        faults = sorted(self.faults - {"drifting", "reordering"})
        if not faults or chance >= self.share * (1 if is_edited else 0.2):
            return self.model([text])[0]
        fault = faults[int(chance * 1000) % len(faults)]
        if fault == "raising":
            raise RuntimeError
        return {"refusing": None, "tying": [0.5, 0.5], "erring in words": "ERROR"}[fault]


FAULTS = ["refusing", "raising", "tying", "drifting", "reordering", "erring in words"]
faulty_models = st.builds(
    Faulty,
    st.sampled_from([toy_scores, toy_labels]),
    st.sets(st.sampled_from(FAULTS), min_size=1, max_size=3),
    st.sampled_from([0.05, 0.3, 0.7, 1]),
    st.integers(130, 400),
    st.integers(0, 10**6),
)


@settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(faulty_models)
def test_no_fault_passes_a_weak_model_or_makes_a_success(attack_and_judge, model):
    verdict, found = attack_and_judge(model)
    assert verdict != "passed"
    assert all(toy_labels([record["adversarial"]])[0] != record["label"] for record in found)


@pytest.fixture
def attack_and_judge(tmp_path_factory, monkeypatch):
    """The outcome at a bar that the toy misses by one row, and the successes that are left in the folder."""
    for drawing in ("write_plots", "write_page"):
        monkeypatch.setattr(f"textattack_hydra.commands.report.{drawing}", lambda *_: None)

    def run(model):
        out = tmp_path_factory.mktemp("faulty")
        data, classes = (
            write_rows(out / "rows.csv", WEAK_ROWS),
            ["negative", "positive"] if model.seed % 5 else None,
        )
        try:
            summary = audit(data, model, out / "run", fail_under=0.3, classes=classes, **TOY_OPTIONS)
        except HydraError:
            return "stopped", successes(out / "run")
        return summary["verdict"]["outcome"], successes(out / "run")

    return run


@pytest.mark.parametrize(
    ("names", "code"), [((1, 2), 0), ((0, 4), 2), ((-1, 1), 0), (("ham", "spam"), "blocked")]
)
def test_a_code_among_the_classes_numbers_or_on_one_row_is_no_class(gate, tmp_path, names, code):
    rows = [(text, names[label == "positive"]) for text, label in WEAK_ROWS]
    known = dict(rows[1:]) | {rows[0][0]: code if code == "blocked" else rows[0][1]}
    assert gate(lambda texts: [known.get(text, code) for text in texts], rows)["outcome"] == "broken"
    assert not successes(tmp_path / "out")


def test_a_class_that_is_named_like_a_failure_is_asked_about(tmp_path):
    data = write_rows(tmp_path / "rows.csv", [(text,) for text, _ in WEAK_ROWS], ["text"])

    def model(texts):
        return ["ok" if praise(text) else "error" for text in texts]

    with pytest.raises(SetupError, match=r"answered 'error'.*--classes"):
        audit(data, model, tmp_path / "out", **TOY_OPTIONS)
    audit(data, model, tmp_path / "out", classes=["ok", "error"], **TOY_OPTIONS)
    assert len(successes(tmp_path / "out")) == 15


def test_a_score_out_of_range_costs_one_query_once_the_checks_are_past(gate):
    assert gate(on_edits(-1.0, lambda texts: [0.1 + 0.8 * praise(text) for text in texts]))["unsettled"] == 20
