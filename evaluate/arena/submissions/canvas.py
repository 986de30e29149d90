"""What the names of the files in a download from Canvas say."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

_FILE = r"(?:(?P<file_id>\d+)_|(?=(?:text|link)\.html$))(?P<file>.+)"
_FORMS = [
    re.compile(rf"(?P<late>LATE_)?anon_(?!LATE_)(?P<id>[A-Za-z\d]+)_{_FILE}"),
    re.compile(rf"(?P<name>.+?)(?P<late>_LATE)?_?(?P<id>\d+)_question_\d+_{_FILE}"),  # a quiz
    re.compile(rf"(?P<name>.+?)(?P<late>_LATE)_(?P<id>\d+)_{_FILE}"),
    re.compile(rf"(?P<name>.+?)_(?P<id>\d+)_{_FILE}"),
]
# Canvas puts -1 to -7, and then a UUID, before the first dot of a name that it has seen before.
_RENAMED = re.compile(r"([^.]+)-(?:[1-7]|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(\..*)?")


class CanvasName(NamedTuple):
    """`NAME_[LATE_]ID_FILEID_FILE`, taken apart."""

    name: str  # empty with anonymous grading
    id: str
    late: bool
    file_id: str  # empty for a text or a link
    file: str


def read_names(entries: list[Path]) -> dict[Path, CanvasName]:
    """The entries that Canvas has named.

    There are none unless most names fit, since `weights_10_20_final.npy` may do so by chance.
    """
    names = {}
    for entry in entries:
        name = _parse(entry.name)
        if name and entry.is_file():
            names[entry] = name
    if 2 * len(names) <= len(entries):
        return {}
    certain = {(each.name, each.id) for each in names.values() if not _as_a_group(each)}
    uses = Counter((each.name, each.id, each.file_id) for each in names.values())

    def settle(name: CanvasName) -> CanvasName:
        """Choose between the two readings of a name with three numbers in a row.

        `team_2_4107_90011_a.py` is `a.py` of the group `team_2`, since 2 is short and the numbers
        rise. `ann_4107_90011_2_a.py` is `2_a.py` of `ann`. Two files never share a file id, so a
        name that would make them do so is a group's too.
        """
        group = _as_a_group(name)
        if not group or (name.name, name.id) in certain:
            return name
        numbers = [int(each) for each in (name.id, group.id, group.file_id) if each]
        is_short_and_rising = numbers[0] < 1000 and numbers == sorted(numbers)
        if is_short_and_rising or uses[name.name, name.id, name.file_id] > 1:
            return settle(group)
        return name

    return {entry: settle(name) for entry, name in names.items()}


def _parse(text: str) -> CanvasName | None:
    for form in _FORMS:
        match = form.fullmatch(text)
        if match:
            parts = match.groupdict(default="")
            late = bool(parts.get("late"))
            return CanvasName(
                parts.get("name", ""), parts["id"], late, parts["file_id"], parts["file"]
            )
    return None


def _as_a_group(name: CanvasName) -> CanvasName | None:
    """The other reading of a name like `team_2_4107_90011_a.py`, in which `team_2` is the name."""
    rest = re.fullmatch(_FILE, name.file)
    if not (rest and name.name and name.file_id) or name.late:
        return None
    file_id = rest["file_id"] or ""
    return CanvasName(f"{name.name}_{name.id}", name.file_id, False, file_id, rest["file"])


def with_their_own_names(names: dict[Path, CanvasName]) -> dict[str, Path]:
    """One student's files. A file like `agent-1.py` also goes by `agent.py`, if no other does."""
    files: dict[str, Path] = {}
    for entry, name in names.items():
        files[entry.name if name.file in files else name.file] = entry
    plain_names = {}
    for file in files:
        match = _RENAMED.fullmatch(file)
        plain_names[file] = match[1] + (match[2] or "") if match else file
    claims = Counter(plain_names.values())
    for file, plain_name in plain_names.items():
        if claims[plain_name] == 1:
            files.setdefault(plain_name, files[file])
    return files
