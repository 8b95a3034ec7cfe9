import pytest

from textattack_hydra import audit
from toys import TOY_OPTIONS, WEAK_ROWS, toy_scores, write_rows


@pytest.fixture
def gate(tmp_path):
    """Audit a model on rows, and return the verdict."""

    def verdict(model=toy_scores, rows=WEAK_ROWS, fail_under=0.5, out="out", **options):
        data = write_rows(tmp_path / "rows.csv", rows)
        return audit(data, model, tmp_path / out, fail_under=fail_under, **TOY_OPTIONS | options)["verdict"]

    return verdict
