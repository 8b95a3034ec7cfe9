from functools import cache

import numpy as np
import pytest
import transformers

from textattack_hydra import audit
from textattack_hydra.networks import encoders
from textattack_hydra.substitutes import priors
from textattack_hydra.substitutes.words import Slot
from toys import TABLE, records_of, toy_scores, write_rows


def test_an_audit_needs_no_minilm_when_it_is_given_an_encoder(tiny_bert, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.setitem(encoders.ENCODER_NAMES, "minilm", str(tmp_path / "empty"))
    monkeypatch.setattr(priors, "_vocabulary", cache(priors._vocabulary.__wrapped__))
    for kind in (transformers.AutoModel, transformers.AutoTokenizer):
        kind.from_pretrained(tiny_bert).save_pretrained(tmp_path / "encoder")
    options = {"substitutes": TABLE, "similarity": str(tmp_path / "encoder"), "quiet": True}
    options["validator"] = "off"
    rows = write_rows(tmp_path / "rows.csv")
    with pytest.warns(UserWarning, match="MiniLM could not be loaded"):
        audit(rows, toy_scores, tmp_path / "out", classes=["negative", "positive"], **options)
    assert not priors.load_priors()
    assert [record["status"] for record in records_of(tmp_path / "out")] == ["success"] * 4 + [
        "failure",
        "skipped",
    ]


@pytest.mark.parametrize("text", ["http://spam.example/win", "$$$ !!!"])
def test_padding_for_a_text_without_words_gets_finite_guesses(text):
    slot = Slot(0, 0, "", ("See you at lunch. ", "Thanks a lot. "))
    assert all(np.isfinite(part).all() for part in priors.guess_effects(text, [slot], kinds=["padding"] * 2))
