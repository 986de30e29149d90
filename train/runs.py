"""A training run of any algorithm: its folder, progress, checkpoints, Ctrl-C and resuming."""

import abc
import contextlib
import hashlib
import pkgutil
import shlex
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np

from evaluate.analysis.curves import CURVE_FILES, SAMPLES, Point, write_curve
from evaluate.analysis.tracker import Tracker
from evaluate.flags import GameFlags
from ptt_env.agent.base import Agent
from ptt_env.games import STANDARD
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.grids.source import TEST_SETS, GridSource, grid_source, grids_key
from ptt_env.loading.registry import make_agent, spec_of_run
from ptt_env.loading.run_files import RUN_FILE, WEIGHTS_FILE
from ptt_env.rules import dice
from ptt_support.arrays import Floats, Stream
from ptt_support.commands import command, note
from ptt_support.errors import PttError, require_extra
from ptt_support.flags import read_flags
from ptt_support.folders import FolderFlags, Job, claim_folder, refuse_changes
from ptt_support.plots import warming_up
from ptt_support.settings import Option
from ptt_support.storage import (
    Arrays,
    holds,
    read_arrays,
    read_record,
    reading,
    write_arrays,
    write_record,
)
from ptt_support.tables import html_table
from ptt_support.terminal import progress
from train.judge import FinalResult, final_results, print_results, result_tables, validation_source

CHECKPOINT_FILE = "checkpoint.npz"
TENSORBOARD = "tensorboard"
SECONDS_A_CHECKPOINT = 30

_UNCOUNTED = -(2**62)
_FILES = (RUN_FILE, CHECKPOINT_FILE, WEIGHTS_FILE, *CURVE_FILES)


class Training(Job):
    """Its kind is the algorithm."""

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm, (*_FILES, TENSORBOARD), f"train {algorithm}")

    def written(self, folder: Path) -> list[Path]:
        return files_of_run(folder)

    def stored_settings(self, folder: Path) -> dict[str, Any]:
        with reading(folder / CHECKPOINT_FILE):
            return dict(read_checkpoint(folder, self.kind)[0]["config"])


def files_of_run(folder: Path) -> list[Path]:
    if not holds(folder / RUN_FILE, "run"):
        return []
    logs_to_tensorboard = read_record(folder / RUN_FILE, "run").get("algorithm") == "ppo"
    events = (folder / TENSORBOARD).glob("events.out.tfevents.*") if logs_to_tensorboard else ()
    return [*(folder / name for name in _FILES), *events]


@dataclass(frozen=True, kw_only=True)
class RunConfig(FolderFlags, GameFlags):
    algorithm: ClassVar[str]
    unit: ClassVar[str]  # the setting that says how long to train, unless `samples` does
    about: ClassVar[str]  # for the scoreboard
    track: ClassVar[str]  # the first track of the benchmark that allows it
    may_change: ClassVar[tuple[str, ...]] = ()  # on resuming, beside the unit
    trained_by: ClassVar[str]  # "module:Class", imported once the modules that it `needs` are there
    needs: ClassVar[tuple[str, ...]]

    grid: Annotated[str | None, Option(f"a sampler ({', '.join(SAMPLERS)}) or a grid file")] = None
    grids: Annotated[int | None, Option("train on a pool of only this many grids", low=1)] = None
    samples: Annotated[
        int | None, Option("train for this many of the learner's moves, in either seat", low=1)
    ] = None

    @property
    def length(self) -> tuple[str, int]:
        """The setting that ends the training, and its value."""
        return (SAMPLES, self.samples) if self.samples else (self.unit, getattr(self, self.unit))

    def trainer(self) -> "Trainer":
        require_extra("ppo", *self.needs)
        return pkgutil.resolve_name(self.trained_by)(self)  # type: ignore[no-any-return]

    def source(self) -> GridSource:
        if self.grid in TEST_SETS:
            raise PttError("the benchmark is never trained on; use --grid abraham for its like")
        return grid_source(self.get_game(), self.grid).limited(self.grids, grids_key(self.seed))

    def opponents(self) -> list[Agent | None]:
        """Ready to play. None stands for the learner itself."""
        given = vars(self)["opponent"]
        specs = [given] if isinstance(given, str) else given
        agents = [None if spec == "self" else make_agent(spec) for spec in specs]
        for agent in filter(None, agents):
            agent.prepare(self.get_game())
        return agents


def deal(config: RunConfig, source: GridSource, first: int, count: int) -> tuple[Floats, Stream]:
    """The grids and dice of some episodes, which depend only on the seed and their numbers."""
    streams = np.empty((count, 1), np.uint64)
    dice.start_streams(streams, dice.key(config.seed, config.algorithm), first)
    return source.numbered(grids_key(config.seed), first, count), streams


def files_of(opponents: Sequence[Agent | None]) -> list[Path]:
    return [file for agent in filter(None, opponents) for file in agent.files]


def digest_of_inputs(source: GridSource, files: Sequence[Path]) -> str:
    pool = b"" if source.pool is None else source.pool.tobytes()
    return hashlib.sha256(b"".join([pool, *(file.read_bytes() for file in files)])).hexdigest()


def read_checkpoint(folder: Path, algorithm: str) -> tuple[dict[str, Any], Arrays]:
    return read_arrays(folder / CHECKPOINT_FILE, f"{algorithm} checkpoint")


def refuse_other_inputs(folder: Path, checkpoint: dict[str, Any], inputs: str) -> None:
    if checkpoint["inputs"] != inputs:
        raise PttError(f"{folder} cannot resume: its grid file or opponent has changed")


class Trainer(abc.ABC):
    """One algorithm's state. `done` counts in the config's unit."""

    config: RunConfig
    done: int = 0
    samples: int = 0  # negative in a run that was begun before they were counted
    unmeasured = 0  # the start, for which the curve has only its first point
    source: GridSource
    opponents: Sequence[Agent | None]

    @abc.abstractmethod
    def advance(self, until: int) -> None:
        """Train for a moment, toward `until`."""

    @property
    def progress(self) -> int:
        """In the terms of the config's `length`."""
        return self.samples if self.config.samples else self.done

    @property
    def share_left(self) -> float:
        return 1 - self.progress / self.config.length[1]

    @property
    def episodes_left(self) -> int:
        """Toward a number of samples, only as many as are sure to fit, but at least one."""
        left = self.config.length[1] - self.progress
        return -(-left // (2 * self.source.cells)) if self.config.samples else left

    @property
    def is_finished(self) -> bool:
        return self.share_left <= 0

    def next_measurement(self) -> int:
        """When the curve gets its next point: at 100, 200, 300, 500, 1,000 and so on."""
        marks = (step * 10**power for power in range(2, 20) for step in (1, 2, 3, 5))
        return int(next(mark for mark in marks if mark > max(self.done, self.unmeasured)))

    @abc.abstractmethod
    def agent(self) -> Agent: ...

    @abc.abstractmethod
    def weights(self) -> Arrays:
        """What the agent needs in order to play."""

    @abc.abstractmethod
    def checkpoint(self) -> Arrays:
        """What training needs in order to go on."""

    @abc.abstractmethod
    def restore(self, arrays: Arrays, done: int) -> None: ...

    @contextlib.contextmanager
    def logging_in(self, folder: Path) -> Iterator[None]:
        yield

    def log(self, point: Point) -> None:  # noqa: B027 (optional)
        """Note a new point of the curve."""


@dataclass(frozen=True)
class Run:
    """A finished run. `results` has the learner's figures first, as `run.json` stores them."""

    folder: Path
    agent: Agent
    curve: list[Point]
    results: list[FinalResult]

    def _repr_html_(self) -> str:
        tables = result_tables(self.results)
        return "".join(html_table(headers, rows, title) for title, headers, rows in tables)


def train(config: RunConfig) -> Run:
    """Train, save the run folder, and return it with the curve and the results."""
    game, trainer = config.get_game(), config.trainer()
    source = trainer.source
    validation = validation_source(game, config.grid, source)
    tracker = Tracker(
        game.name, rule=game.rule, grid=validation, exploitability=None, unit=config.unit
    )
    with claim_folder(config, Training(config.algorithm), files_of(trainer.opponents)) as path:
        folder = _RunFolder(path, config, trainer, tracker.curve)
        if config.resume:
            folder.restore()
        with _deferred_interrupt() as interrupt, trainer.logging_in(path):
            folder.save()
            with warming_up():
                _train(config, trainer, tracker, folder, interrupt)
            folder.save()
            tracker.save(path, f"{config.algorithm} on {config.game}")
        if interrupt.is_set():
            note(f"Trained for {trainer.progress:,} {config.length[0]} so far.")
            raise KeyboardInterrupt
        agent = trainer.agent()
        agent.name = spec_of_run(path)
        results = final_results(game, config.grid, source, agent, shown=not config.quiet)
        folder.describe(results)
    return Run(path, agent, folder.curve, results)


def _train(
    config: RunConfig,
    trainer: Trainer,
    tracker: Tracker,
    folder: "_RunFolder",
    stop: threading.Event,
) -> None:
    def measure() -> None:
        trainer.log(point := tracker.record(trainer.done, trainer.agent()))
        point |= {SAMPLES: trainer.samples} if trainer.samples >= 0 else {}

    if not folder.curve:
        measure()
    title, saved = f"training {config.algorithm}", time.monotonic()
    with progress(title, config.length[1], not config.quiet, trainer.progress) as report:
        while not (trainer.is_finished or stop.is_set()):
            trainer.advance(until := trainer.next_measurement())
            if trainer.done >= until or trainer.is_finished:
                measure()
            figure, value = list(tracker.curve[-1].items())[1]
            report(trainer.progress, f"{figure} {value:.4f}")
            if time.monotonic() - saved > SECONDS_A_CHECKPOINT:
                folder.save()
                saved = time.monotonic()


class _RunFolder:
    def __init__(self, path: Path, config: RunConfig, trainer: Trainer, curve: list[Point]) -> None:
        self.path, self.config, self.trainer, self.curve = path, config, trainer, curve
        self.inputs = digest_of_inputs(trainer.source, files_of(trainer.opponents))

    def _record(self) -> dict[str, Any]:
        config, trainer = self.config, self.trainer
        counts = {"done": trainer.done, SAMPLES: trainer.samples if trainer.samples >= 0 else None}
        return {"algorithm": config.algorithm, "config": config.stored()} | counts

    def describe(self, results: list[FinalResult] | None = None) -> None:
        write_record(self.path / RUN_FILE, "run", self._record() | {"results": results})

    def save(self) -> None:
        """The checkpoint stands alone and comes first, so a kill at any moment can be resumed."""
        record, kind = self._record(), self.config.algorithm
        progress_made = record | {"inputs": self.inputs, "curve": self.curve}
        checkpoint = self.trainer.checkpoint()
        write_arrays(self.path / CHECKPOINT_FILE, f"{kind} checkpoint", progress_made, checkpoint)
        write_arrays(self.path / WEIGHTS_FILE, f"{kind} weights", record, self.trainer.weights())
        write_curve(self.path, self.curve)
        self.describe()

    def restore(self) -> None:
        config, file = self.config, self.path / CHECKPOINT_FILE
        if (self.path / RUN_FILE).exists():
            read_record(self.path / RUN_FILE, "run")  # refuse damage, rather than write over it
        record, arrays = read_checkpoint(self.path, config.algorithm)
        with reading(file):
            free = (config.unit, SAMPLES, *config.may_change)
            refuse_changes(self.path, record["config"], config.stored(), free=free, files=["grid"])
            refuse_other_inputs(self.path, record, self.inputs)
            self.curve[:] = record["curve"]
            counted, (unit, total) = record.get(SAMPLES), config.length
            if counted is None and config.samples:
                raise PttError(f"{self.path} has no count of its samples; give --{config.unit}")
            self.trainer.samples = _UNCOUNTED if counted is None else int(counted)
            self.trainer.restore(arrays, int(record["done"]))
            if self.trainer.progress > total != record["config"].get(unit):
                done = f"{self.trainer.progress:,} {unit}"
                raise PttError(f"{self.path} has already trained for {done}, more than {total:,}")


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, so that training stops where it can be resumed."""
    event = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield event
        return

    def handle(*_: Any) -> None:
        if event.is_set():
            raise KeyboardInterrupt
        event.set()

    before = signal.signal(signal.SIGINT, handle)
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, before)


@command()
def train_by_flags(cls: type[RunConfig], summary: str, argv: Sequence[str] | None = None) -> None:
    """The command of each algorithm."""
    given = read_flags(cls, argv, f"train {cls.algorithm}", summary, config=True)
    if cls.unit in given and given.setdefault(SAMPLES, None):
        note(f"warning: samples takes the place of {cls.unit}")
    run = train(config := cls(**Training(cls.algorithm).resumed(cls, given)))
    print_results(run.results)
    played = config.get_game()
    game = "" if config.game == GameFlags.game else f" --game {config.game}"
    rule = "" if played.rule == STANDARD else f" --rule {played.rule}"
    print(f"Saved in {run.folder}; the learning curve is {run.folder / CURVE_FILES[1]}")
    spec = shlex.quote(spec_of_run(run.folder))
    print(f"Enter it in a tournament:  ptt tournament --challenger {spec}{game}{rule}")
