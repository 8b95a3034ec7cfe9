from random import Random

import pytest
from textattack.shared import AttackedText

from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.attack.referee import Referee
from textattack_hydra.baselines.guests.shared_edits import Offer
from textattack_hydra.substitutes.words import Slot, apply_edits, find_words
from textattack_hydra.victims.victim import Victim
from toys import toy_scores, toy_similarity

WORDS = ["a", "aa", "ab", "b", "don’t", "U.S.", "café", "well-known"]
SUBSTITUTES = ["a", "aa", "ab", "b a", "x", ""]


@pytest.mark.parametrize("seed", range(60))
def test_a_text_is_read_as_the_edits_that_give_it_and_any_other_is_refused(seed):
    rng = Random(seed)
    text = (
        "".join(rng.choice(WORDS) + rng.choice([" ", ", ", "\n"]) for _ in range(rng.randint(2, 7))) + "end"
    )
    words = rng.sample(find_words(text), 2)
    slots = [
        Slot(*word, tuple(new for new in rng.sample(SUBSTITUTES, 3) if new != word.text)) for word in words
    ]
    slots.append(Slot(len(text), len(text), "", (" and so on",)))
    referee = Referee(Example((text,)), Task("score"), Gate(Victim(toy_scores)), rate=1)
    offer = Offer(TextProblem(referee, slots, toy_similarity, None))
    offered = {(slot.start, slot.end, new) for slot in slots for new in slot.substitutes}

    now, steps = offer.visit.original, 0
    assert len(offer.get_transformations(now)) == len(offered)
    while texts := offer.get_transformations(now):
        now, steps = rng.choice(texts), steps + 1
        spans = offer.edits(AttackedText(now.text))
        assert set(spans) <= offered
        assert len(spans) <= steps
        assert apply_edits(text, spans) == now.text
        at = rng.randrange(len(now.text) + 1)
        assert offer.edits(AttackedText(now.text[:at] + "#" + now.text[at:])) is None
