"""Tables as CSV, HTML, Markdown and LaTeX, in which any text stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_LATEX = {symbol: f"\\{symbol}" for symbol in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
    "–": "--",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "µ": r"$\mu$",
    "*": "{*}",
}


def _inert(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, and some start a cell at each `;`."""
    return re.sub(r"(^|;)(?=\s*[=+\-@])", r"\1'", value) if isinstance(value, str) else value


def csv_table(rows: Sequence[Mapping[str, Any]]) -> str:
    text, keys = io.StringIO(), list({key: None for row in rows for key in row})
    writer = csv.writer(text)
    writer.writerows(map(_inert, cells) for cells in [keys, *(map(row.get, keys) for row in rows)])
    return ("" if text.getvalue().isascii() else "\ufeff") + text.getvalue()  # Excel needs the mark


def html_table(headers: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><caption>{html.escape(caption)}</caption>{line('th', headers)}{body}</table>"


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    text = re.sub(
        r"[\\`*_\[\]|~$!@]|(?<=:)/|(?<=www)\.|^[-+#=]", lambda found: "\\" + found[0], text
    )
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown_table(rows: list[list[str]], left: int) -> str:
    """The first row holds the headers, and the first `left` columns are words."""
    rule = ["---" if column < left else "---:" for column in range(len(rows[0]))]
    escaped = [[markdown_text(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (escaped[0], rule, *escaped[1:]))


def latex_table(rows: list[list[str]], caption: str, left: int = 1) -> str:
    """The first row holds the headers, and column number `left` the names.

    To fit an article's text with no package, names wrap, and an interval goes under its figure.
    """
    escapes, lines = str.maketrans(_LATEX), []
    for row in rows:
        names = [re.sub("([/:,=])", r"\1\\allowbreak{}", c.translate(escapes)) for c in row[:left]]
        figures = [re.split(r" (?=[±(])", cell, maxsplit=1) for cell in row[left:]]
        lines.append([*names, *(parts[0].translate(escapes) for parts in figures)])
        if any(parts[1:] for parts in figures):
            under = ("".join(parts[1:]).translate(escapes) for parts in figures)
            lines.append([*[""] * left, *(rf"{{\scriptsize {each}}}" for each in under)])
    head, *body = (" & ".join(line) + r" \\" for line in lines)
    columns = "r" * (left - 1) + r"p{0.24\linewidth}" + "r" * (len(rows[0]) - left)
    opening = r"\begin{table}", r"\centering\small\setlength{\tabcolsep}{3pt}"
    closing = r"\end{tabular}", rf"\caption{{{caption.translate(escapes)}}}", r"\end{table}"
    return "\n".join(
        [*opening, rf"\begin{{tabular}}{{{columns}}}", head, r"\hline", *body, *closing]
    )
