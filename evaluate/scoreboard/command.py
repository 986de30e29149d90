"""Rank the entries of `ptt bench` by game and track, as tables, a page and plots."""

import itertools
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from evaluate.scoreboard.documents import (
    PLOT_FOLDER,
    as_latex,
    as_markdown,
    as_page,
    by_game,
    plot_file,
)
from evaluate.scoreboard.entries import find_entries
from evaluate.scoreboard.groups import Group, groups_of
from evaluate.scoreboard.plot import PLOTS, styles_of
from evaluate.scoreboard.tables import RANKING, group_notes, group_tables, remarks
from ptt_support.commands import command, note, printable
from ptt_support.errors import PttError
from ptt_support.flags import Json, read_flags
from ptt_support.folders import FolderFlags, Job, claim_folder
from ptt_support.plots import save_plot
from ptt_support.settings import Option
from ptt_support.storage import read_record, reading, side_file, write_file, write_record
from ptt_support.tables import csv_table
from ptt_support.terminal import print_table

RECORD = "scoreboard.json"
PAGE = "scoreboard.html"
WRITERS = {
    "scoreboard.md": as_markdown,
    "scoreboard.csv": lambda groups: csv_table([row for each in groups for row in each.rows()]),
    "runs.csv": lambda groups: csv_table([row for each in groups for row in each.run_rows()]),
    "scoreboard.tex": as_latex,
    PAGE: as_page,
}
PLOT_KINDS = ("png", "pdf")


def _plots(folder: Path) -> list[Path]:
    with reading(folder / RECORD):
        games = {row["game"] for row in read_record(folder / RECORD, "scoreboard")["rows"]}
        return [folder / plot_file(*each) for each in itertools.product(games, PLOTS, PLOT_KINDS)]


JOB = Job("scoreboard", (RECORD, *WRITERS, PLOT_FOLDER), inner_files=_plots)


@dataclass(frozen=True, kw_only=True)
class Flags(FolderFlags):
    entries: Annotated[
        tuple[str, ...], Option("entries, or folders that hold some", positional=True)
    ] = ()
    json: Json = False


def _write_plots(groups: Sequence[Group], folder: Path) -> None:
    (folder / PLOT_FOLDER).mkdir(exist_ok=True)
    styles = styles_of(groups)
    for (game, own), plot in itertools.product(by_game(groups).items(), PLOTS):
        shown = [group for group in own if plot.shows(group)]
        if shown:
            axes = plot.draw(shown, styles)
            for kind in PLOT_KINDS:
                with side_file(folder / plot_file(game, plot, kind)) as path:
                    save_plot(axes, path)


def _print_ranking(group: Group) -> None:
    headers, *rows = group_tables(group)[RANKING]
    print(f"{group.title}\n")
    print_table(headers, rows)
    print(*(printable(str(each)) for each in group_notes(group)), "", sep="\n")


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "scoreboard", __doc__))
    if flags.resume:
        raise PttError("`ptt scoreboard` has nothing to resume; use --force to write it again")
    listed = find_entries(flags.entries)
    for entry, where in listed:
        if not entry.runs:
            words = [
                f"{entry.learner} has no finished run, so it is left out.",
                *remarks(entry, where),
            ]
            warnings.warn(" ".join(words), stacklevel=1)
    groups = groups_of([each for each in listed if each.entry.runs])
    if not groups:
        raise PttError("name at least one entry with a run, as in `ptt scoreboard runs/entry-1`")
    rows = [row for group in groups for row in group.rows()]
    with claim_folder(flags, JOB) as folder:
        write_record(folder / RECORD, "scoreboard", {"rows": rows})
        _write_plots(groups, folder)
        for name, writer in WRITERS.items():
            with side_file(folder / name) as path:
                write_file(path, writer(groups))
    if flags.json:
        print(json.dumps(rows, indent=2))
    else:
        print(RANKING, end="\n\n")
        for group in groups:
            _print_ranking(group)
    note(f"Saved in {folder}; open {folder / PAGE}")
