"""An entry from start to end: find the runs that it lacks, run them, and store each."""

import contextlib
import itertools
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evaluate.analysis.grids import grids_by_test, grids_to_analyse
from evaluate.scoreboard.entries import Entry, Failure, typed_in
from evaluate.scoreboard.tables import entry_in_markdown
from ptt_env.agent.origins import from_here
from ptt_env.bench.tracks import MODEL_FREE
from ptt_env.bench.training import Training
from ptt_env.games import get_game
from ptt_env.loading.run_files import LOGS
from ptt_env.solver.graph import has_graph
from ptt_support.arrays import Floats
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.folders import claim_folder
from ptt_support.settings import known_keys, settings_of
from ptt_support.terminal import progress
from ptt_support.threads import cores
from train.bench.config import Config
from train.bench.folder import JOB, EntryFolder, new_entry
from train.bench.learners import Learner, as_learner, split_options
from train.bench.measuring import Outcome, RunTask, run_one


@dataclass(frozen=True, repr=False)
class SavedEntry:
    """`entry` is the content of `entry.json`. It prints as a table, in notebooks too."""

    entry: Entry
    folder: Path

    def __repr__(self) -> str:
        return entry_in_markdown(self.entry, self.folder)

    def _repr_markdown_(self) -> str:
        return repr(self)

    def require_success(self) -> "SavedEntry":
        failures = self.entry.failures
        if failures:
            runs = len(failures) + len(self.entry.runs) + (self.entry.control is not None)
            raise PttError(
                f"{len(failures)} of {runs} runs failed, and the others are kept in {self.folder}; "
                f"{failure_in_words(failures[0])}"
            )
        return self


def failure_in_words(failure: Failure) -> str:
    if failure.control:
        return f"in the control: {failure.reason}"
    return f"at budget {failure.budget:,} with seed {failure.seed}: {failure.reason}"


def bench(learner: Any, **settings: Any) -> SavedEntry:
    """Train and measure `learn(task)`, given as a function or a file, or one of ptt's trainers.

    The settings are the flags of `ptt bench`, such as `budgets`, `seeds`, `game` and `out`.
    """
    names = settings_of(Config).keys() - {"learner", "verify", "unconfined", "json"}
    return start_entry(known_keys(settings, sorted(names), "setting"), learner).require_success()


def start_entry(settings: dict[str, Any], given: Any = None) -> SavedEntry:
    """Find the learner, which a resumed entry need not be given again, and fill its entry."""
    config = Config(**JOB.resumed(Config, settings))
    is_stored = given is None and "learner" not in settings
    given = given or config.learner
    if given is None:
        raise PttError("name a learner, as in `ptt bench examples/dqn.py`")
    origin = Path.cwd()
    if is_stored:
        origin = typed_in(Path(config.out or "")) or origin
    with contextlib.chdir(origin):
        learner = as_learner(given, config)
        config = replace(config, include=tuple(map(from_here, config.include)))
        typed = None if callable(given) else _to_publish(str(given), learner)
    return fill_entry(learner, config, typed, origin)


def _to_publish(typed: str, learner: Learner) -> str:
    """Options stay as they were typed, since they tell one learner from another."""
    file, _ = split_options(typed)
    return from_here(file) + typed.removeprefix(file) if learner.own_code else typed


def fill_entry(learner: Learner, config: Config, typed: str | None, origin: Path) -> SavedEntry:
    """`typed` is how the user named the learner, in the folder `origin`."""
    entry = new_entry(learner, config, typed)
    needed = [*map(Path, learner.own_code.digests)] if learner.own_code else []
    with claim_folder(config, JOB, needed) as path:
        folder = EntryFolder(path, entry)
        if config.resume:
            folder.take_over()
        with folder.begun(learner.files, origin):
            for training, outcome in _run_missing(entry, learner, config, path.resolve() / LOGS):
                if not isinstance(outcome.result, str):
                    outcome.result = folder.shared.admit(outcome.outside) or outcome.result
                _add(training, outcome, entry, learner)
                folder.add(outcome)
    return SavedEntry(entry, path)


def _tests(config: Config, with_shifts: bool) -> dict[str, Floats]:
    game = get_game(config.game)
    if config.validation:
        return {"validation": grids_to_analyse("validation", game)}
    tests = grids_by_test(game)
    wants_shifts = has_graph(game) if config.shifts is None else config.shifts
    if with_shifts and wants_shifts:
        return tests
    main = next(iter(tests))
    return {main: tests[main]}


def _missing(entry: Entry) -> list[tuple[int, int, bool]]:
    """Each run's budget and seed, and whether it is the control. The longest go first."""
    budgets = entry.config["budgets"]
    seeds = entry.config["seeds"]
    wanted = {*itertools.product(budgets, seeds)} - {(run.budget, run.seed) for run in entry.runs}
    missing = [(budget, seed, False) for budget, seed in sorted(wanted, reverse=True)]
    if entry.track == MODEL_FREE and entry.control is None:
        missing.append((*entry.controlled_run(), True))
    return missing


def _run_missing(
    entry: Entry, learner: Learner, config: Config, logs: Path
) -> Iterator[tuple[Training, Outcome]]:
    missing = _missing(entry)
    if not missing:
        return
    largest = max(entry.config["budgets"])
    can_write_here = not (config.scheduler or learner.source.confined)
    with tempfile.TemporaryDirectory() as notes:
        tasks = {}
        for number, (budget, seed, is_control) in enumerate(missing):
            training = Training(
                game=entry.game,
                seed=seed,
                budget=budget,
                track=entry.track,
                is_control=is_control,
                options=learner.given_options,
                own_code=learner.own_code,
                notes=str(Path(notes, str(number))) if can_write_here else "",
            )
            tests = _tests(config, budget == largest and not is_control)
            task = RunTask(learner, training, tests, logs)
            tasks[task.name] = task
        workers = min(config.workers or cores(), len(tasks))
        working = run_tasks(run_one, list(tasks.values()), workers, config.scheduler, apart=True)
        total = sum(budget for budget, _, _ in missing)
        done: set[str] = set()
        with progress(entry.learner, total, not config.quiet) as report, working as outcomes:
            for outcome in outcomes:
                if outcome:
                    done.add(outcome.name)
                    yield tasks[outcome.name].training, outcome
                report(*_progress(list(tasks.values()), done))


def _progress(tasks: list[RunTask], done: set[str]) -> tuple[int, str]:
    """The samples taken, and how far the measuring has come."""
    samples = 0
    measured = 0
    grids = 0
    for task in tasks:
        own_grids = sum(map(len, task.tests.values()))
        grids += own_grids
        noted = [task.training.budget, own_grids] if task.name in done else _noted(task.training)
        samples += min(sum(noted[:1]), task.training.budget)
        measured += sum(noted[1:])
    finished = f"{len(done)} of {len(tasks)} runs done"
    return samples, f"samples; {measured:,} of {grids:,} grids measured; {finished}"


def _noted(training: Training) -> list[int]:
    """The run's samples, and then its measured grids, as far as it has come."""
    with contextlib.suppress(OSError, ValueError):  # it has not begun, or is writing just now
        return [int(word) for word in Path(training.notes).read_text().split()]
    return []


def _add(training: Training, outcome: Outcome, entry: Entry, learner: Learner) -> None:
    _warn(outcome)
    result = outcome.result
    if learner.own_code:
        entry.uses = sorted({*entry.uses, *outcome.uses})
    if isinstance(result, str):
        failure = Failure(budget=training.budget, seed=training.seed, reason=printable(result))
        if training.is_control:
            failure.control = True
        entry.failures.append(failure)
    elif training.is_control:
        entry.control = result.regret
        entry.random = outcome.random
    else:
        entry.runs.append(result)
        entry.hardware = sorted({*entry.hardware, outcome.hardware})


def _warn(outcome: Outcome) -> None:
    messages = [f"the entry lacks {data.path}, which the learner reads" for data in outcome.outside]
    if outcome.not_kept:
        messages.append(f"the trained agent is not kept: {outcome.not_kept}")
    if outcome.parcel.left_at:
        messages.append(f"the largest files of {outcome.name} stay at {outcome.parcel.left_at}")
    for message in messages:
        warnings.warn(message, stacklevel=1)
