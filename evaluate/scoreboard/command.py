"""Rank the entries of `ptt bench` by game and track, as tables, a page and plots."""

import itertools
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from evaluate.pages import render_page
from evaluate.scoreboard.entries import find_entries
from evaluate.scoreboard.plot import draw_scoreboard
from evaluate.scoreboard.tables import Group, Table, groups_of
from ptt_support.commands import command, note, printable
from ptt_support.errors import PttError
from ptt_support.flags import Json, read_flags
from ptt_support.folders import FolderFlags, Job, claim_folder, file_name
from ptt_support.plots import as_data_address, save_plot
from ptt_support.settings import Option
from ptt_support.storage import read_record, side_file, write_file, write_record
from ptt_support.tables import csv_table, latex_table, markdown_table, markdown_text
from ptt_support.terminal import print_table

FILES = tuple(f"scoreboard.{kind}" for kind in ("json", "md", "csv", "tex", "html"))
PLOTS = "plots"
PLOT_KINDS = ("png", "pdf")


def _plot_of(game: str, kind: str = "png") -> str:
    return f"{PLOTS}/{file_name(game)}.{kind}"


def _plots(folder: Path) -> list[Path]:
    games = {row["game"] for row in read_record(folder / FILES[0], "scoreboard")["rows"]}
    return [folder / _plot_of(game, kind) for game in games for kind in PLOT_KINDS]


JOB = Job("scoreboard", (*FILES, PLOTS), inner_files=_plots)


@dataclass(frozen=True, kw_only=True)
class Flags(FolderFlags):
    entries: Annotated[
        tuple[str, ...], Option("entries, or folders that hold some", positional=True)
    ] = ()
    json: Json = False


def _text_columns(table: Table) -> int:
    """How many columns are set to the left, which are those up to the learner's name."""
    return table[0].index("learner") + 1


def as_markdown(groups: Sequence[Group]) -> str:
    parts = ["# Scoreboard"]
    for game, own in itertools.groupby(groups, lambda group: group.game):
        parts += [f"## {markdown_text(game)}", f"![Regret against samples]({_plot_of(game)})"]
        for group in own:
            parts.append(f"### {group.track}")
            for caption, table in group.tables().items():
                parts += [markdown_text(caption), markdown_table(table, _text_columns(table))]
            about = (f"{e.learner}: {e.description}" for e in group.entries if e.description)
            parts.append("\n".join(f"- {markdown_text(line)}" for line in (*about, *group.notes())))
    return "\n\n".join([*parts, markdown_text(_machines(groups))]) + "\n"


def as_latex(groups: Sequence[Group]) -> str:
    tables = []
    for group in groups:
        for caption, table in group.tables().items():
            words = " ".join([f"{group.title}.", caption, *group.notes()])
            tables.append(latex_table(table, words, _text_columns(table)))
    return "\n\n".join(tables) + "\n"


def _machines(groups: Sequence[Group]) -> str:
    found = {each for group in groups for entry in group.entries for each in entry.hardware}
    return f"The times are from: {'; '.join(sorted(found))}."


def _write(groups: Sequence[Group], folder: Path) -> None:
    rows = [row for group in groups for row in group.rows()]
    write_record(folder / FILES[0], "scoreboard", {"rows": rows})
    (folder / PLOTS).mkdir(exist_ok=True)
    plots = {}
    for game, own in itertools.groupby(groups, lambda group: group.game):
        axes = draw_scoreboard(list(own))
        plots[game] = as_data_address(axes)
        for kind in PLOT_KINDS:
            with side_file(folder / _plot_of(game, kind)) as path:
                save_plot(axes, path)
    page = render_page("scoreboard", groups=groups, plots=plots, machines=_machines(groups))
    texts = as_markdown(groups), csv_table(rows), as_latex(groups), page
    for name, text in zip(FILES[1:], texts, strict=True):
        with side_file(folder / name) as path:
            write_file(path, text)


def _print_ranking(group: Group) -> None:
    caption, table = next(iter(group.tables().items()))
    print(printable(f"{group.title}. {caption}"), end="\n\n")
    print_table(table[0], table[1:], left=_text_columns(table))
    print(*map(printable, group.notes()), "", sep="\n")


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "scoreboard", __doc__))
    if flags.resume:
        raise PttError("`ptt scoreboard` has nothing to resume; use --force to write it again")
    entries = find_entries(flags.entries)
    for entry in entries:
        if not entry.runs:
            warnings.warn(f"{entry.learner} has no finished run, so it is left out", stacklevel=1)
    groups = groups_of([entry for entry in entries if entry.runs])
    if not groups:
        raise PttError("name at least one entry with a run, as in `ptt scoreboard runs/entry-1`")
    with claim_folder(flags, JOB) as folder:
        _write(groups, folder)
    if flags.json:
        print(json.dumps([row for group in groups for row in group.rows()], indent=2))
    else:
        for group in groups:
            _print_ranking(group)
    note(f"Saved in {folder}; open {folder / FILES[-1]}")
