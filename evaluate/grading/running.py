"""A grading from start to end: find what has changed, measure it, and store each grade."""

import hashlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from evaluate.arena.duels import block_ranges, largest_block
from evaluate.arena.entrants import admit, as_player
from evaluate.arena.flags import FIXED, digest_of_grids
from evaluate.arena.submissions import HandedIn, list_handed_in
from evaluate.arena.workers import Deal, count_workers
from evaluate.grading.config import Config
from evaluate.grading.folder import (
    FEEDBACK,
    RECORDS,
    SETUP_FILE,
    page_of,
    read_grade,
    record_of,
    records_in,
    write_grade,
)
from evaluate.grading.grades import Grade
from evaluate.grading.handed_in import Ungradable, read_submission
from evaluate.grading.measuring import GradeTask, measure
from ptt_env.guests.limits import most_live
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.storage import write_record
from ptt_support.terminal import progress

# Where a grid is slow to solve, this many submissions share each solution, if they fit in memory.
TOGETHER = 16
LARGE_GUEST = 2**29  # bytes, as with torch


class Grading:
    """Making one checks the settings, so that a mistake is refused before anything is stored."""

    def __init__(self, config: Config) -> None:
        self.config, source = config, config.grid_source()
        out = Path(config.out or "").expanduser().resolve()
        if config.out and out == Path(str(config.dir)).expanduser().resolve():
            raise PttError("--out must not be the folder of submissions itself")
        everything = list_handed_in(str(config.dir), every=True)
        self.items = [item for item in everything if not _holds_output(item.path, config.out)]
        if not self.items:
            raise PttError(f"{config.dir} holds no submissions")
        players = [as_player(spec, config) for spec in config.opponents()]
        self.opponents = [each for each, _ in admit(players, config)]
        labels = [opponent.label for opponent in self.opponents]
        for opponent in self.opponents:
            if opponent.out:
                raise PttError(f"the opponent {opponent.label} cannot play: {opponent.out.reason}")
            if labels.count(opponent.label) > 1:
                raise PttError(f"two opponents are named {opponent.label!r}")
        game, pool = config.get_game(), source.pool
        blocks = list(block_ranges(game, config.games // 2))
        self._has_large_grids = largest_block(game) == 1
        if self._has_large_grids and pool is not None:  # a grid's repeats then share its solution
            blocks.sort(key=lambda block: block.start % len(pool))
        self._deals = [Deal.of(config, source, block) for block in blocks]
        self._workers = count_workers(config, with_guests=True)
        deciding = [getattr(config, key) for key in (*FIXED, "games", "move_time", "load_time")]
        deciding += ["exact", config.declare_exact] * config.exact
        identities = [opponent.identity for opponent in self.opponents]
        self._recipe = repr((deciding, digest_of_grids(source), identities))

    def run(self, folder: Path) -> int:
        """Bring the folder's records up to date. Returns how many submissions were played."""
        config = self.config
        write_record(folder / SETUP_FILE, "grading", {"config": config.stored()})
        for name in (RECORDS, FEEDBACK):
            (folder / name).mkdir(exist_ok=True)
        for gone in {*records_in(folder)} - {record_of(folder, item.label) for item in self.items}:
            page_of(gone).unlink(missing_ok=True)
            gone.unlink()
        changed = [item for item in self.items if self._task(item, folder)]
        if changed:
            self._measure(changed, folder)
        return len(changed)

    def _measure(self, items: list[HandedIn], folder: Path) -> None:
        config, finished = self.config, 0
        # Each task is made as a worker comes free, so only a few submissions are ever in memory.
        tasks: Iterator[GradeTask] = filter(None, (self._task(item, folder) for item in items))
        workers = min(self._workers, len(items))
        together = (
            min(-(-len(items) // workers), TOGETHER, most_live(LARGE_GUEST))
            if self._has_large_grids
            else 1
        )
        groups = iter(lambda: list(itertools.islice(tasks, together)), [])
        working = run_tasks(measure, groups, workers, config.scheduler)
        with progress("grading", len(items), not config.quiet) as report, working as results:
            for grades in filter(None, results):
                for grade in grades:
                    write_grade(folder, grade)
                report(finished := finished + len(grades), "")

    def _task(self, item: HandedIn, folder: Path) -> GradeTask | None:
        """None if its grade is stored. That of anything that cannot be run is stored here."""
        try:
            files = read_submission(item, self.items)
        except Ungradable as cause:
            why = [printable(str(cause))]
            grade = Grade(
                name=item.label, fingerprint="", status=cause.status, reasons=why, files=[]
            )
            write_grade(folder, grade)
            return None
        assert item.agent_file
        digests = [(name, hashlib.sha256(content).digest()) for name, content in files.items()]
        fingerprint = hashlib.sha256(repr((self._recipe, digests)).encode()).hexdigest()[:16]
        record = record_of(folder, item.label)
        if record.exists() and read_grade(record).fingerprint == fingerprint:
            return None
        fixed = self.config, self._deals, self.opponents
        return GradeTask(item.label, fingerprint, item.agent_file.absolute(), files, *fixed)


def _holds_output(path: Path, out: str | None) -> bool:
    return out is not None and Path(out).expanduser().resolve().is_relative_to(path.resolve())
