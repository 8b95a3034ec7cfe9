"""Fixed phrases, whose words cannot be replaced one at a time."""

from collections.abc import Container

from textattack_hydra.substitutes.english.lexicon import load_table
from textattack_hydra.substitutes.english.tagging import split_clauses
from textattack_hydra.substitutes.words import Word

LONGEST_PHRASE = 4


def words_in_phrases(text: str, parts_of_speech: Container[str]) -> set[Word]:
    """The words that belong to one of WordNet's phrases of these parts of speech."""
    phrases = load_table("phrases")
    found: set[Word] = set()
    for clause in split_clauses(text):
        forms = [word.text.lower() for word in clause]
        for start in range(len(clause) - 1):
            for end in range(start + 2, min(start + LONGEST_PHRASE, len(clause)) + 1):
                if phrases.get(" ".join(forms[start:end]), "") in parts_of_speech:
                    found.update(clause[start:end])
    return found
