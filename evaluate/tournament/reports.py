"""A finished tournament as a terminal table, JSON, Markdown, CSV and a page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluate.arena.flags import title
from evaluate.tournament.columns import (
    challenger_caption,
    challenger_table,
    columns,
    cross_caption,
    cross_table,
)
from evaluate.tournament.notes import notes
from evaluate.tournament.page import as_html
from evaluate.tournament.results import AgentResult, PairingResult, Results
from ptt_support.storage import side_file, write_file, write_record
from ptt_support.tables import csv_table, markdown_table, markdown_text
from ptt_support.terminal import print_table

REPORT_FILES = ("results.json", "leaderboard.md", "leaderboard.csv", "leaderboard.html")


@dataclass(frozen=True, repr=False)
class Leaderboard:
    """`results` is the content of `results.json`. It prints as a table, in notebooks too."""

    results: Results
    folder: Path

    @property
    def agents(self) -> list[AgentResult]:
        """Best first."""
        return self.results.agents

    @property
    def pairings(self) -> list[PairingResult]:
        return self.results.pairings

    def __repr__(self) -> str:
        return as_markdown(self.results)

    def _repr_markdown_(self) -> str:
        return repr(self)

    def print(self) -> None:
        shown = [column for column in columns(self.results) if column.in_terminal]
        print(title(self.results.config), end="\n\n")
        rows = ([column.text(agent) for column in shown] for agent in self.agents)
        print_table([column.header for column in shown], rows, left=2)
        print("", *notes(self.results), sep="\n")

    def write(self) -> None:
        write_record(self.folder / REPORT_FILES[0], "results", self.results)
        for name, render in zip(REPORT_FILES[1:], (as_markdown, as_csv, as_html), strict=True):
            with side_file(self.folder / name) as path:
                write_file(path, render(self.results))


def as_markdown(results: Results) -> str:
    shown = columns(results)
    agents = results.agents
    ranking = [[c.header for c in shown], *([c.text(agent) for c in shown] for agent in agents)]
    parts = [f"# {markdown_text(title(results.config))}", markdown_table(ranking, left=2)]
    parts.append("\n".join(f"- {markdown_text(line)}" for line in notes(results)))
    if results.challenger:
        heading = f"## {markdown_text(challenger_caption(results))}"
        parts += [heading, markdown_table(challenger_table(results), left=1)]
    for exact in (False, True):
        table = cross_table(results, exact)
        if table:
            rows = [["", *(str(agent.rank) for agent in agents)]]
            for agent, scores in zip(agents, table, strict=True):
                cells = ("" if score is None else f"{score:.3f}" for score in scores)
                rows.append([f"{agent.rank} {agent.name}", *cells])
            parts += [f"## {cross_caption(results, exact)}", markdown_table(rows, left=1)]
    return "\n\n".join(parts) + "\n"


def _flat(agent: AgentResult) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in agent.items():
        if isinstance(value, dict):
            flat |= {f"{key}_{name}": figure for name, figure in value.items()}
        elif key != "blunders":
            flat[key] = "; ".join(value) if isinstance(value, list) else value
    return flat


def as_csv(results: Results) -> str:
    return csv_table([_flat(agent) for agent in results.agents])
