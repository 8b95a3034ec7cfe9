"""From a run's records to one row of numbers each, and from those to a summary. Rates are fractions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import asdict

from textattack_hydra.evaluation import statistics
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import Run, read_run
from textattack_hydra.validator.cases import PASS_MARK

# Failures of the run and not of the search: they are no evidence that the model is robust.
INCONCLUSIVE = [stop.value for stop in Stop if stop.ending in ("untested", "unanswered")]
QUALITY_MEANS = ("similarity", "perplexity", "original_perplexity", "grammar_errors_added", "validity")
QUALITY_COLUMNS = (*QUALITY_MEANS, "original_grammar_errors")
SIZES = ("words_changed", "modification_rate")

EXAMPLE = ["run", "row"]  # what pairs two attacks' results, also when folders are pooled
COLUMNS: dict[str, Any] = {
    "run": object,
    "row": int,
    **dict.fromkeys(("id", "attack", "status", "stop_reason", "label", "adversarial_label"), object),
    **dict.fromkeys(("correct", "attacked", "success", "doubtful"), bool),
    "words": int,
    **dict.fromkeys(SIZES, float),
    "queries": int,
    "queries_to_success": float,
    "seconds": float,
    "proven_minimal": bool,
    "progress": object,
    **dict.fromkeys(QUALITY_COLUMNS, float),
}
# Averaged over successes, the only rows in which they are not NaN.
SUCCESS_MEANS = (*SIZES, *(f"common_{size}" for size in SIZES), "queries_to_success", *QUALITY_MEANS)
PAIRED = (
    *("modification_rate", "common_modification_rate", "queries"),
    *("similarity", "perplexity", "grammar_errors_added"),
)


def load_examples(folder: str | Path) -> pd.DataFrame:
    """One row for each record, in the order of the run's attacks and then of its rows. No texts."""
    return examples_of(read_run(folder))


def examples_of(run: Run) -> pd.DataFrame:
    rows = ({"run": str(run.folder), **_numbers(record), **run.quality.of(record)} for record in run.records)
    return pd.DataFrame(rows, columns=list(COLUMNS), dtype=object).astype(COLUMNS)


def _numbers(record: Record) -> dict[str, Any]:
    numbers = {name: value for name, value in asdict(record).items() if name in COLUMNS}
    numbers["doubtful"] = bool(record.doubtful) and record.status == "failure"
    numbers["stop_reason"] = record.stop_reason.value
    attacked = record.was_attacked
    # A row that is already in the target class is skipped whether or not the model has it right.
    spared = record.stop_reason in (Stop.ALREADY_AT_TARGET, Stop.OTHER_CLASS) and record.label in (
        None,
        record.predicted,
    )
    numbers.update(correct=attacked or spared, attacked=attacked, success=False, progress=())
    if record.status == "success":
        changed = len(record.edits)
        progress = tuple(map(tuple, record.progress)) or ((record.queries, changed),)
        numbers.update(
            success=True,
            words_changed=changed,
            modification_rate=changed / max(1, record.words),
            queries_to_success=progress[0][0],
            progress=progress,
        )
    return numbers


def at_budget(examples: pd.DataFrame, budget: int) -> pd.DataFrame:
    """The examples as they stood after `budget` queries each.

    A row that went on for longer takes the smallest success seen by then, and loses its time and quality
    figures, which belong to its final text.
    """
    result = examples.copy()
    cut = (examples["attacked"] & (examples["queries"] > budget)).to_numpy()
    changed = np.array(
        [
            min((words for queries, words in progress if queries <= budget), default=np.nan)
            for progress in examples["progress"][cut]
        ],
        dtype=float,
    )
    result.loc[cut, "words_changed"] = changed
    result["modification_rate"] = result["words_changed"] / result["words"].clip(lower=1)
    result["success"] = result["words_changed"].notna()
    result.loc[cut, ["queries", "proven_minimal", "stop_reason"]] = [budget, False, Stop.BUDGET_SPENT.value]
    result.loc[cut, ["seconds", *QUALITY_COLUMNS]] = np.nan
    lost = cut & ~result["success"].to_numpy()
    result.loc[lost, ["status", "adversarial_label", "queries_to_success"]] = ["failure", None, np.nan]
    return result


def summarise(run: Run, examples: pd.DataFrame) -> dict[str, Any]:
    """A run's findings as plain JSON data; docs/metrics.md defines each figure."""
    settings = run.manifest.settings
    attacks = summarise_examples(examples, settings["attacks"])
    if not settings["labelled"]:
        for figures in attacks.values():  # a model always agrees with itself
            figures["clean_accuracy"] = statistics.no_estimate()
    return {
        "settings": settings,
        "rows": run.manifest.rows,
        "kinds": by_kind(run),
        "quality_tools": run.quality.tools,
        "attacks": attacks,
    }


def by_kind(run: Run) -> dict[str, dict[str, dict[str, Any]]]:
    """By attack and kind of edit: the share of attacked rows that it alone breaks, and rows untested."""
    found: dict[str, dict[str, dict[str, Any]]] = {}
    for attack in run.manifest.settings["attacks"]:
        attacked = [record for record in run.records if record.attack == attack and record.was_attacked]
        found[attack] = {
            kind: {
                "success_rate": statistics.proportion(
                    sum(bool(r.kinds.get(kind)) for r in attacked), len(attacked)
                ),
                "untested": sum(record.kinds.get(kind) is None for record in attacked),
            }
            for kind in run.manifest.settings["edits"]
            if run.manifest.format_version > 1
        }
    return found


def summarise_examples(examples: pd.DataFrame, attacks: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The figures of each of `attacks`, tested against the first. `examples` may pool several runs."""
    own = {name: examples[examples["attack"] == name].set_index(EXAMPLE) for name in attacks}
    broken_by_all = list(set.intersection(*(set(rows.index[rows["success"]]) for rows in own.values())))
    for rows in own.values():
        for size in SIZES:
            rows[f"common_{size}"] = rows[size].where(rows.index.isin(broken_by_all))
    first = own[attacks[0]]
    return {
        name: {
            **_counts(rows),
            **accuracies(rows),
            **_means(rows),
            "versus_first": None if rows is first else _paired_tests(rows, first),
        }
        for name, rows in own.items()
    }


def accuracies(rows: pd.DataFrame) -> dict[str, statistics.Estimate]:
    """The shares among one attack's rows. Rows with errors count neither for the model nor against it."""
    judged = int((rows["status"] != "error").sum())
    is_rated = bool(rows["validity"][rows["success"]].notna().all())
    correct, attacked, broken = (int(rows[column].sum()) for column in ("correct", "attacked", "success"))
    return {
        "clean_accuracy": statistics.proportion(correct, judged),
        "accuracy_under_attack": statistics.proportion(correct - broken, judged),
        "accuracy_if_inconclusive_broke": statistics.proportion(
            correct - broken - _inconclusive(rows), judged
        ),
        "success_rate": statistics.proportion(broken, attacked),
        "valid_success_rate": statistics.proportion(
            int((rows["validity"] >= PASS_MARK).sum()), attacked * is_rated
        ),
    }


def _inconclusive(rows: pd.DataFrame) -> int:
    return int(((rows["status"] == "failure") & rows["stop_reason"].isin(INCONCLUSIVE)).sum())


def _counts(rows: pd.DataFrame) -> dict[str, Any]:
    reasons = {
        status: dict(sorted(rows["stop_reason"][rows["status"] == status].value_counts().to_dict().items()))
        for status in ("success", "failure", "skipped", "error")
    }
    counts = {
        "records": len(rows),
        "attacked": int(rows["attacked"].sum()),
        **{status: sum(tally.values()) for status, tally in reasons.items()},
        "doubtful": int(rows["doubtful"].sum()),
        "inconclusive": _inconclusive(rows),
        "proven_minimal": int((rows["success"] & rows["proven_minimal"]).sum()),
    }
    return {"counts": counts, "stop_reasons": reasons}


def _means(rows: pd.DataFrame) -> dict[str, statistics.Estimate]:
    attacked = rows[rows["attacked"]]
    errors = rows["original_grammar_errors"]
    return {
        **{name: statistics.mean(attacked[name]) for name in ("queries", "seconds")},
        **{name: statistics.mean(rows[name]) for name in SUCCESS_MEANS},
        "grammar_error_rise": statistics.rise(errors, errors + rows["grammar_errors_added"]),
    }


def _paired_tests(rows: pd.DataFrame, first: pd.DataFrame) -> dict[str, statistics.PairedTest]:
    ours, theirs = rows[rows["attacked"]].align(first[first["attacked"]], join="inner", axis=0)
    return {
        "success_rate": statistics.mcnemar(ours["success"], theirs["success"]),
        **{name: statistics.wilcoxon(ours[name], theirs[name]) for name in PAIRED},
    }
