"""Data sets by models by seeds, as the table of a paper."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_hydra.commands.compare import compare
from textattack_hydra.commands.report import OUTPUTS, report_table
from textattack_hydra.commands.tabulation.plan import Planned, about, plan_cases, read_plan
from textattack_hydra.errors import SetupError
from textattack_hydra.messages import printable
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.store.folder import earlier_manifest, locked, refuse_overwriting
from textattack_hydra.store.manifest import MANIFEST
from textattack_hydra.store.table import LAYOUT, RUNS


def table(out: str | Path, plan: str | Path | None = None, **keys: Any) -> dict[str, Any]:
    """Run `compare` for each data set, model and seed, and write one table of them all.

    The keys are `data`, `models`, `attacks`, `seeds`, `budgets` and the options of `compare`. They replace
    those at the top of the TOML file `plan`. Returns what is written to summary.json.
    """
    out = Path(out)
    layout, planned = plan_cases((read_plan(plan) if plan else {}) | keys)
    if (out / MANIFEST).exists():
        raise SetupError(f"{out} holds a single run. Use another --out.")
    refuse_overwriting(out, LAYOUT, (*OUTPUTS, RUNS))
    samples = [_checked_rows(each, out, layout.seeds) for each in planned]
    # torch takes seconds to import, so files are checked first.
    from textattack_hydra.commands.tabulation.models import Models

    models = Models(out)
    for each, sample in zip(planned, samples, strict=True):
        with about(each.title):
            models.check(each, sample)
    with locked(out):
        layout.write(out)
        models.record(planned)
        for place, each in enumerate(planned):
            models.keep_only(planned[place:])
            for seed in layout.seeds:
                if not each.settings.quiet:
                    title = f"Case {place + 1} of {len(planned)}: {each.title}, seed {seed}"
                    print(printable(title), file=sys.stderr)
                with about(each.title):
                    model, folder = models.of(each.settings), each.case.folder(out, seed)
                    compare(each.data, model, folder, each.attacks, search_seed=seed, **each.options)
        return report_table(out)


def _checked_rows(planned: Planned, out: Path, seeds: Sequence[int]) -> Sample:
    """Also refuses options that the case's earlier runs did not have, or its seeds would differ in more."""
    settings = planned.settings
    with about(planned.title):
        rows = open_rows(planned.data, settings.columns, settings.encoding)
        unchanging = {k: v for k, v in settings.describe().items() if k not in ("model", "search_seed")}
        for folder in (planned.case.folder(out, seed) for seed in seeds):
            if earlier := earlier_manifest(folder):
                earlier.refuse_changes(folder, unchanging, {"data": rows.fingerprint})
        return Sample(rows, settings)
