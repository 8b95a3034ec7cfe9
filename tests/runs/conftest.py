import pytest

from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.run import attack_sample
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.ledger import Ledger
from toys import ROWS, TOY_OPTIONS, records_of, toy_scores, write_rows


@pytest.fixture
def attack_rows(tmp_path):
    """Run attacks on rows, and return the records."""

    def attack(model=toy_scores, rows=ROWS, attacks=("hydratext",), out="out", header=None, **options):
        data = write_rows(tmp_path / "rows.csv", rows, header or ("text", "label"))
        settings = Settings.of(data, model, attacks, **TOY_OPTIONS | options)
        sample = Sample(open_rows(data, settings.columns), settings)
        attack_sample(settings, sample, tmp_path / out, Ledger(settings.max_queries))
        return records_of(tmp_path / out)

    return attack
