"""From a run's records to one row of numbers each, and from those to a summary. Rates are fractions."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import asdict

from textattack_hydra.evaluation import statistics
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import Run, read_run
from textattack_hydra.store.table import Case, is_table, read_layout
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
    "unit": object,  # the same in every run that has the row, whatever its seed or model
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
    """One row for each record, in the order of the run's attacks and then of its rows. No texts.

    A folder of `table` gives those of all its runs, with the columns `data`, `model` and `seed`.
    """
    if not is_table(folder):
        return examples_of(read_run(folder))
    layout = read_layout(folder)
    parts = [case_examples(case, layout.runs(folder, case)) for case in layout.cases]
    return pd.concat(parts, ignore_index=True)


def examples_of(run: Run) -> pd.DataFrame:
    units = _units(run.records)
    rows = (
        {"run": str(run.folder), "unit": units[record.row], **_numbers(record), **run.quality.of(record)}
        for record in run.records
    )
    return pd.DataFrame(rows, columns=list(COLUMNS), dtype=object).astype(COLUMNS)


def case_examples(case: Case, runs: Mapping[int, Run]) -> pd.DataFrame:
    """`runs` are by seed. Their folders may hold further attacks, which the table no longer lists."""
    parts = [examples_of(run).assign(seed=seed) for seed, run in runs.items()]
    nothing = pd.DataFrame(columns=[*COLUMNS, "seed"]).astype(COLUMNS | {"seed": int})
    examples = pd.concat(parts or [nothing], ignore_index=True).assign(data=case.data, model=case.model)
    return examples[examples["attack"].isin(case.attacks)]


def _units(records: Sequence[Record]) -> dict[int, str]:
    """A row goes by its text, since its file may be moved or shuffled. Copies within a run stay apart."""
    units, copies = {}, Counter[str]()
    for row, record in sorted({record.row: record for record in records}.items()):
        texts = json.dumps([record.context, record.original]).encode()
        digest = hashlib.blake2b(texts, digest_size=8).hexdigest()
        copies[digest] += 1
        units[row] = f"{digest}-{copies[digest]}"
    return units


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
        "own_edits": settings["own_edits"],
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


def summarise_examples(
    examples: pd.DataFrame, attacks: Sequence[str], budgets: Sequence[int] = ()
) -> dict[str, dict[str, Any]]:
    """The figures of each of `attacks`, tested against the first. `examples` may pool several runs.

    Each of the `budgets` adds a figure such as `success_at_50`. A column `seed` gives each a `spread`.
    """
    own = {name: examples[examples["attack"] == name].set_index(EXAMPLE) for name in attacks}
    broken_by_all = list(set.intersection(*(set(rows.index[rows["success"]]) for rows in own.values())))
    for rows in own.values():
        for size in SIZES:
            rows[f"common_{size}"] = rows[size].where(rows.index.isin(broken_by_all))
    first = own[attacks[0]]
    return {
        name: {
            **_counts(rows),
            **_figures(rows, budgets),
            "versus_first": None if rows is first else _paired_tests(rows, first, budgets),
        }
        for name, rows in own.items()
    }


def success_at(budget: int) -> str:
    return f"success_at_{budget}"


def _figures(rows: pd.DataFrame, budgets: Sequence[int]) -> dict[str, dict[str, Any]]:
    units, errors, added = rows["unit"], rows["original_grammar_errors"], rows["grammar_errors_added"]
    shares = _accuracies(rows) | _successes(rows, budgets)
    means = {name: rows[name].where(rows["attacked"]) for name in ("queries", "seconds", *SUCCESS_MEANS)}
    figures: dict[str, Any] = {
        **{name: statistics.share(outcomes, units) for name, outcomes in shares.items()},
        **{name: statistics.mean(values, units) for name, values in means.items()},
        "grammar_error_rise": statistics.rise(errors, errors + added, units),
    }
    if "seed" in rows:
        by_seed = pd.DataFrame(shares | means).groupby(rows["seed"].to_numpy()).mean()
        errors_by_seed = errors.groupby(rows["seed"].to_numpy()).mean()
        by_seed["grammar_error_rise"] = by_seed["grammar_errors_added"] / errors_by_seed.replace(0, np.nan)
        for name, spread in by_seed.std().items():
            figures[name]["spread"] = None if np.isnan(spread) else round(float(spread), 12)
    return figures


def _accuracies(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """1, 0, or NaN where a row does not count. One with an error is neither for the model nor against it."""
    held = rows["correct"] & ~rows["success"]
    outcomes = {
        "clean_accuracy": rows["correct"],
        "accuracy_under_attack": held,
        "accuracy_if_inconclusive_broke": held & ~_is_inconclusive(rows),
    }
    return {name: each.astype(float).where(rows["status"] != "error") for name, each in outcomes.items()}


def _successes(rows: pd.DataFrame, budgets: Sequence[int]) -> dict[str, pd.Series]:
    is_rated = rows["validity"][rows["success"]].notna().all()
    outcomes = {
        "success_rate": rows["success"],
        **{success_at(budget): rows["queries_to_success"] <= budget for budget in budgets},
        "valid_success_rate": (rows["validity"] >= PASS_MARK) * (1 if is_rated else np.nan),
    }
    return {name: each.astype(float).where(rows["attacked"]) for name, each in outcomes.items()}


def _is_inconclusive(rows: pd.DataFrame) -> pd.Series:
    return (rows["status"] == "failure") & rows["stop_reason"].isin(INCONCLUSIVE)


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
        "inconclusive": int(_is_inconclusive(rows).sum()),
        "proven_minimal": int((rows["success"] & rows["proven_minimal"]).sum()),
    }
    return {"counts": counts, "stop_reasons": reasons}


def _paired_tests(
    rows: pd.DataFrame, first: pd.DataFrame, budgets: Sequence[int]
) -> dict[str, statistics.PairedTest]:
    ours, theirs = rows[rows["attacked"]].align(first[first["attacked"]], join="inner", axis=0)
    won, lost, units = _successes(ours, budgets), _successes(theirs, budgets), ours["unit"]
    return {
        **{
            name: statistics.mcnemar(won[name], lost[name], units)
            for name in ("success_rate", *map(success_at, budgets))
        },
        **{name: statistics.wilcoxon(ours[name], theirs[name], units) for name in PAIRED},
    }
