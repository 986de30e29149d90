"""A grading from start to end: find what has changed, measure it, and store each grade."""

import hashlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from evaluate.arena.classes.agent_files import usual_file
from evaluate.arena.classes.archives import Ungradable
from evaluate.arena.classes.handed_in import Submission
from evaluate.arena.classes.submissions import read_class
from evaluate.arena.duels import block_ranges, largest_block
from evaluate.arena.entrants import Entrant, admit, player_for
from evaluate.arena.flags import FIXED, digest_of_grids
from evaluate.arena.workers import Deal, count_workers
from evaluate.grading.config import Config
from evaluate.grading.folder import (
    FEEDBACK,
    RECORDS,
    SETUP_FILE,
    page_of,
    read_grade,
    record_of,
    write_grade,
)
from evaluate.grading.grades import Grade
from evaluate.grading.ledger import Entry, Ledger, some
from evaluate.grading.measuring import GradeTask, Parcel, Regrets, measure
from ptt_env.games.needs import includes
from ptt_env.loading.limits import most_live
from ptt_env.loading.registry import make_agent
from ptt_support.commands import note, printable
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.storage import read_record, write_record
from ptt_support.terminal import progress

# Where a grid is slow to solve, this many submissions share each solution, if they fit in memory.
TOGETHER = 16
LARGE_AGENT = 2**29  # bytes, as with torch
REFERENCES = ("random", "best-odds", "td")
_DECIDING = (*FIXED, "games", "move_time", "load_time")


class Grading:
    """Making one checks the settings, so that a mistake is refused before anything is stored."""

    def __init__(self, config: Config, named: str | None, scratch: Path) -> None:
        """It reads the `named` folder, and those that a resumed grading has read before."""
        self.config, self._scratch, source = config, scratch, config.grid_source()
        players = [player_for(spec, config) for spec in config.opponents()]
        self.opponents = [each for each, _ in admit(players, config)]
        labels = [opponent.label for opponent in self.opponents]
        for opponent in self.opponents:
            if opponent.disqualified:
                raise PttError(
                    f"the opponent {opponent.label} cannot play: {opponent.disqualified.reason}"
                )
            if labels.count(opponent.label) > 1:
                raise PttError(f"two opponents are named {opponent.label!r}")
        game, pool = config.get_game(), source.pool
        blocks = list(block_ranges(game, config.games // 2))
        self._has_large_grids = largest_block(game) == 1
        if self._has_large_grids and pool is not None:  # a grid's repeats then share its solution
            blocks.sort(key=lambda block: block.start % len(pool))
        self._deals = [Deal.of(config, source, block) for block in blocks]
        self._workers = count_workers(config, with_users_agents=True)
        deciding = [getattr(config, key) for key in _DECIDING]
        deciding += ["exact", config.declare_exact] * config.exact
        identities = [opponent.identity for opponent in self.opponents]
        self._recipe = repr((deciding, digest_of_grids(source), identities))
        self._read_folders(named)

    def _read_folders(self, named: str | None) -> None:
        config = self.config
        out = Path(config.out).expanduser().resolve() if config.out else None
        setup = read_record(out / SETUP_FILE, "grading") if out and config.resume else {}
        self.ledger = ledger = Ledger(out if setup else None, setup)
        self._earlier = set(ledger.rows())
        if "recipe" in setup:
            is_alike = setup["recipe"] == self._recipe
        else:
            now, then = config.stored(), setup.get("config", {})
            is_alike = all(then.get(key, now[key]) == now[key] for key in (*_DECIDING, "exact"))
        # The grades that other settings gave. They stay so if their submissions are not found.
        self.outdated = set(setup.get("outdated", ())) if is_alike else set(self._earlier)
        self.references: Regrets = setup.get("references", {}) if is_alike else {}
        places, given = ledger.places(), Path(named or "").expanduser().resolve()
        if named and given == out:
            raise PttError("--out must not be the folder of submissions itself")
        self._found: dict[str, tuple[Submission, str]] = {}  # by row, with the fingerprint
        for place in dict.fromkeys([*places, *[given] * bool(named)]):
            shown, as_it_lies = (
                named if named and place == given else place,
                places.get(place, False),
            )
            try:
                found = read_class(
                    shown, self._scratch, config.agent_file, out=out, as_it_lies=as_it_lies
                )
            except PttError as error:
                if shown is named:
                    raise
                note(str(error))
            else:
                self._enter(place, found)
        if not ledger.rows():
            raise PttError(f"{config.dir} holds no submissions")

    def _enter(self, place: Path, found: list[Submission]) -> None:
        entries, fingerprints = {}, {}
        for each in found:
            try:
                digest, fingerprints[each.name] = self._digests(each, each.read())
            except Ungradable as cause:
                each.problem, digest, fingerprints[each.name] = cause, cause.status, ""
            student, number, late = each.student
            who = printable(" ".join(student.split())), printable(number)
            entries[each.name] = Entry(
                row="", digest=digest, student=who[0], id=who[1], late=late, note=each.note
            )
        self.ledger.enter(place, entries, fingerprints)
        self._found |= {entries[each.name].row: (each, fingerprints[each.name]) for each in found}

    def _digests(self, submission: Submission, files: dict[str, bytes]) -> tuple[str, str]:
        """That of its files, and its fingerprint, which covers all that decides its grade."""
        digests = [(name, hashlib.sha256(content).digest()) for name, content in files.items()]
        is_plain = submission.agent in (usual_file(files), submission.path.name)
        chosen = () if is_plain else (submission.agent,)  # as the stored fingerprints have it
        return _digest(digests), _digest((self._recipe, digests, *chosen))

    def run(self, folder: Path) -> int:
        """Bring the folder's records up to date. Returns how many submissions were played."""
        rows = self.ledger.rows()
        if gone := self._earlier - rows.keys():
            note(f"Removed the grades of what has left its folder: {', '.join(sorted(gone))}")
        for row in gone:
            page_of(folder, row).unlink(missing_ok=True)
            record_of(folder, row).unlink(missing_ok=True)
        if kept := rows.keys() - self._found.keys():
            cause = "their folder was not found for certain, or all of it is gone"
            note(f"Kept the grades of {some(kept)}: {cause}.")
        if renamed := {row for row, (each, _) in self._found.items() if row != each.name}:
            note(f"Another folder has the same names, so these go by their own: {some(renamed)}")
        self._save(folder)
        for name in (RECORDS, FEEDBACK):
            (folder / name).mkdir(exist_ok=True)
        changed = [row for row in self._found if not self._is_graded(row, folder)]
        self._measure(changed, folder)
        self.outdated &= kept
        self._save(folder)
        return sum(not self._found[row][0].problem for row in changed)

    def _save(self, folder: Path) -> None:
        setup = {
            "config": self.config.stored(),
            "recipe": self._recipe,
            "references": self.references,
            "outdated": sorted(self.outdated),
            "origins": self.ledger.stored(folder.resolve()),
        }
        write_record(folder / SETUP_FILE, "grading", setup)

    def _is_graded(self, row: str, folder: Path) -> bool:
        if not (record := record_of(folder, row)).exists():
            return False
        grade, (submission, fingerprint) = read_grade(record), self._found[row]
        # A release called a regret exact although it left out the openings or the timeouts.
        timed_out = any("took more than" in reason for reason in grade.reasons)
        is_wrong = grade.regret_is_exact and (self.config.openings or timed_out)
        has_changed = submission.problem and submission.problem.status != grade.status
        return grade.fingerprint == fingerprint and not (is_wrong or has_changed)

    def _measure(self, rows: list[str], folder: Path) -> None:
        config, game, finished = self.config, self.config.get_game(), 0
        names = REFERENCES if game.solvable and not self.references else ()
        players = [player_for(n, config) for n in names if includes(make_agent(n).games, game)]
        references = [each for each, _ in admit(players, config)]
        count = sum(not self._found[row][0].problem for row in rows)
        workers = max(min(self._workers, count), 1)
        most = min(TOGETHER, most_live(LARGE_AGENT)) if self._has_large_grids else 1
        together = max(min(-(-count // workers), most), 1)
        fixed = config, self._deals, self.opponents, None if config.scheduler else self._scratch

        def tasks(references: list[Entrant]) -> Iterator[GradeTask]:
            """Each is made as a worker comes free, so only a few submissions are ever in memory."""
            parcels = filter(None, (self._parcel(row, folder) for row in rows))
            while (group := list(itertools.islice(parcels, together))) or references:
                yield GradeTask(group, references, *fixed)
                references = []

        working = run_tasks(
            measure, tasks(references), workers, config.scheduler if count else None
        )
        with (
            progress("grading", count, bool(count) and not config.quiet) as report,
            working as results,
        ):
            for grades, regrets in filter(None, results):
                self.references |= regrets
                for grade in grades:
                    write_grade(folder, grade)
                report(finished := finished + len(grades), "")

    def _parcel(self, row: str, folder: Path) -> Parcel | None:
        """The grade of anything that cannot be run is stored here."""
        submission = self._found[row][0]
        try:
            files = submission.read()
        except Ungradable as cause:
            why = [printable(str(cause))]
            write_grade(
                folder, Grade(name=row, fingerprint="", status=cause.status, reasons=why, files=[])
            )
            return None
        fingerprint = self._digests(submission, files)[1]
        return Parcel(row, fingerprint, submission.home, str(submission.agent), files)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
