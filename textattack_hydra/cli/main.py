"""The parser. Commands import their work when they run, so that `--help` answers at once."""

import argparse
import gc
import io
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from importlib.metadata import version
from typing import Any

from textattack_hydra.catalogue import SHIPPED, runnable
from textattack_hydra.cli import commands
from textattack_hydra.cli.options import StoreOnce, add_options, names, numbers
from textattack_hydra.commands.options import (
    AUDIT_DEFAULTS,
    HARDEN_DEFAULTS,
    TRANSFER_OPTIONS,
    HardeningOptions,
)
from textattack_hydra.errors import HydraError, SetupError
from textattack_hydra.evaluation.options import TABLE_BUDGETS, MetricOptions
from textattack_hydra.messages import printable
from textattack_hydra.runs.settings import OPTION_GROUPS

DATA_HELP = "CSV, TSV, JSON, JSON Lines, Parquet or Excel file, or a Hub data set as NAME[:CONFIG][:SPLIT]"
MODEL_HELP = "Hub name, folder, file.py:name, or the URL of a hosted model"
ATTACK_HELP = "any attack of compare (default: the fast search, learning across rows)"
ATTACKS_HELP = (
    f"{', '.join(runnable('score'))}; from labels alone {', '.join(runnable('decision'))}; "
    f"{SHIPPED}:RECIPE as it ships; or your own, as FILE.py:NAME"
)
RUN_GROUPS = OPTION_GROUPS | {"metrics": MetricOptions}
COMMON = ("text_column", "label_column", "rows", "classes", "budget", "edits", "device")


def script() -> int:
    """The `hydratext` program. Collecting the libraries' objects as they are imported takes seconds."""
    gc.set_threshold(100_000)
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    command = options.pop("command")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a CI log may be ASCII, and class names are not
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return command(**options) or commands.PASSED
    except HydraError as error:
        print(printable(f"hydratext: {error}"), file=sys.stderr)
        return commands.BAD_SETUP if isinstance(error, SetupError) else commands.BROKEN
    except KeyboardInterrupt:
        print("hydratext: interrupted. Run the same command to go on.", file=sys.stderr)
        return commands.INTERRUPTED
    except OSError as error:  # a full disk, say
        print(printable(f"hydratext: {error}"), file=sys.stderr)
        return commands.BROKEN
    except Exception:  # Python's own exit code, 1, would read as a weak model
        traceback.print_exc()
        return commands.BROKEN


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("hydratext", description="Find out how easily a text classifier breaks.")
    parser.add_argument("--version", action="version", version=version("textattack-hydra"))
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    audit = _command(choices, "audit", commands.audit)
    _add_run_arguments(audit)
    audit.add_argument("--attack", help=ATTACK_HELP)
    _add_gate_arguments(audit.add_argument_group("gate"))
    add_options(
        audit, RUN_GROUPS, AUDIT_DEFAULTS, common=(*COMMON, "max_queries", "evade", "threshold", "protect")
    )
    audit.epilog = "Exit codes: 0 done, 1 the gate failed, 2 a mistake in the set-up, 3 broken or undecided."

    compare = _command(choices, "compare", commands.compare)
    _add_run_arguments(compare)
    compare.usage = "%(prog)s DATA --model MODEL --out DIR --attacks A,B,... [options]"
    compare.add_argument("--attacks", required=True, type=names, metavar="A,B,...", help=ATTACKS_HELP)
    add_options(compare, RUN_GROUPS, common=(*COMMON, "substitutes", "metrics"))

    table = _command(choices, "table", commands.table)
    _add_table_arguments(table)
    shared = {entry.name for group in RUN_GROUPS.values() for entry in fields(group)} - {"search_seed"}
    add_options(table, RUN_GROUPS, only=shared, common=("rows", "budget", "substitutes", "device", "metrics"))

    transfer = _command(choices, "transfer", commands.transfer)
    transfer.add_argument("run", help="a run folder")
    transfer.add_argument("--model", required=True, help=MODEL_HELP)
    transfer.add_argument("--out", metavar="DIR", help="folder for transfer.json")
    add_options(transfer, OPTION_GROUPS, only=TRANSFER_OPTIONS)

    harden = _command(choices, "harden", commands.harden)
    _add_run_arguments(harden)
    harden.add_argument("--held-out", metavar="DATA", help="rows to judge on; --rows of them are attacked")
    harden.add_argument(
        "--retrained", metavar="MODEL", help="the model that you trained on the enlarged file"
    )
    harden.add_argument("--attack", help=ATTACK_HELP)
    add_options(harden, {"hardening": HardeningOptions})
    add_options(harden, RUN_GROUPS, HARDEN_DEFAULTS, common=COMMON)

    report = _command(choices, "report", commands.report)
    report.add_argument("run", help="a run folder, or the folder of a table")
    report.add_argument("--device", default="cpu", help="torch device of the metrics' models")
    report.add_argument("--decisions", metavar="FILE", help="your decisions, saved from the report")
    add_options(report, {"metrics": MetricOptions})

    review = choices.add_parser("review", help="Let people judge the examples.")
    steps = review.add_subparsers(required=True, metavar="STEP")
    write = _command(steps, "write", commands.write_review)
    write.add_argument("runs", nargs="+", metavar="RUN", help="run folders")
    write.add_argument("--out", required=True, metavar="DIR", help="folder for the sheet and its key")
    write.add_argument("--examples", type=int, metavar="N", help="most examples of each attack")
    write.add_argument("--seed", type=int, default=0, metavar="N", help="decides the sample and its order")
    read = _command(steps, "read", commands.read_review)
    read.add_argument("folder", metavar="DIR", help="the folder that `review write` made")
    read.add_argument("sheets", nargs="+", metavar="SHEET", help="one filled sheet for each rater")
    read.add_argument("--encoding", help="encoding of sheets that are not UTF-8")
    return parser


def _command(choices: Any, name: str, command: Callable[..., int | None]) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = choices.add_parser(
        name,
        help=command.__doc__,
        description=command.__doc__,
        formatter_class=partial(argparse.HelpFormatter, max_help_position=30),
    )
    parser.set_defaults(command=command)
    parser.register("action", None, StoreOnce)
    return parser


def _add_gate_arguments(gate: Any) -> None:
    floor = {"type": float, "metavar": "SHARE"}
    gate.add_argument("--fail-under", **floor, help="exit with 1 if accuracy under attack is lower (0 to 1)")
    gate.add_argument("--class-fail-under", **floor, help="the same, for each class")
    gate.add_argument(
        "--baseline", metavar="RUN", help="an earlier audit: take its rows and settings, exit with 1 if worse"
    )
    gate.add_argument(
        "--attackers-budget",
        action="store_true",
        help="count a row that outlasts --budget as held, not as unsettled",
    )
    gate.add_argument(
        "--clean-rows",
        type=int,
        metavar="N",
        help="further rows to ask about unedited, for a later --baseline",
    )


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --model MODEL --out DIR [options]"
    parser.add_argument("data", help=DATA_HELP)
    parser.add_argument("--model", required=True, help=MODEL_HELP)
    parser.add_argument("--out", required=True, metavar="DIR", help="the run folder; running again resumes")


def _add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [PLAN] --out DIR [options]"
    parser.add_argument("plan", nargs="?", help="TOML file of the table; options replace its top-level keys")
    parser.add_argument("--out", required=True, metavar="DIR", help="its folder; running again resumes")
    add = partial(parser.add_argument, default=argparse.SUPPRESS, action="extend")
    repeated = partial(add, action="append", metavar="[NAME=]SOURCE")
    repeated("--data", help=f"{DATA_HELP}; repeat it for more")
    repeated("--model", dest="models", help=f"{MODEL_HELP}; repeat it for more")
    add("--attacks", type=names, metavar="A,B,...", help=ATTACKS_HELP)
    add("--seeds", type=numbers, metavar="N,N,...", help="of the search; the rows stay the same (default: 0)")
    budgets = f"queries within which success is also given (default: {','.join(map(str, TABLE_BUDGETS))})"
    add("--budgets", type=numbers, metavar="N,N,...", help=budgets)
