"""The tables that `tools/build_lexicon.py` generates from WordNet."""

import lzma
from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"


@cache
def load_table(name: str) -> dict[str, str]:
    """A table's lines, by the text before their first tab. The rest is parsed only when it is needed."""
    with lzma.open(DATA / f"{name}.tsv.xz", "rt", encoding="utf-8") as lines:
        return {key: rest for key, _, rest in (line.rstrip("\n").partition("\t") for line in lines)}


def is_in_dictionary(word: str, names: bool = False) -> bool:
    """Whether WordNet or Brill's lexicon has a lower-case word."""
    from textblob.en import lexicon  # not above: the hook imports this while TextAttack is loading

    forms = (word, word.capitalize()) if names else (word,)
    return word in load_table("lemmas") or any(lexicon.get(form) is not None for form in forms)


def synonyms_by_tag(form: str) -> dict[str, list[str]]:
    """For each Penn tag that a lower-case word can have, its synonyms, inflected in the same way."""
    entry = load_table("synonyms").get(form)
    return {tag: synonyms for tag, *synonyms in map(str.split, entry.split("\t"))} if entry else {}
