import pickle
import random

import pytest
from textattack.transformations import (
    CompositeTransformation,
    WordDeletion,
    WordSwap,
    WordSwapNeighboringCharacterSwap,
    WordSwapQWERTY,
)

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.load import load_substitutes


class Suffixes(WordSwap):
    def _get_replacement_words(self, word):
        return {word + "y", word + "ish", word + " thing"}


class CopiesNextWord(WordSwap):
    def _get_transformations(self, current_text, indices_to_modify):
        following = [*current_text.words[1:], "two words"]
        return [current_text.replace_word_at_index(index, following[index]) for index in indices_to_modify]


def offered(spec, text):
    return {slot.word: slot.substitutes for slot in load_substitutes(spec).slots(text)}


def test_a_json_file_is_read_with_or_without_a_byte_order_mark(tmp_path):
    path = tmp_path / "table.json"
    for encoding in ("utf-8", "utf-8-sig"):
        path.write_text('{"buena": ["riquísima"]}', encoding=encoding)
        assert offered(str(path), "muy buena") == {"buena": ("riquísima",)}


@pytest.mark.parametrize("content", ["{", "[]", "{}", '{"good": "fine"}', '{"good": [1]}'])
def test_a_malformed_table_is_refused_with_an_example(tmp_path, content):
    (tmp_path / "table.json").write_text(content)
    with pytest.raises(SetupError, match="maps each word to a list"):
        load_substitutes(tmp_path / "table.json")


@pytest.mark.parametrize("spec", ["wordnett", "missing.json", None])
def test_an_unknown_name_lists_the_choices(spec):
    with pytest.raises(SetupError, match="'wordnet', 'contextual'"):
        load_substitutes(spec)


def test_a_textattack_swap_gives_its_single_words_in_a_fixed_order():
    assert offered(Suffixes(), "a Good film") == {"Good": ("Goodish", "Goody"), "film": ("filmish", "filmy")}


def test_a_swap_that_reads_context_is_given_the_text():
    assert offered(CopiesNextWord(), "good little film") == {"good": ("little",), "little": ("film",)}


def test_a_composite_offers_the_words_of_all_its_parts():
    both = CompositeTransformation([Suffixes(), CopiesNextWord()])
    assert offered(both, "good film")["good"] == ("film", "goodish", "goody")


def test_a_random_swap_neither_reads_nor_moves_the_global_generator():
    swap = CompositeTransformation([WordSwapQWERTY(), WordSwapNeighboringCharacterSwap()])
    results = []
    for seed in (1, 2):
        random.seed(seed)
        results.append(offered(swap, "wonderful little picture"))
        assert random.random() == random.Random(seed).random()
    assert results[0] == results[1] != {}


def test_a_transformation_that_is_no_swap_is_refused():
    with pytest.raises(SetupError, match="WordDeletion does more than swap"):
        load_substitutes(WordDeletion())


@pytest.mark.parametrize(
    ("spec", "setting"),
    [
        ("wordnet", "WordNet 3.0"),
        ("contextual", "strictness"),
        ({"good": ["fine"]}, "entries"),
        (WordSwapQWERTY(), "QWERTY"),
    ],
)
def test_a_source_prints_its_settings_and_survives_pickling(spec, setting):
    source = load_substitutes(spec)
    assert setting in repr(source)
    assert pickle.loads(pickle.dumps(source)).slots("a good film") == source.slots("a good film") != []
