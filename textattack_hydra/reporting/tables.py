"""A summary as a table: in the terminal, and as Markdown, LaTeX and CSV files."""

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
from textattack_hydra.reporting import markup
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


def write_tables(folder: Path, summary: dict[str, Any], examples: pd.DataFrame) -> None:
    """Write table.md, table.tex, table.csv and examples.csv into the run folder."""
    (folder / "table.md").write_text(_markdown(summary), "utf-8")
    (folder / "table.tex").write_text(_latex(summary), "utf-8")
    write_sheets(folder, flattened(summary), examples)


def write_sheets(folder: Path, lines: Sequence[dict[str, Any]], examples: pd.DataFrame) -> None:
    header = list(dict.fromkeys(name for line in lines for name in line))
    write_sheet(folder / "table.csv", header, ([line.get(name) for name in header] for line in lines))
    examples = examples.drop(columns=["run", "unit", "progress"])
    cells = examples.astype(object).where(examples.notna(), None)
    write_sheet(folder / "examples.csv", list(cells), cells.itertuples(index=False))


def print_table(summary: dict[str, Any]) -> None:
    console = _console()
    if len(summary["attacks"]) == 1:
        title, detail = map(printable, headline(summary))
        console.print(Text.assemble((title, "bold"), "\n", detail, "\n"))
    columns = columns_of(summary)
    for part in ([c for c in columns if not c.quality], [c for c in columns if c.quality]):
        if part:
            print_grid(["Attack", *(column.heading for column in part)], _attack_rows(summary, part))
    if kinds := _kind_rows(summary):
        print_grid(KIND_HEADINGS, kinds)
    print_notes(warnings_of(summary), _notes(summary))


def print_notes(warnings: Iterable[str], notes: Iterable[str]) -> None:
    console = _console()
    for warning in warnings:
        console.print(Text(printable(warning), "bold yellow"))
    for note in notes:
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


def columns_of(summary: dict[str, Any]) -> list[Column]:
    return [
        column
        for column in COLUMNS
        if column.quality in (None, *summary["quality_tools"])
        and (len(summary["attacks"]) > 1 or not column.key.startswith("common_"))
    ]


def tested_cell(figures: dict[str, Any], column: Column) -> Cell:
    """Marked if it differs from the first attack's."""
    value, interval = estimate_cell(figures[column.key], column)
    p = (figures["versus_first"] or {}).get(column.key, {}).get("p")
    return value + "†" * (p is not None and p < SIGNIFICANT), interval


def marked(summary: dict[str, Any], attack: str) -> str:
    return attack + "‡" * (attack in summary["own_edits"])


def _attack_rows(summary: dict[str, Any], columns: Sequence[Column]) -> list[tuple[str, list[Cell]]]:
    return [
        (marked(summary, name), [tested_cell(figures, column) for column in columns])
        for name, figures in summary["attacks"].items()
    ]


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


def warnings_of(summary: dict[str, Any]) -> list[str]:
    """Each caveat once, with the attacks that it concerns unless it concerns all."""
    concerned: dict[str, list[str]] = {}
    for name, figures in summary["attacks"].items():
        found = caveats(summary, name)
        broken = figures["words_changed"]["n"]
        if not broken:
            found.append("No row was broken.")
        for column in columns_of(summary):
            if column.quality and (measured := figures[column.key]["n"]) < broken:
                found.append(f"The {column.quality} figures cover {measured:,} of {broken:,} successes.")
        for caveat in dict.fromkeys(found):
            concerned.setdefault(caveat, []).append(name)
    return [
        caveat if len(names) == len(summary["attacks"]) else f"{', '.join(names)}: {caveat}"
        for caveat, names in concerned.items()
    ]


def _notes(summary: dict[str, Any]) -> list[str]:
    name, first = next(iter(summary["attacks"].items()))
    notes = [rows_note(summary)]
    notes.append("Brackets hold 95% intervals. Queries and seconds are means that include failures.")
    if len(summary["attacks"]) > 1:
        common = first["common_modification_rate"]["n"]
        notes += [f"Common rows: the {common:,} that every attack broke.", dagger_note(name)]
    return notes + own_edits_note(summary["own_edits"]) + tool_notes(summary)


def rows_note(summary: dict[str, Any]) -> str:
    first = next(iter(summary["attacks"].values()))
    clean = first["clean_accuracy"]
    note = f"{counted(first['success_rate']['n'], 'row')} attacked, of {summary['rows']:,}."
    if clean["n"]:
        whose = " in the evaded class" * bool(summary["settings"].get("evade"))
        note += f" Clean accuracy{whose} {clean['value']:.1%} [{clean['low']:.1%}, {clean['high']:.1%}]."
    return note + " The model's own predictions serve as labels." * (not summary["settings"]["labelled"])


def dagger_note(first: str) -> str:
    return f"† differs from {first} at p < {SIGNIFICANT} (McNemar for success, otherwise Wilcoxon)."


def own_edits_note(attacks: Iterable[str]) -> list[str]:
    names = ", ".join(dict.fromkeys(attacks))
    return [f"‡ kept its own edits and constraints, so more than the search differs: {names}."] * bool(names)


def tool_notes(summary: dict[str, Any]) -> list[str]:
    return [f"{metric.capitalize()}: {tool}." for metric, tool in summary["quality_tools"].items()]


def _markdown(summary: dict[str, Any]) -> str:
    def grid(headings: Sequence[str], rows: Iterable[tuple[str, Sequence[Cell]]]) -> str:
        lines = ([name, *(" ".join(cell).strip() for cell in cells)] for name, cells in rows)
        return markup.markdown_grid(headings, lines)

    blocks = []
    if len(summary["attacks"]) == 1:
        title, detail = map(markup.as_markdown, headline(summary))
        blocks.append(f"**{title}.** {detail}")
    columns = columns_of(summary)
    blocks.append(grid(["Attack", *(column.heading for column in columns)], _attack_rows(summary, columns)))
    if kinds := _kind_rows(summary):
        blocks.append(grid(KIND_HEADINGS, kinds))
    return "\n\n".join([*blocks, markup.markdown_notes(warnings_of(summary), _notes(summary))]) + "\n"


def _latex(summary: dict[str, Any]) -> str:
    columns, body = columns_of(summary), []
    for name, cells in _attack_rows(summary, columns):
        body.append(markup.latex_row([name, *(value for value, _ in cells)]))
        body.append("".join(rf" & {{\scriptsize {interval}}}" for _, interval in cells) + r" \\")
    caption = " ".join(warnings_of(summary) + _notes(summary))
    headings = ["Attack", *(column.heading for column in columns)]
    return f"{markup.LATEX_PACKAGES}\n{markup.latex_float(caption, headings, body)}"


def flattened(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """A line of a spreadsheet for each attack."""
    lines = []
    for name, figures in summary["attacks"].items():
        line = {"attack": name, "own_edits": name in summary["own_edits"], **figures["counts"]}
        for key, estimate in figures.items():
            if estimate and "value" in estimate:
                line[key] = estimate["value"]
                line |= {
                    f"{key}_{part}": estimate[part] for part in ("low", "high", "spread") if part in estimate
                }
        lines.append(line | {f"{key}_p": test["p"] for key, test in (figures["versus_first"] or {}).items()})
    return lines
