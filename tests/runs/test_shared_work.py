from functools import cache
from types import SimpleNamespace

from textattack.search_methods import GreedySearch

from textattack_hydra.attack.reader import Validation
from textattack_hydra.store.records import read_records
from textattack_hydra.substitutes.synonyms.table import WordSwapTable
from textattack_hydra.validator.cases import Rating
from toys import TABLE, toy_scores


def test_an_attack_pays_for_its_queries_and_for_no_shared_work(attack_rows, tmp_path, monkeypatch):
    now = [0]

    def spend(seconds):
        now[0] += seconds

    @cache
    def spend_once(_):
        spend(1000)

    class Slow(WordSwapTable):
        def slots(self, text):
            spend(1000)
            return super().slots(text)

    def screen(text, context, label, edits):
        spend_once(text)
        return [True] * len(edits)

    def rate(cases):
        for case in cases:
            spend_once(case.edits)
        return [Rating(1.0, (1.0,) * len(case.edits)) for case in cases]

    def model(texts):
        spend(len(texts))
        return toy_scores(texts)

    runs = "textattack_hydra.runs.scheduling"
    monkeypatch.setattr(f"{runs}.pool.time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr(f"{runs}.runner.open_validation", lambda *_: Validation(rate, screen))
    attack_rows(
        model, attacks=["ls", GreedySearch, "hydratext"], substitutes=Slow(TABLE), in_flight=1, time_limit=999
    )
    records = list(read_records(tmp_path / "out"))
    assert sum(record.status == "success" for record in records) == 12
    assert [record.seconds for record in records] == [record.queries for record in records]
    assert now[0] > 20_000
