"""Any TextAttack search method on the run's own substitutes, with real AttackedTexts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from random import Random
from typing import Any

from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.baselines.guests.visit import FirstFailure, RunGoal, Visit, fresh_copy
from textattack_hydra.edits import Span, Spans
from textattack_hydra.stops import Stop
from textattack_hydra.substitutes.attacked_texts import edited_text, fields_of, nearest_indices, shifted


class SharedEdits:
    """An `Algorithm`."""

    def __init__(self, search: SearchMethod) -> None:
        self._search, self._failure = search, FirstFailure()

    def __call__(self, problem: TextProblem, rng: Random) -> SearchResult:
        search, offer = fresh_copy(self._search), Offer(problem)
        visit, goal = offer.visit, RunGoal(offer.visit)
        search.goal_function, search.get_goal_results = goal, goal.get_results
        search.get_transformations = offer.get_transformations
        search.get_indices_to_order = offer.get_indices_to_order
        search.filter_transformations = offer.filter_transformations
        with self._failure.shown():
            if not search.check_transformation_compatibility(offer):
                raise ValueError("The search does not work with word swaps. Give a whole Attack instead.")
            start = visit.result(visit.original, problem.referee.original)
            return SearchResult(Stop.CONVERGED, visit.run(lambda: search(start), rng))


class Offer(WordSwap):
    """The edits on offer in one text. A text is judged by what it says, however the search has built it."""

    def __init__(self, problem: TextProblem) -> None:
        super().__init__()
        self._problem, self._text = problem, problem.example.text
        self._places = [_Place(self._text, spans) for spans in problem.choices]
        self._field = len(problem.example.texts) - 1
        self.visit = Visit(problem.referee, self, problem.company.any_flip_will_do)

    def edits(self, text: AttackedText) -> Spans | None:
        *context, edited = fields_of(text)
        if tuple(context) != self._problem.example.texts[:-1]:
            return None
        ways: dict[int, Spans] = {0: ()}  # by how far each has read the edited text
        read = 0
        for place in self._places:
            gap, further = self._text[read : place.start], dict[int, Spans]()
            for at, spans in sorted(ways.items(), key=lambda way: len(way[1])):
                if edited.startswith(gap, at):
                    for end, edit in place.readings(edited, at + len(gap)):
                        further.setdefault(end, spans + edit)
            ways, read = further, place.end
        rest = self._text[read:]
        return ways.get(len(edited) - len(rest)) if edited.endswith(rest) else None

    def is_proposal(self, text: AttackedText) -> bool:
        return True

    def get_transformations(
        self, current_text: AttackedText, original_text: AttackedText | None = None, **options: Any
    ) -> list[AttackedText]:
        return list(self(current_text, **options))

    def get_indices_to_order(self, current_text: AttackedText, **options: Any) -> tuple[int, list[int]]:
        editable = {index for index, _ in self._open_places(current_text, self.edits(current_text))}
        indices = sorted(editable & self(current_text, return_indices=True, **options))
        return len(indices), indices

    def filter_transformations(
        self,
        transformed_texts: Sequence[AttackedText],
        current_text: AttackedText,
        original_text: AttackedText | None = None,
    ) -> list[AttackedText]:
        with self.visit.guarded():
            changed = [text for text in transformed_texts if text.text != current_text.text]
            return [text for text in changed if self._allows(self.edits(text))]

    def _get_transformations(
        self, current_text: AttackedText, indices: Collection[int]
    ) -> list[AttackedText]:
        made, found = self.edits(current_text), []
        for index, place in self._open_places(current_text, made):
            if made is not None and index in indices:
                with self.visit.guarded():
                    for start, end, new in place.spans:
                        if self._allows(tuple(sorted([*made, (start, end, new)]))):
                            moved = shifted(start, made)
                            span = moved, moved + end - start, new
                            found.append(edited_text(current_text, self._field, [span]))
        return found

    def _open_places(self, text: AttackedText, made: Spans | None) -> list[tuple[int, _Place]]:
        """Each with its word's index. No place is edited twice."""
        if made is None:
            return []
        places = [place for place in self._places if place.spans.keys().isdisjoint(made)]
        indices = nearest_indices(text, self._field, [shifted(place.start, made) for place in places])
        return [(index, place) for index, place in zip(indices, places, strict=True) if index is not None]

    def _allows(self, spans: Spans | None) -> bool:
        """From labels alone, a search has to pass the cap to find a flip that it can then shrink."""
        problem = self._problem
        if spans is None or (len(spans) > problem.cap and problem.referee.criterion.mode == "score"):
            return False
        solution = problem.solution(spans)
        return solution is not None and problem.allows(solution)


class _Place:
    """A stretch of the text, of whose edits one at most is made."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        self.spans = dict.fromkeys(spans)
        self.start, self.end = min(span[0] for span in spans), max(span[1] for span in spans)
        self._by_length: dict[int, dict[str, Spans]] = defaultdict(dict)
        self._by_length[self.end - self.start][text[self.start : self.end]] = ()
        for span in spans:
            wording = text[self.start : span[0]] + span[2] + text[span[1] : self.end]
            self._by_length[len(wording)].setdefault(wording, (span,))

    def readings(self, edited: str, at: int) -> list[tuple[int, Spans]]:
        """Each way in which the edited text may go on from there: where that ends, and by which edit."""
        found = ((at + size, known.get(edited[at : at + size])) for size, known in self._by_length.items())
        return [(end, edit) for end, edit in found if edit is not None]
