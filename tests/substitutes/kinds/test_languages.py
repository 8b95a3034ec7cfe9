import pytest

from textattack_hydra import WordSwapTypos, audit
from textattack_hydra.edits import KINDS
from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.languages.logic import NEGATIONS, logic_words
from textattack_hydra.substitutes.load import load_edits, load_substitutes
from textattack_hydra.substitutes.priors import guess_effects
from textattack_hydra.substitutes.words import apply_edits
from toys import records_of, toy_similarity, write_rows


def offered(table, text):
    return {slot.word: slot.substitutes for slot in load_substitutes(table).slots(text)}


@pytest.mark.parametrize(
    ("text", "word", "substitute"),
    [
        ("यह कहानी बहुत अच्छी है", "अच्छी", "बढ़िया"),
        ("vamos a comer", "comer", "almorzar"),
        ("voy a casa", "casa", "oficina"),
        ("il a marqué un but", "but", "point"),
    ],
)
def test_a_table_follows_the_rules_of_the_texts_own_language(text, word, substitute):
    assert offered({word: [substitute]}, text) == {word: (substitute,)}


@pytest.mark.parametrize(
    "kept",
    ["[MASK]", "{name}", "$amount", "%(name)s", "report.txt", "~/report/name", ":smile:", "PIN", "user_name"],
)
@pytest.mark.parametrize("frame", ["{}", "{} is what I need", "I need my {} today."])
def test_no_kind_edits_a_placeholder_a_file_name_or_an_acronym(kept, frame):
    table = {word: ["thing"] for word in ("mask", "name", "amount", "report", "txt", "smile", "pin", "user")}
    text = frame.format(kept)
    for slot in load_edits(KINDS, table).slots(text):
        assert all(kept in apply_edits(text, [(slot.start, slot.end, new)]) for new in slot.substitutes)


@pytest.mark.parametrize(
    ("text", "word", "opposite"),
    [
        ("an incredible film", "incredible", "unconvincing"),
        ("a worthwhile way to spend two hours", "spend", "waste"),
    ],
)
def test_the_default_synonyms_keep_the_polarity(text, word, opposite):
    from textattack_hydra import validity

    is_offered = opposite in offered("wide", text).get(word, ())
    assert not is_offered or validity([text], [text.replace(word, opposite)])[0] < 0.5


@pytest.mark.parametrize(
    ("text", "kept", "edited"),
    [
        ("nunca he visto cuatro películas tan buenas con Carmen", {"nunca", "cuatro", "Carmen"}, "buenas"),
        ("je ne regarde jamais ces quatorze films ennuyeux", {"jamais", "quatorze"}, "regarde"),
        ("ich habe diese sieben Filme nicht gesehen", {"sieben", "nicht"}, "gesehen"),
        ("я никогда не видел эти четыре фильма", {"никогда", "четыре"}, "фильма"),
    ],
)
def test_negations_numbers_and_names_get_no_typos_in_other_languages(text, kept, edited):
    words = {slot.word for slot in WordSwapTypos().slots(text)}
    assert edited in words
    assert words.isdisjoint(kept)


def test_every_language_with_negations_has_a_word_list():
    from wordfreq import available_languages

    assert NEGATIONS.keys() <= available_languages().keys()
    assert all(map(logic_words, NEGATIONS))


def test_valence_is_guessed_for_english_alone():
    text = "la comida estaba horrible y el servicio también"
    slots = load_substitutes({"horrible": ["excelente"]}).slots(text)
    assert not guess_effects(text, slots).valence_shift.any()


def run(tmp_path, rows, **options):
    def model(texts):
        return ["yes" if {"buena", "wonderful", "很好"} & set(text.split()) else "no" for text in texts]

    data = write_rows(tmp_path / "rows.csv", rows)
    audit(data, model, tmp_path / "out", similarity=toy_similarity, validator="off", metrics=[], **options)
    return records_of(tmp_path / "out")


def test_a_file_that_mixes_languages_is_handled_row_by_row(tmp_path, capsys):
    rows = [("la película es muy buena de verdad", "yes"), ("the story is wonderful to watch", "yes")]
    spanish, english, _, chinese = run(tmp_path, [*rows, ("no me gusta", "no"), ("这部电影非常无聊", "no")])
    assert spanish["kinds"] == {"typos": True, "forms": False}
    assert english["kinds"].keys() == {"typos", "forms", "synonyms"}
    assert chinese["stop_reason"] == "no substitutes"
    assert "synonyms are not tested" in capsys.readouterr().err


def test_a_script_without_spaces_is_refused(tmp_path):
    with pytest.raises(SetupError, match="script without spaces"):
        run(tmp_path, [("这部电影真的是非常的 很好", "yes"), ("这部电影非常无聊", "no")])
