import pytest

from textattack_hydra import HydraText
from textattack_hydra.errors import SetupError
from toys import TABLE, Counting, toy_similarity

TEXT = "a good and lovely little film"


def asked(**options):
    victim = Counting()
    HydraText.build(victim, substitutes=TABLE, similarity=toy_similarity, seed=0, **options).attack(TEXT, 1)
    return victim.seen


@pytest.mark.parametrize(
    ("mode", "default", "other"), [("score", "original", "flip"), ("decision", "flip", "original")]
)
def test_by_default_only_labels_start_from_a_flip(mode, default, other):
    assert asked(mode=mode) == asked(mode=mode, start=default) != asked(mode=mode, start=other)


def test_an_unknown_start_is_refused():
    with pytest.raises(SetupError, match="'original' or 'flip', not 'random'"):
        asked(start="random")
