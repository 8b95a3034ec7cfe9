"""The sentences about a run, in the same words in every output."""

from typing import Any, NamedTuple

from textattack_hydra.messages import counted
from textattack_hydra.reporting.kinds import kind_results, words_for
from textattack_hydra.stops import Stop

# Classes that read well in "the spam that you catch".
MASS_NOUNS = ("spam", "phishing", "fraud", "abuse", "hate", "harassment", "toxicity", "malware", "profanity")


class Phrases(NamedTuple):
    """A headline for each case, with gaps. The page's script fills them again after each decision."""

    titles: dict[str, str]
    details: dict[str, str]
    fields: dict[str, str]  # the gaps that no decision changes, users' own text among them


class Headline(NamedTuple):
    title: str
    detail: str


def caveats(summary: dict[str, Any], attack: str) -> list[str]:
    figures = summary["attacks"][attack]
    counts = figures["counts"]
    notes = []
    if counts["records"] < summary["rows"]:
        notes.append(
            f"The run is unfinished: {counts['records']:,} of {counted(summary['rows'], 'row')} done. "
            "Run the same command again to go on."
        )
    for status, effect in [
        ("failure", "which is no evidence of robustness"),
        ("error", "left out of every figure"),
    ]:
        for reason, number in figures["stop_reasons"][status].items():
            if not Stop(reason).settles and not (reason == Stop.BUDGET_SPENT and _is_budget_real(summary)):
                notes.append(f"{counted(number, 'row')} {Stop(reason).wording}, {effect}.")
    # A rejected break is kept among its row's doubtful flips, and has had its note above.
    if doubtful := counts["doubtful"] - figures["stop_reasons"]["failure"].get(Stop.REJECTED, 0):
        notes.append(f"{counted(doubtful, 'row')} had only doubtful flips, which are not counted as faults.")
    return notes + [each.gap for each in kind_results(summary, attack) if each.gap]


def headline(summary: dict[str, Any]) -> Headline:
    """Of a run with one attack."""
    [figures] = summary["attacks"].values()
    counts, rate = figures["counts"], figures["success_rate"]
    held = sum(rows for reason, rows in figures["stop_reasons"]["failure"].items() if Stop(reason).settles)
    if _is_budget_real(summary):
        held = summary["verdict"]["held"]
    case = "broken" if counts["success"] else "unbroken" if counts["attacked"] else "unattacked"
    is_untested = counts["failure"] - held > max(counts["success"], held)
    titles, details, fields = headline_phrases(summary)
    fields |= {part: percent(rate[part], 0) for part in ("value", "low", "high")}
    fields["broken"] = f"{counts['success']:,}"
    return Headline(
        titles["untested" if is_untested else case].format(**fields), details[case].format(**fields)
    )


def headline_phrases(summary: dict[str, Any]) -> Phrases:
    settings = summary["settings"]
    [(attack, figures)] = summary["attacks"].items()
    evaded, target = settings.get("evade"), settings.get("target")
    noun = "correct prediction" if settings["labelled"] else "prediction"
    kinds = [each.name for each in kind_results(summary, attack) if each.tested] or settings["edits"]
    cause = words_for(kinds[0]).cause if len(kinds) == 1 else "Small edits"
    fields = {
        "attacked": counted(figures["counts"]["attacked"], noun if evaded is None else "flagged row"),
        "cap": f"{settings['max_modification_rate'] * 100:.3g}%",
    }
    title, action = f"{cause} broke {{value}} of {noun}s", "flipped {broken} of {attacked}"
    if evaded is not None:
        fields["evaded"] = evaded if str(evaded).lower() in MASS_NOUNS else f"“{evaded}” text"
        title = "{value} of the {evaded} that you catch can be made to pass"
        action = "got {broken} of {attacked} past the model"
    elif target is not None:
        fields["target"] = "the target class" if isinstance(target, dict) else f"“{target}”"
        title = f"{cause} turned {{value}} of {noun}s into {{target}}"
        action = "turned {broken} of {attacked} into {target}"
    limit = "by changing at most {cap} of a text's words"
    titles = {
        "broken": title,
        "unbroken": "No attack succeeded",
        "unattacked": "No row was attacked",
        "untested": "Too many rows went untested to judge the model",
    }
    details = {
        "broken": f"The attack {action} {limit}. The 95% interval is {{low}} to {{high}}.",
        "unbroken": f"The attack {action.replace('{broken}', 'none')} {limit}. The 95% interval reaches "
        "{high}, and a larger budget or other kinds of edit may do better.",
        "unattacked": "This run says nothing about the model's robustness. Check the labels and the rows.",
    }
    return Phrases(titles, details, fields)


def _is_budget_real(summary: dict[str, Any]) -> bool:
    """Whether the user said that no attacker could ask more, so that a row which outlasts it has held."""
    return bool(summary.get("verdict", {}).get("attackers_budget"))


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def percent(share: float | None, decimals: int = 1) -> str:
    """A share that reads as 0% or 100% only when it is."""
    if share is None:
        return "n/a"
    step = 10**-decimals / 100
    if 0 < share <= step / 2:
        return f"under {step:.{decimals}%}"
    if 1 - step / 2 <= share < 1:
        return f"over {1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"
