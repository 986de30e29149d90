"""What `entry.json` holds."""

import collections
import math
import statistics
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from ptt_env.bench.tracks import TRACKS
from ptt_support.errors import PttError
from ptt_support.records import Record
from ptt_support.settings import read_choice
from ptt_support.storage import read_record, reading

ENTRY_FILE = "entry.json"
_FIGURES = ("budget", "samples", "seconds", "cpu_seconds", "regret", "illegal", "seconds_a_move")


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
    options: dict[str, Any]  # the learner's keyword parameters, defaults too
    uses: list[str]  # of `USES`
    versions: dict[str, Any]
    hardware: list[str]
    config: dict[str, Any]
    runs: list[RunResult]
    failures: list[Failure]
    control: float | None  # the regret of its first seed and smallest budget, when paid for losing
    random: float | None  # the regret of `random` on the same grids, measured with the control

    @property
    def measured_on(self) -> str:
        """Its game. Figures for tuning are kept apart from those on the test sets."""
        return f"{self.game} (validation grids)" if self.config.get("validation") else self.game

    def at(self, budget: int) -> list[RunResult]:
        return [run for run in self.runs if run.budget == budget]

    def mean_regret(self, budget: int) -> float:
        return statistics.fmean(run.regret for run in self.at(budget))

    def budgets(self) -> list[int]:
        return sorted({run.budget for run in self.runs})


def read_entry(path: Path) -> Entry:
    """`path` is an `entry.json`, or its folder."""
    file = path / ENTRY_FILE if path.is_dir() else path
    with reading(file):
        record = read_record(file, "entry")
        entry = Entry(**{key: record[key] for key in Entry.__annotations__})
        entry.runs = [RunResult(**run) for run in entry.runs]
        entry.failures = [Failure(**failure) for failure in entry.failures]
        entry.track = read_choice(entry.track, TRACKS, f"track in {file}")
        figures = (run[key] for run in entry.runs for key in _FIGURES)
        if not all(0 <= figure < math.inf for figure in (*figures, entry.versions["protocol"])):
            raise ValueError("a figure is out of range")
        if any(path.anchor or ".." in path.parts for path in map(PureWindowsPath, entry.files)):
            raise ValueError("it names a file outside its folder")
    return entry


def find_entries(given: Iterable[str]) -> list[Entry]:
    """Each path is an entry, or a folder with entries at any depth."""
    files: dict[Path, Path] = {}
    for path in (Path(each).expanduser() for each in given):
        found = sorted(path.rglob(ENTRY_FILE)) if path.is_dir() else [path]
        if not found:
            raise PttError(f"{path} holds no {ENTRY_FILE}; `ptt bench` writes one")
        files |= {file.resolve(): file for file in found}
    entries = [read_entry(file) for file in files.values()]
    names = collections.Counter((entry.game, entry.learner) for entry in entries)
    for entry, file in zip(entries, files.values(), strict=True):
        if names[entry.game, entry.learner] > 1:  # told apart by where they were found
            entry.learner += f" ({file.parent.as_posix()})"
    return entries
