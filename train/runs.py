"""A training run of any algorithm, from its settings to its results, with Ctrl-C and resuming."""

import contextlib
import shlex
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluate.analysis.curves import CURVE_FILES, SAMPLES, Point
from evaluate.analysis.tracker import Tracker
from evaluate.flags import GameFlags
from ptt_env.agent.base import Agent
from ptt_env.games import STANDARD
from ptt_env.grids.source import Purpose
from ptt_env.loading.registry import spec_of_run
from ptt_support.commands import command, note
from ptt_support.flags import read_flags
from ptt_support.folders import claim_folder
from ptt_support.plots import warming_up
from ptt_support.tables import html_table
from ptt_support.terminal import progress
from train.base import RunConfig, files_of
from train.judge import FinalResult, final_results, judging_source, print_results, result_tables
from train.run_folder import RunFolder, RunJob

SECONDS_A_CHECKPOINT = 30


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
    return train_and_judge(config, "test")


def train_and_judge(config: RunConfig, purpose: Purpose) -> Run:
    """The run's final results are measured on the grids for this purpose."""
    game = config.get_game()
    trainer = config.trainer()
    tracker = Tracker(
        game.name,
        rule=game.rule,
        grid=judging_source(config, "validation"),
        exploitability=None,
        unit=config.unit,
    )
    with claim_folder(config, RunJob(config.algorithm), files_of(trainer.opponents)) as path:
        folder = RunFolder(path, trainer, tracker.curve)
        if config.resume:
            folder.restore()
        with _deferred_interrupt() as interrupt, trainer.logging_in(path):
            folder.save()
            with warming_up():
                _train(folder, tracker, interrupt)
            folder.save()
            tracker.save(path, f"{config.algorithm} on {config.game}")
        if interrupt.is_set():
            note(f"Trained for {trainer.progress:,} {config.length.unit} so far.")
            raise KeyboardInterrupt
        agent = trainer.agent()
        agent.name = spec_of_run(path)
        results = final_results(config, agent, purpose)
        folder.save_results(results)
    return Run(path, agent, folder.curve, results)


def _train(folder: RunFolder, tracker: Tracker, stop: threading.Event) -> None:
    trainer = folder.trainer
    config = trainer.config

    def measure() -> None:
        point = tracker.record(trainer.done, trainer.agent())
        trainer.log(point)
        if folder.knows_samples:
            point[SAMPLES] = trainer.samples

    if not tracker.curve:
        measure()
    title = f"training {config.algorithm}"
    saved_at = time.monotonic()
    with progress(title, config.length.total, not config.quiet, trainer.progress) as report:
        while not (trainer.is_finished or stop.is_set()):
            until = trainer.next_measurement()
            trainer.advance(until)
            if trainer.done >= until or trainer.is_finished:
                measure()
            figure, value = list(tracker.curve[-1].items())[1]  # the first is the count
            report(trainer.progress, f"{figure} {value:.4f}")
            if time.monotonic() - saved_at > SECONDS_A_CHECKPOINT:
                folder.save()
                saved_at = time.monotonic()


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
    if cls.unit in given:
        if given.get(SAMPLES):
            note(f"warning: samples takes the place of {cls.unit}")
        else:
            given[SAMPLES] = None  # or else a resumed run's stored number would take its place
    config = cls(**RunJob(cls.algorithm).resumed(cls, given))
    run = train(config)
    print_results(run.results)
    print(f"Saved in {run.folder}; the learning curve is {run.folder / CURVE_FILES[1]}")
    print(f"Enter it in a tournament:  {_tournament_command(config, run.folder)}")


def _tournament_command(config: RunConfig, folder: Path) -> str:
    words = ["ptt", "tournament", "--challenger", spec_of_run(folder)]
    if config.game != GameFlags.game:
        words += ["--game", config.game]
    rule = config.get_game().rule
    if rule != STANDARD:
        words += ["--rule", rule]
    return shlex.join(words)
