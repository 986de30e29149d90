"""An entry's folder: what it holds, and whether a resumed call is the same work."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from evaluate.scoreboard.entries import COPIES, ORIGIN, Entry, read_entry
from ptt_env.bench.tracks import PROTOCOL_VERSION
from ptt_env.games import get_game
from ptt_env.grids.source import TEST_SET_VERSION
from ptt_env.loading.run_files import ENTRY_FILE, LOGS
from ptt_env.uses import BINARY_DATA
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.folders import Job, Stopped, Work, cannot_resume
from ptt_support.storage import (
    read_arrays,
    read_record,
    reading,
    write_arrays,
    write_file,
    write_record,
)
from train.bench.config import Config
from train.bench.files import may_be_weights
from train.bench.homes import set_aside, write_files
from train.bench.learners import Learner, choose_track
from train.bench.measuring import CONTROL, Outcome
from train.bench.outside import SharedData

REGRETS_FILE = "regrets.npz"
_SHARED = f"{LOGS}/shared.json"  # paths on the user's disk, which are not to be published
_IGNORE = f"{LOGS}/.gitignore"
_SPARE = ".spare"
_SPARE_BYTES = 2**22
_KEPT = ("include", "game", "budgets", "seeds", "shifts", "validation", "description")


def _copies_and_logs(folder: Path) -> list[Path]:
    found = [folder / COPIES / name for name in read_entry(folder).files]
    found += [folder / ORIGIN, folder / _SHARED, folder / _IGNORE]
    for pattern in ("budget-*-seed-*", f"{CONTROL}*"):
        found += [*(folder / LOGS).glob(pattern), *(folder / LOGS).glob(f"{pattern}/**/*")]
    return found


def _work_of(entry: Entry) -> Work:
    settings = {
        "game": entry.measured_on,
        "track": entry.track,
        "protocol": entry.versions["protocol"],
        "test_sets": entry.versions["test_sets"],
    }
    return Work(settings, {"learner": entry.fingerprint})


class _EntryJob(Job):
    def work_in(self, record: dict[str, Any]) -> Work:
        return _work_of(Entry(**record))


JOB = _EntryJob("entry", (ENTRY_FILE, REGRETS_FILE, COPIES, LOGS), "bench", _copies_and_logs)


def new_entry(learner: Learner, config: Config, typed: str | None) -> Entry:
    track = choose_track(learner, config.track)
    files = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(learner.files.items())}
    versions = {"protocol": PROTOCOL_VERSION, "test_sets": TEST_SET_VERSION}
    recipe_and_files = repr((learner.recipe, list(files.items())))
    kept = {key: getattr(config, key) for key in _KEPT}
    kept |= {key: list(value) for key, value in kept.items() if isinstance(value, tuple)}
    has_weights = any(may_be_weights(name, data) for name, data in learner.files.items())
    return Entry(
        learner=printable(learner.name),
        track=track,
        game=get_game(config.game).name,
        description=printable((config.description or learner.about).strip().partition("\n")[0]),
        fingerprint=hashlib.sha256(recipe_and_files.encode()).hexdigest()[:16],
        code=learner.code,
        files=files,
        import_path=list(learner.source.path[1:]) if learner.source.code else [],
        options=learner.options,
        uses=[BINARY_DATA] if has_weights else [],
        versions={"ptt": metadata.version("ptt")} | versions,
        hardware=[],
        config={"learner": typed, "track": track} | kept,
        runs=[],
        failures=[],
        control=None,
        random=None,
    )


@dataclass
class EntryFolder:
    path: Path
    entry: Entry
    shared: SharedData = field(default_factory=SharedData)

    def take_over(self) -> None:
        """Finished runs are kept, so the learner must be the one that made them."""
        entry = self.entry
        stored = read_entry(self.path)
        if not stored.runs:
            for name in stored.files.keys() - entry.files.keys():
                (self.path / COPIES / name).unlink(missing_ok=True)
            return
        work = _work_of(entry)
        JOB.require_same(self.path, Work({}, work.inputs))  # even obsolete runs keep their copy
        for key in ("budgets", "seeds"):  # none is dropped, or a failed run could be hidden
            entry.config[key] = sorted({*stored.config[key], *entry.config[key]})
        if not JOB.can_continue(self.path, work):
            return
        finished = stored.at(max(entry.config["budgets"]))
        newly_shifted = entry.config["shifts"] and not stored.config.get("shifts")
        if newly_shifted and not all(run.shifts for run in finished):
            raise cannot_resume(self.path, "its runs were measured without shifts")
        self._take_over_shared_data()
        entry.uses = sorted({*entry.uses, *stored.uses})
        entry.update({key: stored[key] for key in ("hardware", "runs")})
        if stored.controlled_run() == entry.controlled_run():
            entry.update({key: stored[key] for key in ("control", "random")})

    def _take_over_shared_data(self) -> None:
        file = self.path / _SHARED
        if file.is_file():
            with reading(file):
                record = read_record(file, "shared")
                self.shared = SharedData(float(record["began"]), dict(record["digests"]))
        changed = self.shared.changed_here()
        if changed:
            raise cannot_resume(self.path, f"{changed[0]}, which its learner reads, has changed")

    @contextlib.contextmanager
    def begun(self, files: dict[str, bytes], origin: Path) -> Iterator[None]:
        """Meanwhile some of the disk is held back, for a result that finds the rest full."""
        self._save()
        write_files(self.path / COPIES, files)
        write_files(self.path, {_IGNORE: b"*\n"})
        write_record(self.path / ORIGIN, "origin", {"folder": str(origin)})
        write_record(self.path / _SHARED, "shared", vars(self.shared))
        write_file(self.path / _SPARE, os.urandom(_SPARE_BYTES))  # zeros may take no room
        try:
            yield
        finally:
            (self.path / _SPARE).unlink(missing_ok=True)

    def add(self, outcome: Outcome) -> None:
        """Store the entry with this run in it, and only then the run's files."""
        try:
            self._save_run(outcome)
        except PttError as error:
            (self.path / _SPARE).unlink()
            self._save_run(outcome)
            raise Stopped(str(error)) from None
        if outcome.parcel.files:
            set_aside(self.path / LOGS / outcome.name)
            write_files(self.path / LOGS, outcome.parcel.files)

    def _save_run(self, outcome: Outcome) -> None:
        self._save()
        if isinstance(outcome.result, str):
            return
        write_record(self.path / _SHARED, "shared", vars(self.shared))
        file = self.path / REGRETS_FILE
        arrays = read_arrays(file, "regrets")[1] if file.exists() else {}
        for name, regrets in outcome.by_grid.items():
            arrays[f"{outcome.name}/{name}"] = regrets.astype("float32")
        write_arrays(file, "regrets", {}, arrays)

    def _save(self) -> None:
        self.entry.runs.sort(key=lambda run: (run.budget, run.seed))
        self.entry.failures.sort(key=lambda run: (bool(run.control), run.budget, run.seed))
        write_record(self.path / ENTRY_FILE, "entry", self.entry)
