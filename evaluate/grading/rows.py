"""Which row of the table a submission is.

A row belongs to one owner in one download. The owner is the student if a platform gives an id or
an email, and otherwise the name of the file or folder. The same owner's very same files are the
same row in any download, so a download may be moved or copied. No row is ever removed.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evaluate.arena.submissions.archives import Ungradable
from evaluate.arena.submissions.one_submission import Submission
from ptt_support.commands import printable


@dataclass(frozen=True)
class Row:
    """A row's submission, as it was last seen."""

    download: str  # the full path of the folder or zip
    owner: str = ""  # if that is not known, the row goes by its name
    digest: str = ""  # of the files, if they could be read
    student: str = ""
    id: str = ""
    email: str = ""
    late: bool | None = None
    note: str = ""


class Rows:
    """All rows by their names, and the submissions that have been found for them."""

    def __init__(self, stored: dict[str, Row]) -> None:
        self.by_name = dict(stored)
        self.submissions: dict[str, Submission] = {}  # a row that is missing here has lost its own
        self._names_by_owner: dict[str, list[str]] = defaultdict(list)
        for name, row in stored.items():
            self._names_by_owner[row.owner].append(name)
        self._used_names = {name.casefold() for name in stored}  # some file systems ignore case

    def assign(self, classes: dict[Path, list[Submission]]) -> None:
        """Give a row to each submission in each download."""
        waiting = [(each, _describe(each, path)) for path in classes for each in classes[path]]
        # In this order, so that edited work never takes the row of files that still exist.
        for fits in (_is_unchanged, _has_same_files, _is_in_same_download):
            still_waiting = []
            for submission, found in waiting:
                name = self._stored_row_for(submission, found, fits)
                if name is None:
                    still_waiting.append((submission, found))
                else:
                    self._give(name, submission, found)
            waiting = still_waiting
        for submission, found in waiting:
            owners_rows = [self.by_name[name] for name in self._names_by_owner[found.owner]]
            if any(_has_same_files(stored, found) for stored in owners_rows):
                continue  # a second copy of work that has its row
            self._give(self._new_name(submission, found), submission, found)

    def fingerprint(self, name: str) -> str:
        """What the row's submission brings to its grade: its files, and which one is the agent."""
        submission = self.submissions[name]
        agent = submission.problem.status if submission.problem else submission.agent
        return f"{self.by_name[name].digest} {agent}"

    def _stored_row_for(
        self, submission: Submission, found: Row, fits: Callable[[Row, Row], bool]
    ) -> str | None:
        """The name of the first of its owner's rows that is free and fits."""
        names = list(self._names_by_owner[found.owner])
        namesake = self.by_name.get(submission.name)
        if namesake and not namesake.owner:
            names.append(submission.name)
        free = (name for name in names if name not in self.submissions)
        return next((name for name in free if fits(self.by_name[name], found)), None)

    def _new_name(self, submission: Submission, row: Row) -> str:
        name = submission.name
        if name.casefold() in self._used_names:
            name = printable(f"{Path(row.download).name}/{name}")
        while name.casefold() in self._used_names:
            name += "+"
        self._used_names.add(name.casefold())
        return name

    def _give(self, name: str, submission: Submission, row: Row) -> None:
        if name not in self._names_by_owner[row.owner]:
            self._names_by_owner[row.owner].append(name)
        self.by_name[name] = row
        self.submissions[name] = submission


def _has_same_files(stored: Row, found: Row) -> bool:
    return bool(found.digest) and stored.digest == found.digest


def _is_in_same_download(stored: Row, found: Row) -> bool:
    return stored.download == found.download


def _is_unchanged(stored: Row, found: Row) -> bool:
    return _is_in_same_download(stored, found) and _has_same_files(stored, found)


def _describe(submission: Submission, download: Path) -> Row:
    """The submission as it is now. If its files cannot be read, that becomes its `problem`."""
    student = submission.student
    if student.id or student.email:
        owner = f"{student.name} / {student.id} / {student.email}"
    else:
        owner = submission.path.name
    try:
        digest = _digest_of(submission.read())
    except Ungradable as problem:
        submission.problem = submission.problem or problem
        digest = ""
    return Row(
        download=str(download),
        owner=owner,
        digest=digest,
        student=printable(" ".join(student.name.split())),
        id=printable(student.id),
        email=printable(student.email),
        late=student.late,
        note=submission.note,
    )


def _digest_of(files: dict[str, bytes]) -> str:
    digests = [(name, hashlib.sha256(content).digest()) for name, content in files.items()]
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]
