"""Tables in Markdown and LaTeX, in which users' names stay text."""

import re
from collections.abc import Iterable, Sequence

from textattack_hydra.messages import printable

LATEX_PACKAGES = r"% Needs \usepackage{booktabs,graphicx}"
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a line, these two would be read as part of the \\ before it
        "*": "{*}",
        "†": r"\textsuperscript{\dag}",
        "‡": r"\textsuperscript{\ddag}",
        "±": r"$\pm$",
    }
)


def as_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def as_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))  # or two hyphens become a dash


def markdown_grid(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> str:
    """The first columns hold `names`, and the rest figures."""
    lines = [headings, [":--"] * names + ["--:"] * (len(headings) - names)]
    lines += [[*map(as_markdown, row[:names]), *row[names:]] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown_notes(warnings: Iterable[str], notes: Iterable[str]) -> str:
    lines = [f"- **{as_markdown(warning)}**" for warning in warnings]
    return "\n".join(lines + [f"- {as_markdown(note)}" for note in notes])


def latex_row(cells: Iterable[str]) -> str:
    return " & ".join(map(as_latex, cells)) + r" \\"


def latex_float(caption: str, headings: Sequence[str], body: Iterable[str], names: int = 1) -> str:
    """`body` is in LaTeX already. A table that is wider than the page shrinks."""
    lines = [
        r"\begin{table*}",
        rf"\caption{{{as_latex(caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(headings) - names)}}}",
        r"\toprule",
        latex_row(headings),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
