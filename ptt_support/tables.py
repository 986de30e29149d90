"""Tables as CSV, HTML, Markdown and LaTeX, in which any text stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_LATEX_ESCAPES = {symbol: f"\\{symbol}" for symbol in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
    "≈": r"$\approx$",
    "–": "--",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "µ": r"$\mu$",
    "*": "{*}",
}
_LATEX = str.maketrans(_LATEX_ESCAPES)
# Markdown's symbols, what would make an address a link, and what would start a list or a heading.
_MARKDOWN = re.compile(r"[\\`*_\[\]|~$!@]|(?<=:)/|(?<=www)\.|^[-+#=]")


class Bold(str):
    """A figure that stands out in a table of Markdown or LaTeX."""

    is_bold = True  # for templates


def _inert(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, and some start a cell at each `;`."""
    return re.sub(r"(^|;)(?=\s*[=+\-@])", r"\1'", value) if isinstance(value, str) else value


def csv_table(rows: Sequence[Mapping[str, Any]]) -> str:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(_inert(key) for key in keys)
    for row in rows:
        writer.writerow(_inert(row.get(key)) for key in keys)
    text = file.getvalue()
    return text if text.isascii() else "\ufeff" + text  # Excel needs that mark to read UTF-8


def html_table(headers: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        inside = "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
        return f"<tr>{inside}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><caption>{html.escape(caption)}</caption>{line('th', headers)}{body}</table>"


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    text = _MARKDOWN.sub(lambda found: "\\" + found[0], text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown_table(rows: list[list[str]], left: int) -> str:
    """The first row holds the headers, and the first `left` columns are words."""
    rule = ["---" if column < left else "---:" for column in range(len(rows[0]))]
    escaped = [[_markdown_cell(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (escaped[0], rule, *escaped[1:]))


def _markdown_cell(cell: str) -> str:
    return f"**{markdown_text(cell)}**" if isinstance(cell, Bold) else markdown_text(cell)


def latex_table(rows: list[list[str]], caption: str, left: int = 1) -> str:
    """The first row holds the headers, and column number `left` the names.

    To fit an article's text with no package, names wrap, and an interval goes under its figure.
    """
    lines = []
    for row in rows:
        names = [_breakable(cell.translate(_LATEX)) for cell in row[:left]]
        figures = []
        intervals = []
        for cell in row[left:]:
            figure, *interval = re.split(r" (?=[±(])", cell, maxsplit=1)
            figure = figure.translate(_LATEX)
            figures.append(rf"\textbf{{{figure}}}" if isinstance(cell, Bold) else figure)
            intervals.append("".join(interval).translate(_LATEX))
        lines.append(names + figures)
        if any(intervals):
            lines.append([""] * left + [rf"{{\scriptsize {each}}}" for each in intervals])

    head, *body = [" & ".join(line) + r" \\" for line in lines]
    columns = "r" * (left - 1) + r"p{0.24\linewidth}" + "r" * (len(rows[0]) - left)
    table = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{3pt}",
        rf"\begin{{tabular}}{{{columns}}}",
        head,
        r"\hline",
        *body,
        r"\end{tabular}",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        r"\end{table}",
    ]
    return "\n".join(table)


def _breakable(name: str) -> str:
    """Let LaTeX wrap a name after its punctuation."""
    return re.sub("([/:,=])", r"\1\\allowbreak{}", name)
