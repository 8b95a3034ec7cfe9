"""The verdict that an audit left in its folder."""

import json
from pathlib import Path
from typing import Any

from textattack_hydra.files.atomic import write_json
from textattack_hydra.store.manifest import MANIFEST

SUMMARY, PAGE, MARKDOWN = "summary.json", "report.html", "summary.md"
WITHDRAWN = "The last audit into this folder did not finish, so its records decide nothing."


def read_summary(folder: Path) -> dict[str, Any]:
    """Empty if there is none to read, since it can always be made again."""
    try:
        return dict(json.loads((folder / SUMMARY).read_bytes())) if (folder / MANIFEST).exists() else {}
    except OSError, ValueError, TypeError:
        return {}


def withdraw_verdict(folder: Path) -> None:
    """However an audit ends, even by a kill, the pass of an earlier one must not stand for it."""
    summary = read_summary(folder)
    if (verdict := summary.get("verdict")) and verdict["outcome"] == "passed":
        write_json(
            folder / SUMMARY, summary | {"verdict": verdict | {"outcome": "broken", "reason": WITHDRAWN}}
        )
        (folder / MARKDOWN).unlink(missing_ok=True)
        if verdict.get("gated") or verdict["fail_under"] is not None:
            (folder / PAGE).unlink(missing_ok=True)
