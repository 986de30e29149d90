"""Tables as HTML, Markdown and LaTeX, in which any text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

_LATEX = {symbol: f"\\{symbol}" for symbol in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
}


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


def latex_table(rows: list[list[str]], caption: str) -> str:
    """The first row holds the headers, and the first column is words."""
    escapes = str.maketrans(_LATEX)
    head, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows)
    opening = r"\begin{table}", rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    closing = r"\end{tabular}", rf"\caption{{{caption.translate(escapes)}}}", r"\end{table}"
    return "\n".join([*opening, head, r"\hline", *body, *closing])
