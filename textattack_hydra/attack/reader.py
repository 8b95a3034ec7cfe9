"""Whether a reader would accept an example's edits: by the user's own decisions, and else by a validator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from textattack_hydra.attack.example import Example
from textattack_hydra.defaults import LOCAL, OFF
from textattack_hydra.edits import EVASIONS, SYNONYMS, Span, Spans
from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.english.language import is_english
from textattack_hydra.validator.cases import PASS_MARK, Case, Rating
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.validator.domain import Domain


@dataclass(frozen=True)
class Validation:
    """The same for every example. With none of its parts, every flip passes."""

    rate: Callable[[list[Case]], Sequence[Rating]] | None = None  # of every flip that could be the answer
    screen: Callable[[str, str | None, str | None, Sequence[Span]], Sequence[bool]] | None = None
    # Of finished flips only. None in its answer: the reader did not say.
    last_word: Callable[[list[Case]], Sequence[bool | None]] | None = None
    decisions: Decisions = Decisions()


def open_validation(
    name: str,
    domain: Domain | None = None,
    device: str = "cpu",
    model: str | None = None,
    key_env: str | None = None,
) -> Validation:
    """`name` is "off", "local", or the URL of a language model, which is asked after the local validator."""
    is_url = str(name).lower().startswith(("http://", "https://"))
    if name not in (OFF, LOCAL) and not (is_url and model):
        raise SetupError(
            f"The validator is {LOCAL!r}, {OFF!r}, or in a command a URL with --validator-model."
        )
    if name == OFF:
        return Validation()
    from textattack_hydra.validator.chat import ChatValidator
    from textattack_hydra.validator.local import LocalValidator

    local = LocalValidator(domain, device)
    return Validation(
        local.rate, local.screen, ChatValidator(name, model, key_env).approves if is_url and model else None
    )


class Reader:
    """The validator rates synonyms. An edit of another kind has passed that kind's own rules already."""

    def __init__(self, validation: Validation, example: Example, label: str) -> None:
        self._validation, self._text, self._label = validation, example.text, label
        self._context = " ".join(example.others) if example.others else None
        self._rates = validation.rate is not None and is_english(example.text)
        self._chances: dict[Spans, float] = {}
        self._approved: set[Spans] = set()
        self.banned: set[Span] = set()  # edits that fail whatever they go with

    def screen(self, kinds: Mapping[Span, str]) -> None:
        """Ban the edits that are not worth a query."""
        self.banned.update(span for span in kinds if self._validation.decisions.rejects(self._text, (span,)))
        synonyms = [span for span, kind in kinds.items() if kind == SYNONYMS]
        if self._rates and self._validation.screen and synonyms:
            kept = self._validation.screen(self._text, self._context, self._label, synonyms)
            self.banned.update(span for span, keep in zip(synonyms, kept, strict=True) if not keep)

    def chance(self, spans: Spans, kinds: Mapping[Span, str], flipped_to: str | None) -> float | None:
        """That a reader calls the flip real, or None where nothing judges it."""
        decisions, rate = self._validation.decisions, self._validation.rate
        if (accepted := decisions.accepts(self._text, spans)) or decisions.rejects(self._text, spans):
            return float(accepted)
        synonyms = tuple(span for span in spans if kinds.get(span, SYNONYMS) == SYNONYMS)
        if spans not in self._chances and rate and self._rates and synonyms:
            (rating,) = rate([Case(self._text, synonyms, self._context, self._label, flipped_to)])
            self._chances[spans] = rating.chance
            failing = (
                span for span, chance in zip(synonyms, rating.edits, strict=True) if chance < PASS_MARK
            )
            self.banned.update(span for span in failing if not decisions.uses(self._text, span))
        return self._chances.get(spans)

    def approves(self, spans: Spans, kinds: Mapping[Span, str], flipped_to: str | None) -> bool | None:
        """The last word on a finished flip."""
        last_word = self._validation.last_word
        natural = tuple(span for span in spans if kinds.get(span) not in EVASIONS)
        is_accepted = spans in self._approved or self._validation.decisions.accepts(self._text, spans)
        if last_word is None or is_accepted or not natural:
            return True
        (approves,) = last_word([Case(self._text, natural, self._context, self._label, flipped_to)])
        if approves:
            self._approved.add(spans)
        else:
            self._chances[spans] = 0.0
            self.banned.update(spans if len(spans) == 1 else ())
        return approves
