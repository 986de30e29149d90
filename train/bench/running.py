"""An entry from start to end: find the runs that it lacks, run them, and store each."""

import contextlib
import hashlib
import itertools
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from evaluate.analysis.grids import grids_by_test, grids_to_analyse
from evaluate.scoreboard.entries import ENTRY_FILE, Entry, Failure, read_entry
from evaluate.scoreboard.tables import entry_in_markdown
from ptt_env.bench.tasks import Training
from ptt_env.bench.tracks import PROTOCOL_VERSION
from ptt_env.games import get_game
from ptt_env.grids.source import TEST_SET_VERSION
from ptt_env.solver.graph import has_graph
from ptt_support.arrays import Floats
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.folders import Job, Work, claim_folder
from ptt_support.settings import known_keys, settings_of
from ptt_support.storage import read_arrays, write_arrays, write_file, write_record
from ptt_support.terminal import progress
from ptt_support.threads import cores
from train.bench.config import Config
from train.bench.learners import Learner, as_learner, choose_track
from train.bench.measuring import Outcome, RunTask, run_one

COPIES = "learner"
LOGS = "logs"
REGRETS_FILE = "regrets.npz"
_KEPT = ("learner", "game", "track", "budgets", "seeds", "shifts", "validation", "description")


def _copies_and_logs(folder: Path) -> list[Path]:
    copies = (folder / COPIES / name for name in read_entry(folder).files)
    return [*copies, *(folder / LOGS).glob("budget-*-seed-*/**/*")]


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


@dataclass(frozen=True, repr=False)
class SavedEntry:
    """`entry` is the content of `entry.json`. It prints as a table, in notebooks too."""

    entry: Entry
    folder: Path

    def __repr__(self) -> str:
        return entry_in_markdown(self.entry)

    def _repr_markdown_(self) -> str:
        return repr(self)

    def require_success(self) -> "SavedEntry":
        failures = self.entry.failures
        if failures:
            first = failures[0]
            runs = len(failures) + len(self.entry.runs)
            raise PttError(
                f"{len(failures)} of {runs} runs failed, and the others are kept in {self.folder}; "
                f"at budget {first.budget:,} with seed {first.seed}: {first.reason}"
            )
        return self


def bench(learner: Any, **settings: Any) -> SavedEntry:
    """Train and measure `learn(task)`, given as a function or a file, or one of ptt's trainers.

    The settings are the flags of `ptt bench`, such as `budgets`, `seeds`, `game` and `out`.
    """
    names = settings_of(Config).keys() - {"learner", "verify", "unconfined", "json"}
    return fill_entry(known_keys(settings, sorted(names), "setting"), learner).require_success()


def fill_entry(settings: dict[str, Any], given: Any = None, confined: bool = False) -> SavedEntry:
    config = Config(**JOB.resumed(Config, settings))
    given = given or config.learner
    if given is None:
        raise PttError("name a learner, as in `ptt bench examples/dqn.py`")
    learner = as_learner(given, config.game)
    if confined:
        learner = learner._replace(source=learner.source._replace(confined=True))
    entry = _new_entry(learner, config, None if callable(given) else str(given))
    with claim_folder(config, JOB, [Path(learner.source.code)]) as folder:
        if config.resume:
            _take_over(read_entry(folder), entry, folder)
        _save(entry, folder)
        _write_files(folder / COPIES, learner.files)
        for outcome in _run_missing(entry, learner, config):
            _add(outcome, entry, learner, folder)
            _save(entry, folder)
    return SavedEntry(entry, folder)


def _new_entry(learner: Learner, config: Config, given: str | None) -> Entry:
    track = choose_track(learner, config.track)
    files = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(learner.files.items())}
    versions = {"protocol": PROTOCOL_VERSION, "test_sets": TEST_SET_VERSION}
    recipe_and_files = repr((learner.recipe, list(files.items())))
    return Entry(
        learner=printable(learner.name),
        track=track,
        game=get_game(config.game).name,
        description=printable((config.description or learner.about).strip().partition("\n")[0]),
        fingerprint=hashlib.sha256(recipe_and_files.encode()).hexdigest()[:16],
        code=learner.code,
        files=files,
        options={},
        uses=[],
        versions={"ptt": metadata.version("ptt")} | versions,
        hardware=[],
        config={key: getattr(config, key) for key in _KEPT} | {"learner": given, "track": track},
        runs=[],
        failures=[],
        control=None,
        random=None,
    )


def _take_over(stored: Entry, entry: Entry, folder: Path) -> None:
    """Finished runs are kept, so the learner must be the one that made them."""
    if not stored.runs:
        return
    work = _work_of(entry)
    JOB.require_same(folder, Work({}, work.inputs))  # even obsolete runs keep their learner's copy
    if JOB.can_continue(folder, work):
        entry.update({key: stored[key] for key in ("uses", "hardware", "runs")})
    for key in ("budgets", "seeds"):  # none is dropped, or a failed run could be hidden
        entry.config[key] = sorted({*stored.config[key], *entry.config[key]})


def _save(entry: Entry, folder: Path) -> None:
    for rows in (entry.runs, entry.failures):
        rows.sort(key=lambda row: (row["budget"], row["seed"]))
    write_record(folder / ENTRY_FILE, "entry", entry)


def _write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(folder / name, content)


def _tests(config: Config, is_largest: bool) -> dict[str, Floats]:
    game = get_game(config.game)
    if config.validation:
        return {"validation": grids_to_analyse("validation", game)}
    tests = grids_by_test(game)
    wants_shifts = has_graph(game) if config.shifts is None else config.shifts
    if is_largest and wants_shifts:
        return tests
    main = next(iter(tests))
    return {main: tests[main]}


def _run_missing(entry: Entry, learner: Learner, config: Config) -> Iterator[Outcome]:
    """The longest runs go first, so that the workers finish together."""
    budgets = entry.config["budgets"]
    wanted = {*itertools.product(budgets, entry.config["seeds"])}
    missing = sorted(wanted - {(run.budget, run.seed) for run in entry.runs}, reverse=True)
    if not missing:
        return
    workers = config.workers or cores()
    total = sum(budget for budget, _ in missing)
    with tempfile.TemporaryDirectory() as notes:
        tasks = []
        done = {}
        for budget, seed in missing:
            can_write_here = not (config.scheduler or learner.source.confined)
            file = str(Path(notes, f"{budget}-{seed}")) if can_write_here else ""
            training = Training(entry.game, seed, budget, entry.track, file)
            tests = _tests(config, budget == max(budgets))
            tasks.append(RunTask(learner.source, learner.files, training, tests))
        working = run_tasks(run_one, tasks, min(workers, len(tasks)), config.scheduler, apart=True)
        with progress(entry.learner, total, not config.quiet) as report, working as outcomes:
            for outcome in outcomes:
                if outcome:
                    done[outcome.training] = outcome.training.budget
                    yield outcome
                samples = sum(done.get(task.training) or _noted(task.training) for task in tasks)
                report(min(samples, total), f"samples; {len(done)} of {len(tasks)} runs measured")


def _noted(training: Training) -> int:
    with contextlib.suppress(OSError, ValueError):  # it has not begun, or is writing just now
        return int(Path(training.notes).read_text())
    return 0


def _add(outcome: Outcome, entry: Entry, learner: Learner, folder: Path) -> None:
    budget = outcome.training.budget
    seed = outcome.training.seed
    result = outcome.result
    _write_files(folder / LOGS / f"budget-{budget}-seed-{seed}", outcome.written)
    for file in outcome.elsewhere:
        warnings.warn(
            f"{file} lies outside the learner's folder, so the entry lacks it", stacklevel=1
        )
    if isinstance(result, str):
        entry.failures.append(Failure(budget=budget, seed=seed, reason=printable(result)))
        return
    _keep_regrets(folder / REGRETS_FILE, f"budget-{budget}-seed-{seed}", outcome.by_grid)
    entry.runs.append(result)
    entry.uses = [] if learner.is_ours else sorted({*entry.uses, *outcome.uses})
    entry.hardware = sorted({*entry.hardware, outcome.hardware})


def _keep_regrets(file: Path, run: str, by_grid: dict[str, Floats]) -> None:
    arrays = read_arrays(file, "regrets")[1] if file.exists() else {}
    arrays |= {f"{run}/{name}": each.astype("float32") for name, each in by_grid.items()}
    write_arrays(file, "regrets", {}, arrays)
