"""Whose files are whose in a download from Canvas, Moodle or Gradescope."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evaluate.arena.submissions import canvas
from ptt_support.errors import PttError, describe
from ptt_support.textfiles import read_utf8

_GRADESCOPE_METADATA = "submission_metadata.yml"
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d*))?_assignsubmission_[a-z]+_?(?P<file>.*)")


class Student(NamedTuple):
    """Who handed something in, as far as the platform says."""

    name: str = ""
    id: str = ""
    late: bool | None = None
    email: str = ""


UNKNOWN = Student()

# The files and folders of one student, by the names that the student gave them.
# The name "" stands for the student's own folder.
Uploads = dict[str, Path]


def by_student(entries: list[Path]) -> Iterator[tuple[Student, Uploads]]:
    """Sort a download's files and folders. One that no platform has named stands alone."""
    canvas_names = canvas.read_names(entries)
    gradescope_students = {}
    moodle_entries = []
    others = []
    for entry in entries:
        if entry.name == _GRADESCOPE_METADATA:
            gradescope_students = _read_gradescope_metadata(entry)
        elif _MOODLE.fullmatch(entry.name):
            moodle_entries.append(entry)
            canvas_names.pop(entry, None)
        elif entry not in canvas_names:
            others.append(entry)
    yield from _by_canvas_student(canvas_names)
    yield from _by_moodle_student(moodle_entries)
    for entry in others:
        yield gradescope_students.get(entry.name, UNKNOWN), alone(entry)


def alone(entry: Path) -> Uploads:
    return {"" if entry.is_dir() else entry.name: entry}


def is_from_a_platform(entries: list[Path]) -> bool:
    names = [entry.name for entry in entries]
    if _GRADESCOPE_METADATA in names or any(map(_MOODLE.fullmatch, names)):
        return True
    return bool(canvas.read_names(entries))


def _by_canvas_student(names: dict[Path, canvas.CanvasName]) -> Iterator[tuple[Student, Uploads]]:
    grouped: dict[tuple[str, str], dict[Path, canvas.CanvasName]] = defaultdict(dict)
    for entry, name in names.items():
        grouped[name.name, name.id][entry] = name
    for (student, number), own in grouped.items():
        file_ids = [name.file_id for name in own.values() if name.file_id]
        if len(set(file_ids)) < len(file_ids):  # Canvas gives each file its own, so it is not this
            yield from ((UNKNOWN, alone(entry)) for entry in own)
        else:
            late = any(name.late for name in own.values())
            yield Student(student, number, late), canvas.with_their_own_names(own)


def _by_moodle_student(entries: list[Path]) -> Iterator[tuple[Student, Uploads]]:
    """Moodle gives each student a folder, or puts the folder's name before each file's."""
    grouped: dict[Student, Uploads] = defaultdict(dict)
    for entry in entries:
        match = _MOODLE.fullmatch(entry.name)
        assert match
        uploads = grouped[Student(match["name"], match["id"] or "")]
        name = match["file"]
        if name in uploads or (not name and not entry.is_dir()):
            name = entry.name
        uploads[name] = entry
    yield from grouped.items()


def _read_gradescope_metadata(file: Path) -> dict[str, Student]:
    """The students, by the folder of their submission."""
    import yaml

    def joined(team: list[dict[str, str]], key: str) -> str:
        values = [member.get(key, "") for member in team]
        return "; ".join(values) if any(values) else ""

    students = {}
    try:
        submissions = yaml.load(read_utf8(file, 256), yaml.CBaseLoader)  # an id stays text
        for folder, facts in submissions.items():
            team = facts.get(":submitters", [])
            students[folder] = Student(
                name=joined(team, ":name"), id=joined(team, ":sid"), email=joined(team, ":email")
            )
    except (yaml.YAMLError, PttError, AttributeError, TypeError) as error:
        cause = describe(error).removeprefix(f"{file}: ")
        raise PttError(
            f"{file.name} is damaged ({cause}); export it again, or remove it to do without names"
        ) from None
    return students
