"""Whose files are whose in a download from Canvas, Moodle or Gradescope."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ptt_support.errors import describe
from ptt_support.textfiles import read_text

_METADATA = "submission_metadata.yml"
_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission_[a-z]+_?(.*)")
_CANVAS = re.compile(r"(.+?)(_LATE)?_(\d+)_(\d+)_(.+)")
_HANDED_IN_AGAIN = re.compile(r"(?<=.)-\d+(?=(\.\w+)?$)")


class Student(NamedTuple):
    """As far as the platform says."""

    name: str = ""
    id: str = ""
    late: bool | None = None


Parts = dict[str, Path]  # by the names that the student gave them; "" is the student's own folder


def is_a_download(entries: list[Path]) -> bool:
    is_marked = (entry.name == _METADATA or _MOODLE.fullmatch(entry.name) for entry in entries)
    return any(is_marked) or _is_canvas(entries)


def _is_canvas(entries: list[Path]) -> bool:
    """Most names must fit, since one such as `weights_10_20_final.npy` may do so by chance."""
    fitting = sum(bool(_CANVAS.fullmatch(entry.name)) and entry.is_file() for entry in entries)
    return 2 * fitting > len(entries)


def alone(entry: Path) -> Parts:
    return {"" if entry.is_dir() else entry.name: entry}


def by_student(entries: list[Path]) -> Iterator[tuple[Student, Parts]]:
    """An entry that no platform has named stands alone."""
    listed = next((_submitters(entry) for entry in entries if entry.name == _METADATA), {})
    moodle: dict[Student, Parts] = defaultdict(dict)
    canvas: dict[tuple[str, str], list[tuple[int, re.Match[str], Path]]] = defaultdict(list)
    is_canvas = _is_canvas(entries)
    for entry in entries:
        if found := _MOODLE.fullmatch(entry.name):
            parts = moodle[Student(found[1], found[2])]
            own = "" if entry.is_dir() and not found[3] else found[3] or entry.name
            parts[entry.name if own in parts else own] = entry
        elif is_canvas and (found := _CANVAS.fullmatch(entry.name)) and entry.is_file():
            canvas[found[1], found[3]].append((int(found[4]), found, entry))
        elif entry.name != _METADATA:
            yield listed.get(entry.name, Student()), alone(entry)
    yield from moodle.items()
    for (name, number), files in canvas.items():
        if len({file[0] for file in files}) < len(files):  # Canvas gives each file its own number
            yield from ((Student(), alone(entry)) for *_, entry in files)
            continue
        parts = {}
        for _, found, entry in sorted(files):  # so that the latest takes the name
            if entry.suffix.lower() not in (".py", ".zip"):  # `weights-2.npy` may be its real name
                parts[found[5]] = entry
            parts[_HANDED_IN_AGAIN.sub("", found[5])] = entry
        yield Student(name, number, any(found[2] for _, found, _ in files)), parts


def _submitters(metadata: Path) -> dict[str, Student]:
    """By the folder of their submission. A team's names are joined, and so are its ids."""
    import yaml

    def joined(team: list[dict[str, str]], key: str) -> str:
        return "; ".join(member.get(key, "") for member in team)

    try:
        listed = yaml.load(read_text(metadata, 256), yaml.CBaseLoader)  # an id stays text
        teams = {folder: facts.get(":submitters", []) for folder, facts in listed.items()}
        return {
            k: Student(joined(team, ":name"), joined(team, ":sid")) for k, team in teams.items()
        }
    except (yaml.YAMLError, ValueError, AttributeError, TypeError) as error:
        warnings.warn(f"{_METADATA} gives no names or ids: {describe(error)}", stacklevel=1)
        return {}
