"""A grading from start to end: read the downloads, measure what has changed, store each grade."""

import contextlib
import itertools
import math
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from evaluate.arena.duels import largest_block
from evaluate.arena.entrants import Entrant
from evaluate.arena.flags import FIXED, digest_of_grids
from evaluate.arena.submissions.archives import Ungradable
from evaluate.arena.submissions.download import read_class, require_agent_file
from evaluate.arena.submissions.games import admit_opponents, deals_for
from evaluate.arena.submissions.one_submission import PackedSubmission, Submission
from evaluate.arena.workers import count_workers
from evaluate.grading.config import Config
from evaluate.grading.folder import FEEDBACK, JOB, RECORDS, store_grade, stored_grade
from evaluate.grading.grades import DOES_NOT_LOAD, Grade
from evaluate.grading.measuring import GradeTask, measure, ungraded
from evaluate.grading.rows import Rows
from evaluate.grading.state import State, read_state, write_state
from ptt_env.games.needs import includes
from ptt_env.loading.limits import most_live
from ptt_env.loading.registry import make_agent
from ptt_support.commands import note
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.folders import Work
from ptt_support.terminal import progress

# Where a grid is slow to solve, this many submissions share each solution, if they fit in memory.
MOST_IN_A_TASK = 16
LARGE_AGENT = 2**29  # bytes, as with torch
REFERENCES = ("random", "best-odds", "td")
_DECIDING_SETTINGS = (*FIXED, "games", "move_time", "load_time", "exact", "declare_exact")


class Outcome(NamedTuple):
    """What the reports need beside the stored grades."""

    state: State
    opponents: list[str]
    gone: set[str]  # the rows whose submissions are in no download any more
    played: int  # how many submissions were played this time


class Grading:
    """Making one checks the settings and reads the download, so a mistake stores nothing."""

    def __init__(self, config: Config, download: str | None, scratch: Path) -> None:
        """`download` is the folder or zip that the user named. On resuming there may be none."""
        self._config = config
        self._scratch = scratch
        source = config.grid_source()
        self._deals = deals_for(config, source, config.games)
        self._different_grids = config.games // 2
        if source.pool is not None:
            self._different_grids = min(self._different_grids, len(source.pool))
        self._opponents = admit_opponents(config.opponents(), config)
        self._workers = count_workers(config, with_users_agents=True)
        self._work = Work(
            settings={name: getattr(config, name) for name in _DECIDING_SETTINGS},
            inputs={
                "grid file": digest_of_grids(source),
                "opponents": ", ".join(each.identity for each in self._opponents),
            },
        )
        self._out = Path(config.out).expanduser().resolve() if config.out else None
        self._given_download: dict[Path, list[Submission]] = {}
        if download:
            path = Path(download).expanduser().resolve()
            if path == self._out:
                raise PttError("--out must not be the folder of submissions itself")
            self._given_download[path] = self._read(download)
            if not self._given_download[path] and not config.resume:
                raise PttError(f"{download} holds no submissions")

    def run(self, folder: Path) -> Outcome:
        """Bring the folder's grades up to date."""
        config = self._config
        state = read_state(folder, self._work) if config.resume else State()
        state.downloads += self._given_download.keys()
        rows = Rows(state.rows)
        rows.assign(self._read_all(state.downloads))
        if config.resume and config.agent_file != JOB.stored_settings(folder).get("agent_file"):
            require_agent_file(list(rows.submissions.values()), config.agent_file)
        state.rows = rows.by_name
        write_state(folder, state, config.stored(), self._work)
        (folder / RECORDS).mkdir(exist_ok=True)
        (folder / FEEDBACK).mkdir(exist_ok=True)

        due = {
            name: submission
            for name, submission in rows.submissions.items()
            if not _is_up_to_date(stored_grade(folder, name), rows.fingerprint(name), state)
        }
        with contextlib.closing(self._grade(due, state)) as grades:  # which stops the workers
            for name, grade in grades:
                grade.fingerprint = rows.fingerprint(name)
                grade.revision = state.revision
                store_grade(folder, name, grade)
        write_state(folder, state, config.stored(), self._work)  # now with the references

        return Outcome(
            state=state,
            opponents=[each.label for each in self._opponents],
            gone=state.rows.keys() - rows.submissions.keys(),
            played=sum(not each.problem for each in due.values()),
        )

    def _read(self, download: str | Path) -> list[Submission]:
        config = self._config
        return read_class(
            download,
            self._scratch,
            config.agent_file,
            out=self._out,
            check_agent_file=not config.resume,
        )

    def _read_all(self, downloads: list[Path]) -> dict[Path, list[Submission]]:
        """The submissions in each download. An earlier one may be gone, or damaged by now."""
        classes = {}
        for download in dict.fromkeys(downloads):
            if download in self._given_download:
                classes[download] = self._given_download[download]
            elif download.exists():
                try:
                    classes[download] = self._read(download)
                except (PttError, PermissionError) as error:
                    note(str(error))
        return classes

    def _grade(
        self, due: dict[str, Submission], state: State
    ) -> Generator[tuple[str, Grade], None, None]:
        """Yield each grade as it is ready. Also measure the references, if `state` lacks them."""
        config = self._config
        count = sum(not each.problem for each in due.values())
        workers = max(min(self._workers, count), 1)
        references = [] if state.reference_regrets else self._references()
        tasks = self._tasks(due, self._task_size(count, workers), references)
        finished = 0
        with (
            progress("grading", count, bool(count) and not config.quiet) as report,
            run_tasks(measure, tasks, workers, config.scheduler if count else None) as results,
        ):
            for grades, regrets in filter(None, results):  # None means that none is ready yet
                state.reference_regrets |= regrets
                yield from grades.items()
                finished += len(grades)
                report(finished, "")
        for name, submission in due.items():
            if submission.problem:
                yield name, ungraded(submission.problem)

    def _references(self) -> list[Entrant]:
        game = self._config.get_game()
        if not game.solvable:
            return []
        names = [name for name in REFERENCES if includes(make_agent(name).games, game)]
        return admit_opponents(names, self._config)

    def _task_size(self, submissions: int, workers: int) -> int:
        if largest_block(self._config.get_game()) > 1:
            return 1
        even_share = math.ceil(submissions / workers)
        return max(min(even_share, MOST_IN_A_TASK, most_live(LARGE_AGENT)), 1)

    def _tasks(
        self, due: dict[str, Submission], size: int, references: list[Entrant]
    ) -> Iterator[GradeTask]:
        """Each is made as a worker comes free, so only a few submissions are ever in memory."""
        config = self._config
        scratch = None if config.scheduler else self._scratch
        packed = _packed(due)
        while True:
            group = dict(itertools.islice(packed, size))
            if not group and not references:
                return
            yield GradeTask(
                submissions=group,
                references=references,
                config=config,
                deals=self._deals,
                different_grids=self._different_grids,
                opponents=self._opponents,
                scratch=scratch,
            )
            references = []  # they go with the first task only


def _is_up_to_date(grade: Grade | None, fingerprint: str, state: State) -> bool:
    """Whether it is the grade of this very submission, with today's settings."""
    if grade is None:
        return False
    if grade.status == DOES_NOT_LOAD:  # the library that it lacked may be installed by now
        return False
    return grade.fingerprint == fingerprint and grade.revision == state.revision


def _packed(submissions: dict[str, Submission]) -> Iterator[tuple[str, PackedSubmission]]:
    """Those that can be run, with the content of their files. The others get their `problem`."""
    for name, submission in submissions.items():
        try:
            yield name, submission.packed()
        except Ungradable as problem:
            submission.problem = problem
