"""Grammar checkers. Each gives the name of the broken rule for every error in a text."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import urlsplit

from textattack_hydra.errors import SetupError

# Harper's rules on agreement, inflection and a/an: the errors that swapping one word can cause.
_FORM_RULES = """
    AdjectiveDoubleDegree AnA CriteriaPhenomena DidPast HavePronoun IAmAgreement InflectedVerbAfterTo
    MassNouns NominalWants OneOfTheSingular PronounInflectionBe PronounVerbAgreement RegularIrregulars
    SimplePastToPastParticiple ThereIsAgreement ThisTypeOfThing WillNonLemma
"""
HARPER_FORM_RULES = frozenset(_FORM_RULES.split())


class Checker(NamedTuple):
    name: str  # as the tables print it
    errors: Callable[[str], list[str]]


def open_checker(choice: str = "harper") -> AbstractContextManager[Checker]:
    """Start "harper", a local "languagetool", or a client of the LanguageTool server at a URL."""
    if choice == "harper":
        return _harper()
    if choice == "languagetool":
        return _language_tool(None)
    if choice.startswith(("http://", "https://")):
        return _language_tool(choice)
    raise SetupError(
        f"There is no grammar checker {choice!r}. Choose harper, languagetool, or the URL of a "
        "LanguageTool server, such as http://localhost:8081."
    )


@contextmanager
def _harper() -> Iterator[Checker]:
    import harper

    linter = harper.Linter()

    def errors(text: str) -> list[str]:
        found = linter.organized_lints(text, language=harper.Language.PLAINTEXT)
        return sorted(rule for rule, lints in found.items() for _ in lints)

    yield Checker(f"Harper (harper-py {version('harper-py')})", errors)


@contextmanager
def _language_tool(url: str | None) -> Iterator[Checker]:
    import language_tool_python
    from language_tool_python.download_lt import LTP_DOWNLOAD_VERSION
    from language_tool_python.exceptions import LanguageToolError

    if url is None:
        name = f"LanguageTool {LTP_DOWNLOAD_VERSION}"
        fix = "It needs Java 17 and, the first time, a download from languagetool.org."
    else:
        name = f"LanguageTool at {urlsplit(url).netloc.rpartition('@')[2]}"  # without any password
        fix = "Give the address of a running server, without /v2/check."

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        # The library reports a missing Java as ModuleNotFoundError and an old one as SystemError.
        except (LanguageToolError, OSError, ModuleNotFoundError, SystemError) as error:
            cause = f" ({error})" if url is None else ""  # a server's error quotes the whole URL
            raise SetupError(f"{name} gave no usable answer{cause}. {fix} Or choose harper.") from error

    def errors(text: str) -> list[str]:
        with explained():
            return sorted(match.rule_id for match in tool.check(text))

    with explained():
        tool = language_tool_python.LanguageTool("en-US", remote_server=url and url.rstrip("/") + "/")
    with tool:
        yield Checker(name, errors)
