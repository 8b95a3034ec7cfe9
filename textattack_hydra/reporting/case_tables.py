"""The table of a paper, with a block for each case: in the terminal, and as Markdown, LaTeX and CSV files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from textattack_hydra.evaluation.metrics import success_at
from textattack_hydra.messages import counted, few
from textattack_hydra.reporting import markup, tables
from textattack_hydra.reporting.tables import COLUMNS, Column

NAME_HEADINGS = ("Data", "Model", "Attack")
NAMES = ("data", "model", "data_source", "model_source")
POOLED = "All, pooled"
LINES_A_FLOAT = 36  # LaTeX cuts off what does not fit on a page
COLUMNS_ON_SCREEN = 5


class Block(NamedTuple):
    data: str
    model: str
    findings: dict[str, Any]


def write_case_tables(folder: Path, summary: dict[str, Any], examples: pd.DataFrame) -> None:
    """Write table.md, table.tex, table.csv and examples.csv into the table's folder."""
    (folder / "table.md").write_text(_markdown(summary), "utf-8")
    (folder / "table.tex").write_text(_latex(summary), "utf-8")
    lines = [
        {name: block.findings.get(name) for name in NAMES} | {"data": block.data} | line
        for block in _blocks(summary)
        for line in tables.flattened(block.findings)
    ]
    tables.write_sheets(folder, lines, examples)


def print_case_tables(summary: dict[str, Any]) -> None:
    columns = _columns(summary)
    for data, model, findings in _blocks(summary):
        tables.print_notes([], [f"{data}: {model}" if model else data])
        for start in range(0, len(columns), COLUMNS_ON_SCREEN):
            part = columns[start : start + COLUMNS_ON_SCREEN]
            rows = [
                (tables.marked(findings, name), [_cell(figures, column) for column in part])
                for name, figures in findings["attacks"].items()
            ]
            tables.print_grid(["Attack", *(column.heading for column in part)], rows)
    tables.print_notes(_warnings(summary), _notes(summary) + _sources(summary))


def _blocks(summary: dict[str, Any]) -> list[Block]:
    blocks = [Block(case["data"], case["model"], case) for case in summary["cases"]]
    return blocks + [Block(POOLED, "", summary["pooled"])] * bool(summary["pooled"])


def _columns(summary: dict[str, Any]) -> list[Column]:
    figures = [each for case in summary["cases"] for each in case["attacks"].values()]
    shown = {column for case in summary["cases"] for column in tables.columns_of(case)}
    success, *rest = (each for each in COLUMNS if each in shown and each.key != "accuracy_under_attack")
    within = [Column(success_at(budget), f"Within {budget:,}", 1, 100) for budget in summary["budgets"]]
    return [success, *(column for column in within if any(column.key in each for each in figures)), *rest]


def _cell(figures: dict[str, Any], column: Column) -> tables.Cell:
    if column.key not in figures:
        return "n/a", ""
    value, interval = tables.tested_cell(figures, column)
    if (spread := figures[column.key]["spread"]) is not None:
        value += f" ± {spread * column.scale:.{column.decimals}f}"
    return value, interval


def _headings(summary: dict[str, Any]) -> list[str]:
    success, *rest = (column.heading for column in _columns(summary))
    return [*NAME_HEADINGS, success, "95% interval", *rest]


def _lines(summary: dict[str, Any]) -> Iterator[list[list[str]]]:
    """Those of each block. Only success has its interval, or the table would not fit on a page."""
    columns = _columns(summary)
    for data, model, findings in _blocks(summary):
        lines: list[list[str]] = []
        for name, figures in findings["attacks"].items():
            success, *rest = (_cell(figures, column) for column in columns)
            names = ["", ""] if lines else [data, model]
            lines.append([*names, tables.marked(findings, name), *success, *(value for value, _ in rest)])
        yield lines


def _markdown(summary: dict[str, Any]) -> str:
    lines = [line for block in _lines(summary) for line in block]
    grid = markup.markdown_grid(_headings(summary), lines, len(NAME_HEADINGS))
    return f"{grid}\n\n{markup.markdown_notes(_warnings(summary), _notes(summary) + _sources(summary))}\n"


def _latex(summary: dict[str, Any]) -> str:
    """The sources and the warnings grow with the table, so they follow it as a paragraph."""
    bodies: list[list[str]] = [[]]
    for lines in _lines(summary):
        if bodies[-1] and len(bodies[-1]) + len(lines) > LINES_A_FLOAT:
            bodies.append([])
        bodies[-1] += [r"\midrule"] * bool(bodies[-1]) + list(map(markup.latex_row, lines))
    captions = [" ".join(_notes(summary)), *["Continued."] * (len(bodies) - 1)]
    floats = [
        markup.latex_float(caption, _headings(summary), body, len(NAME_HEADINGS))
        for caption, body in zip(captions, bodies, strict=True)
    ]
    after = map(markup.as_latex, _sources(summary) + _warnings(summary))
    return "\n".join([markup.LATEX_PACKAGES, *floats, *after]) + "\n"


def _notes(summary: dict[str, Any]) -> list[str]:
    cases, seeds = summary["cases"], len(summary["seeds"])
    notes = [f"Means over {seeds} seeds of the search, ± their standard deviation."] * (seeds > 1)
    notes.append("Brackets hold 95% intervals. Intervals and tests count each row once.")
    if any(column not in COLUMNS for column in _columns(summary)):
        notes.append("Within N: success within N queries a row.")
    notes.append("Queries and seconds are means that include failures.")
    if any(len(case["attacks"]) > 1 for case in cases):
        notes += [
            "Common rows: those that every attack broke.",
            tables.dagger_note("its block's first attack"),
        ]
    notes += tables.own_edits_note([name for case in cases for name in case["own_edits"]])
    return notes + list(dict.fromkeys(note for case in cases for note in tables.tool_notes(case)))


def _sources(summary: dict[str, Any]) -> list[str]:
    def named(case: dict[str, Any], key: str) -> str:
        return case[key] + f" ({case[f'{key}_source']})" * (case[key] != case[f"{key}_source"])

    notes = []
    for case in summary["cases"]:
        settings = case["settings"]
        notes.append(
            f"Model {named(case, 'model')} on {named(case, 'data')}: "
            f"{tables.rows_note(case)} Substitutes: {settings['substitutes']}. "
            f"Budget: {settings['budget']:,} queries."
            + " The attack is targeted."
            * (settings["target"] is not None)
        )
    return notes


def _warnings(summary: dict[str, Any]) -> list[str]:
    seeds, found = len(summary["seeds"]), []
    if waiting := summary["not_begun"]:
        names = few(f"{model} on {data}" for data, model in waiting)
        found.append(f"The table is unfinished: {counted(len(waiting), 'case')} not begun ({names}).")
    for case in summary["cases"]:
        where = f"{case['model']} on {case['data']}" + f", adding up {seeds} seeds" * (seeds > 1)
        found += [f"{where}: {each}" for each in tables.warnings_of(case | {"rows": case["rows"] * seeds})]
    return found
