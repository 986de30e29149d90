"""Which folder each grade came from, so that none goes unless its submission was removed there."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluate.grading.folder import SETUP_FILE, read_grade, record_of, records_in
from ptt_support.commands import printable
from ptt_support.folders import RUNS
from ptt_support.records import Record
from ptt_support.storage import reading


class Entry(Record):
    """A submission as it was last seen."""

    row: str  # the name of its grade
    digest: str  # of its files
    student: str | None = None
    id: str | None = None
    late: bool | None = None
    note: str | None = None


@dataclass(eq=False)
class Origin:
    """A folder or a zip that was graded. A path does not identify it, since folders are moved."""

    paths: list[str]  # as seen from the grading's folder, and in full
    inode: int | None  # None for grades that were stored without this ledger
    as_it_lies: bool
    entries: dict[str, Entry]  # by the submissions' own names


class Ledger:
    """Submissions of one name and one content share a grade, in whichever folders they lie."""

    def __init__(self, out: Path | None, setup: Mapping[str, Any]) -> None:
        """`out` and `setup` are those of the grading that is resumed, if one is."""
        self._out = out or Path()
        self.origins: list[Origin] = []
        if not out:
            return
        with reading(out / SETUP_FILE):
            for stored in setup.get("origins", ()):
                entries = {name: Entry(**entry) for name, entry in stored["entries"].items()}
                self.origins.append(Origin(**stored | {"entries": entries}))
            paths = [] if "origins" in setup else [setup["config"]["dir"]]
        listed = {record_of(out, row) for row in self.rows()}
        grades = map(read_grade, sorted(records_in(out, but_for=listed)))
        entries = {each.name: Entry(row=each.name, digest=each.fingerprint) for each in grades}
        self.origins.append(Origin(paths, None, True, entries))

    def rows(self) -> dict[str, Entry]:
        return {entry.row: entry for origin in self.origins for entry in origin.entries.values()}

    def places(self) -> dict[Path, bool]:
        """Where its folders may lie, and whether each is read as it lies."""
        found = {at: each.as_it_lies for each in self.origins for at in self._places_of(each)}
        return {place: as_it_lies for place, as_it_lies in found.items() if place.exists()}

    def _places_of(self, origin: Origin) -> list[Path]:
        start = Path() if origin.inode is None else self._out
        return [(start / Path(path).expanduser()).resolve() for path in origin.paths]

    def enter(self, place: Path, found: dict[str, Entry], fingerprints: dict[str, str]) -> None:
        """Give a row to each submission that is now at this place, in place of those that were."""
        as_it_lies, used = self.places().get(place, False), set(self.rows())
        before = self._take_entries(place, found, fingerprints)
        others = self.rows()
        twins = {(n, e.digest): e.row for each in self.origins for n, e in each.entries.items()}
        for name, entry in found.items():
            twin = twins.get((name, entry.digest)) or twins.get((name, fingerprints[name]))
            if name in before and before[name].row not in others:
                entry.row = before[name].row
            elif twin:
                entry.row = twin
            else:
                entry.row = printable(f"{place.name}/{name}") if name in used else name
                while entry.row in used:
                    entry.row += "+"
            used.add(entry.row)
        self.origins.append(Origin([str(place)], place.stat().st_ino, as_it_lies, found))

    def _take_entries(
        self, place: Path, found: dict[str, Entry], fingerprints: dict[str, str]
    ) -> dict[str, Entry]:
        """Take out what the ledger holds of this very folder."""
        for origin in reversed(self.origins):
            entries, is_there = origin.entries, place in self._places_of(origin)
            left = entries.keys() & found.keys()
            same = {n for n in left if entries[n].digest in (found[n].digest, fingerprints[n])}
            if origin.inode == place.stat().st_ino and is_there and left:
                self.origins.remove(origin)
                return entries
            # It seems to have been moved, but a deleted folder's inode is also used again.
            if origin.inode == place.stat().st_ino and same:
                return {name: entries.pop(name) for name in left}
            if origin.inode is None and is_there:
                # Its path was stored as it was typed, in a directory that is not known.
                is_sure = self._out.parent in (Path.cwd(), RUNS.resolve(), place)
                names = left if is_sure or Path(origin.paths[0]).is_absolute() else same
                origin.paths = [] if names else origin.paths
                return {name: entries.pop(name) for name in names}
        return {}

    def stored(self, out: Path) -> list[dict[str, Any]]:
        for origin in self.origins:
            if origin.inode is not None and len(origin.paths) == 1:  # it was entered just now
                with contextlib.suppress(ValueError):  # on another drive
                    origin.paths.insert(0, os.path.relpath(origin.paths[0], out))
        return [vars(origin) for origin in self.origins if origin.entries]


def some(names: Iterable[str], most: int = 10) -> str:
    listed = sorted(names)
    return ", ".join(listed[:most]) + f" and {len(listed) - most:,} more" * (len(listed) > most)
