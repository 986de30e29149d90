"""What `entry.json` holds, and how entries are found and checked."""

import collections
import os
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from ptt_env.bench.tracks import SLACK, TRACKS, checked_budget
from ptt_env.loading.run_files import ENTRY_FILE, LOGS
from ptt_env.uses import USES
from ptt_support.commands import printable
from ptt_support.errors import PttError, brief, one_line, unknown
from ptt_support.records import Record, typed
from ptt_support.storage import read_record, reading

COPIES = "learner"
ORIGIN = f"{LOGS}/origin.json"  # a path on the user's disk, which is not to be published
_AMOUNTS = ("samples", "seconds", "cpu_seconds", "seconds_a_move")
_HUGE = 1e30  # beyond any run, and still safe to add up and to plot
_ROUNDING = 1e-9


class CurvePoint(Record):
    samples: int
    regret: float  # on validation grids


class RunResult(Record):
    budget: int
    seed: int
    samples: int
    seconds: float  # of training
    cpu_seconds: float
    regret: float
    estimated: bool
    illegal: float  # the share of games that the agent loses by an illegal move
    seconds_a_move: float
    shifts: dict[str, float] | None = None  # the regret on each shifted test set
    curve: list[CurvePoint] | None = None  # what `task.record` added
    regret_by_game: list[float] | None = None  # where an episode is a match of several games


class Failure(Record):
    budget: int
    seed: int
    reason: str
    control: bool | None = None  # whether it was the control run


class Entry(Record):
    learner: str
    track: str
    game: str
    description: str
    fingerprint: str
    code: str | None  # what `ptt bench` is given to run it again; None for a Python function
    files: dict[str, str]  # each one's digest, by its path in the entry's copy
    import_path: list[str]  # further folders of its copy from which its code imports
    options: dict[str, Any]  # the learner's keyword parameters, defaults too
    uses: list[str]  # of `USES`
    versions: dict[str, Any]
    hardware: list[str]
    config: dict[str, Any]
    runs: list[RunResult]
    failures: list[Failure]
    control: float | None  # the regret of `controlled_run`, when it is paid for losing
    random: float | None  # the regret of `random` on the same grids, measured with the control

    @property
    def measured_on(self) -> str:
        """Its game. Figures for tuning are kept apart from those on the test sets."""
        return f"{self.game} (validation grids)" if self.config.get("validation") else self.game

    def controlled_run(self) -> tuple[int, int]:
        """The budget and the seed of its control."""
        return checked_budget(self.config["budgets"]), min(self.config["seeds"])

    def at(self, budget: int) -> list[RunResult]:
        return [run for run in self.runs if run.budget == budget]

    def mean_regret(self, budget: int) -> float:
        return statistics.fmean(run.regret for run in self.at(budget))

    def budgets(self) -> list[int]:
        return sorted({run.budget for run in self.runs})


class Listed(NamedTuple):
    """An entry, and the folder in which it was found."""

    entry: Entry
    folder: Path


def read_entry(path: Path) -> Entry:
    """`path` is an `entry.json`, or its folder. People edit these files, so nothing is trusted."""
    file = path / ENTRY_FILE if path.is_dir() else path
    record = read_record(file, "entry")
    try:
        entry: Entry = typed(record, Entry, "")
        _check_facts(entry)
        _check_runs(entry)
    except (ValueError, PttError) as error:
        raise PttError(f"{file} is damaged: {one_line(str(error))}") from None
    return entry


def typed_in(folder: Path) -> Path | None:
    """Where the entry's learner was named. None without its logs, or once that place is gone."""
    if not (folder / ORIGIN).is_file():
        return None
    with reading(folder / ORIGIN):
        origin = Path(read_record(folder / ORIGIN, "origin")["folder"])
    return origin if origin.is_dir() else None


def _check_facts(entry: Entry) -> None:
    if entry.track not in TRACKS:
        raise unknown("track", entry.track, TRACKS)
    for use in entry.uses:
        if use not in USES:
            raise unknown("use", use, USES)
    if not (entry.game and entry.game.isprintable()):
        raise ValueError(f"{brief(entry.game)} is not the name of a game")
    for key in ("protocol", "test_sets"):
        typed(entry.versions.get(key), int, f"versions.{key}")
    for key in ("budgets", "seeds"):
        if not typed(entry.config.get(key), list[int], f"config.{key}"):
            raise ValueError(f"config.{key} is empty")
    typed(entry.config.get("learner"), str | None, "config.learner")
    typed(entry.config.get("include"), list[str] | None, "config.include")
    typed(entry.config.get("validation"), bool | None, "config.validation")
    paths = map(PureWindowsPath, (*entry.files, *entry.import_path))
    if any(path.anchor or ".." in path.parts for path in paths):
        raise ValueError("it names a file outside its folder")
    for key in ("control", "random"):
        _check_range(entry.get(key) or 0, 1, key)


def _check_runs(entry: Entry) -> None:
    seen = set()
    for run in entry.runs:
        where = f"at budget {brief(run.budget)} with seed {brief(run.seed)}"
        if (run.budget, run.seed) in seen:
            raise ValueError(f"the run {where} is there twice")
        seen.add((run.budget, run.seed))
        if run.budget not in entry.config["budgets"] or run.seed not in entry.config["seeds"]:
            raise ValueError(f"its config has no run {where}")
        if not 0 < run.budget < _HUGE:
            raise ValueError(f"{brief(run.budget)} is no budget")
        curve = run.curve or []
        for key in _AMOUNTS:
            _check_range(run[key], _HUGE, f"{key} {where}")
        for point in (run, *curve):
            _check_range(point["samples"], int(run.budget * (1 + SLACK)), f"samples {where}")
            _check_range(point["regret"], 1, f"regret {where}")
        for regret in (*(run.shifts or {}).values(), *(run.regret_by_game or ())):
            _check_range(regret, 1, f"each regret {where}")
        _check_range(run.illegal, 1, f"illegal {where}")
    if len({len(run.regret_by_game) for run in entry.runs if run.regret_by_game}) > 1:
        raise ValueError("its runs differ in the length of regret_by_game")


def _check_range(value: float, most: float, name: str) -> None:
    if not -_ROUNDING <= value <= most + _ROUNDING:
        raise ValueError(f"{name} must be from 0 to {most:,}, not {brief(value)}")


def find_entries(given: Iterable[str]) -> list[Listed]:
    """Each path is an entry, or a folder with entries at any depth."""
    files: dict[Path, Path] = {}
    for path in (Path(each).expanduser() for each in given):
        found = sorted(_entry_files(path)) if path.is_dir() else [path]
        if not found:
            raise PttError(f"{path} holds no {ENTRY_FILE}; `ptt bench` writes one")
        files |= {file.resolve(): file for file in found}
    listed = [Listed(read_entry(file), file.parent) for file in files.values()]
    names = collections.Counter((entry.game, entry.learner) for entry, _ in listed)
    for entry, folder in listed:
        if names[entry.game, entry.learner] > 1:  # told apart by where they were found
            entry.learner += f" ({folder.as_posix()})"
        entry.learner = printable(entry.learner)
        entry.description = printable(entry.description)
    return listed


def _entry_files(top: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(top):
        if ENTRY_FILE in files:
            yield Path(folder, ENTRY_FILE)
            inner[:] = {*inner} - {COPIES, LOGS}  # which hold the learner's files, of any name
