"""A summary as a table: in the terminal, and as Markdown, LaTeX and CSV files."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from textattack_hydra.files.tables import write_sheet
from textattack_hydra.messages import counted, printable
from textattack_hydra.reporting.kinds import kind_results
from textattack_hydra.reporting.wording import caveats, headline

SIGNIFICANT = 0.05

Cell = tuple[str, str]  # a figure and its interval


class Column(NamedTuple):
    key: str
    heading: str
    decimals: int
    scale: int = 1
    quality: str | None = None  # the quality metric that it needs


COLUMNS = (
    Column("success_rate", "Success %", 1, 100),
    Column("accuracy_under_attack", "Still right %", 1, 100),
    Column("modification_rate", "Words changed %", 2, 100),
    Column("common_modification_rate", "On common rows %", 2, 100),
    Column("queries", "Queries", 0),
    Column("seconds", "Seconds", 2),
    Column("valid_success_rate", "Valid success %", 1, 100, quality="validity"),
    Column("similarity", "Similarity", 3, quality="similarity"),
    Column("perplexity", "Perplexity", 0, quality="perplexity"),
    Column("grammar_error_rise", "Rise in grammar errors %", 1, 100, quality="grammar"),
    Column("grammar_errors_added", "Errors added per text", 2, quality="grammar"),
)
BROKEN_ALONE = Column("success_rate", "Success alone %", 1, 100)
KIND_HEADINGS = ("Kind of edit", BROKEN_ALONE.heading, "Rows tested")
LATEX_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a line, these two would be read as part of the \\ before it
        "*": "{*}",
        "†": r"\textsuperscript{\dag}",
    }
)


def write_tables(folder: Path, summary: dict[str, Any], examples: pd.DataFrame) -> None:
    """Write table.md, table.tex, table.csv and examples.csv into the run folder."""
    (folder / "table.md").write_text(_markdown(summary), "utf-8")
    (folder / "table.tex").write_text(_latex(summary), "utf-8")
    flat = [_flatten(name, figures) for name, figures in summary["attacks"].items()]
    header = list(flat[-1])  # the first attack has no tests against itself
    write_sheet(folder / "table.csv", header, ([row.get(name) for name in header] for row in flat))
    examples = examples.drop(columns=["run", "progress"])
    cells = examples.astype(object).where(examples.notna(), None)
    write_sheet(folder / "examples.csv", list(cells), cells.itertuples(index=False))


def print_table(summary: dict[str, Any]) -> None:
    console = _console()
    if len(summary["attacks"]) == 1:
        title, detail = map(printable, headline(summary))
        console.print(Text.assemble((title, "bold"), "\n", detail, "\n"))
    columns = _columns(summary)
    for part in ([c for c in columns if not c.quality], [c for c in columns if c.quality]):
        if part:
            rows = [(name, [_cell(each, c) for c in part]) for name, each in summary["attacks"].items()]
            print_grid(["Attack", *(column.heading for column in part)], rows)
    if kinds := _kind_rows(summary):
        print_grid(KIND_HEADINGS, kinds)
    for warning in _warnings(summary):
        console.print(Text(printable(warning), "bold yellow"))
    for note in _notes(summary):
        console.print(Text(printable(note)))


def print_grid(headings: Sequence[str], rows: Iterable[tuple[str, Sequence[Cell]]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(headings[0], overflow="fold", max_width=24)
    for heading in headings[1:]:
        table.add_column(textwrap.fill(heading, 12), justify="right", overflow="fold")
    for name, cells in rows:
        table.add_row(
            Text(printable(name), "bold"),
            *(Text.assemble(value, "\n", (interval, "dim")) for value, interval in cells),
        )
    _console().print(table, "")


def estimate_cell(estimate: Mapping[str, Any], column: Column) -> Cell:
    value, low, high = (
        None if estimate[part] is None else f"{estimate[part] * column.scale:.{column.decimals}f}"
        for part in ("value", "low", "high")
    )
    return value or "n/a", f"[{low}, {high}]" if low and high else ""


def _console() -> Console:
    console = Console(highlight=False)
    console.width = min(console.width, 100) if console.is_terminal else 100
    return console


def _columns(summary: dict[str, Any]) -> list[Column]:
    return [
        column
        for column in COLUMNS
        if column.quality in (None, *summary["quality_tools"])
        and (len(summary["attacks"]) > 1 or not column.key.startswith("common_"))
    ]


def _cell(figures: dict[str, Any], column: Column) -> Cell:
    """Marked if it differs from the first attack's."""
    value, interval = estimate_cell(figures[column.key], column)
    p = (figures["versus_first"] or {}).get(column.key, {}).get("p")
    return value + "†" * (p is not None and p < SIGNIFICANT), interval


def _kind_rows(summary: dict[str, Any]) -> list[tuple[str, list[Cell]]]:
    return [
        (
            kind.name if len(summary["attacks"]) == 1 else f"{attack}: {kind.name}",
            [
                estimate_cell(kind.rate, BROKEN_ALONE) if kind.tested else ("not tested", ""),
                (f"{kind.tested:,} of {kind.rate['n']:,}", ""),
            ],
        )
        for attack in summary["attacks"]
        for kind in kind_results(summary, attack)
    ]


def _warnings(summary: dict[str, Any]) -> list[str]:
    """Each caveat once, with the attacks that it concerns unless it concerns all."""
    concerned: dict[str, list[str]] = {}
    for name, figures in summary["attacks"].items():
        found = caveats(summary, name)
        successes = figures["counts"]["success"]
        if not successes:
            found.append("No row was broken.")
        for column in _columns(summary):
            if column.quality and (measured := figures[column.key]["n"]) < successes:
                found.append(f"The {column.quality} figures cover {measured:,} of {successes:,} successes.")
        for caveat in dict.fromkeys(found):
            concerned.setdefault(caveat, []).append(name)
    return [
        caveat if len(names) == len(summary["attacks"]) else f"{', '.join(names)}: {caveat}"
        for caveat, names in concerned.items()
    ]


def _notes(summary: dict[str, Any]) -> list[str]:
    name, first = next(iter(summary["attacks"].items()))
    clean = first["clean_accuracy"]
    notes = [f"{counted(first['counts']['attacked'], 'row')} attacked, of {summary['rows']:,}."]
    if clean["n"]:
        notes[0] += f" Clean accuracy {clean['value']:.1%} [{clean['low']:.1%}, {clean['high']:.1%}]."
    if not summary["settings"]["labelled"]:
        notes[0] += " The model's own predictions serve as labels."
    notes.append("Brackets hold 95% intervals. Queries and seconds are means that include failures.")
    if len(summary["attacks"]) > 1:
        common = first["common_modification_rate"]["n"]
        notes.append(f"Common rows: the {common:,} that every attack broke.")
        notes.append(f"† differs from {name} at p < {SIGNIFICANT} (McNemar for success, otherwise Wilcoxon).")
    return notes + [f"{metric.capitalize()}: {tool}." for metric, tool in summary["quality_tools"].items()]


def _markdown(summary: dict[str, Any]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$#!]", r"\\\g<0>", printable(text))

    def grid(headings: Sequence[str], rows: Iterable[tuple[str, Sequence[Cell]]]) -> str:
        lines = [headings, [":--", *["--:"] * (len(headings) - 1)]]
        lines += [[escape(name), *(" ".join(cell).strip() for cell in cells)] for name, cells in rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    blocks = []
    if len(summary["attacks"]) == 1:
        title, detail = map(escape, headline(summary))
        blocks.append(f"**{title}.** {detail}")
    columns = _columns(summary)
    rows = [(name, [_cell(each, column) for column in columns]) for name, each in summary["attacks"].items()]
    blocks.append(grid(["Attack", *(column.heading for column in columns)], rows))
    if kinds := _kind_rows(summary):
        blocks.append(grid(KIND_HEADINGS, kinds))
    notes = [f"- **{escape(warning)}**" for warning in _warnings(summary)]
    notes += [f"- {escape(note)}" for note in _notes(summary)]
    return "\n\n".join([*blocks, "\n".join(notes)]) + "\n"


def _latex(summary: dict[str, Any]) -> str:
    def escape(text: str) -> str:
        return printable(text).translate(LATEX_ESCAPES)

    columns = _columns(summary)
    body = []
    for name, figures in summary["attacks"].items():
        cells = [_cell(figures, column) for column in columns]
        body.append(" & ".join([escape(name), *(escape(value) for value, _ in cells)]) + r" \\")
        body.append("".join(rf" & {{\scriptsize {interval}}}" for _, interval in cells) + r" \\")
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        rf"\caption{{{escape(' '.join(_warnings(summary) + _notes(summary)))}}}",
        r"\resizebox{\linewidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        " & ".join(["Attack", *(escape(column.heading) for column in columns)]) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _flatten(name: str, figures: dict[str, Any]) -> dict[str, Any]:
    row = {"attack": name, **figures["counts"]}
    for key, estimate in figures.items():
        if estimate and "value" in estimate:
            row |= {key: estimate["value"], f"{key}_low": estimate["low"], f"{key}_high": estimate["high"]}
    return row | {f"{key}_p": test["p"] for key, test in (figures["versus_first"] or {}).items()}
