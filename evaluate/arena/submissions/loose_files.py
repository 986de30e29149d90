"""The helpers and data that lie beside single files in a class's folder, and who gets them.

A single `NAME.py` gets the helpers and data that its code names, and the data files whose names
start with NAME. It never gets another's work, or data that bears another's name.
"""

import contextlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from evaluate.arena.submissions.agent_files import code_in, imported_by, ways_to_agent
from evaluate.arena.submissions.archives import Ungradable
from evaluate.arena.submissions.one_submission import (
    ARCHIVES,
    CODE,
    COMPRESSED,
    Submission,
    files_in,
)

_DOCUMENTS = {".pdf", ".doc", ".docx", ".html", ".md"}
# A classmate's file must not hide one of these.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "torch", "ptt_env", "ptt_support"}
_HELPER = "It is taken for a helper: it is imported, or starts with _."
_NOBODY = ""  # the owner of data that bears no student's name
_AFTER_QUOTE_OR_SLASH = re.compile(r"""(?<=['"/\\])[^'"/\\\n]+""")
_WHOLE_FILE_NAME = re.compile(r"[^{%]+\.\w+")  # with an ending, and nothing to be filled in


def mark_helpers(entries: list[Submission]) -> None:
    """A module that others import, or a name that starts with `_`, is no student's agent."""
    imported: set[str] = set()
    for single in filter(_is_python_file, entries):
        imported |= imported_by(code_in(single.path))
    for each in entries:
        if each.path.name.startswith("_") or (each.stem in imported and _is_module(each)):
            each.agent = None
            each.problem = Ungradable("helper", _HELPER)


def share_loose_files(entries: list[Submission]) -> None:
    """Add to each single file's `files` the helpers and data that it gets."""
    loose = _LooseFiles(entries)
    for single in filter(_is_python_file, entries):
        if single.agent:
            for each in loose.given_to(single):
                with contextlib.suppress(Ungradable):  # its own row says so
                    single.files |= files_in(each.path, each.path.name)


class _LooseFiles:
    """An index by name of the helpers and data, so that the time grows no faster than the class."""

    def __init__(self, entries: list[Submission]) -> None:
        self._names = {each.path.name for each in entries}
        self._helpers: dict[str, Submission] = {}
        self._data_by_owner_and_name: dict[tuple[str, str], list[Submission]] = defaultdict(list)
        self._data_by_owner: dict[str, list[Submission]] = defaultdict(list)
        data = []
        students = set()
        for each in entries:
            is_helper = each.problem and each.problem.status == "helper"
            if _is_data(each):
                data.append(each)
            elif not is_helper:
                students.add(each.stem)
            elif each.stem not in _LIBRARIES:
                self._helpers[each.stem] = each
        for each in data:
            self._add_data(each, students)

    def _add_data(self, data: Submission, students: set[str]) -> None:
        name = data.path.name
        owner = next((start for start in _starts(name) if start in students), _NOBODY)
        # It is also listed under its start, for code like f"weights{n}.npy".
        for key in {name, _before_numbers(name)}:
            self._data_by_owner_and_name[owner, key].append(data)
        if data.path.is_file() and data.path.suffix.lower() not in ARCHIVES | COMPRESSED:
            self._data_by_owner[owner].append(data)

    def given_to(self, single: Submission) -> set[Submission]:
        """Its own data, what its code names, and what those helpers name in turn."""
        given = set(self._data_by_owner.get(single.stem, ()))
        unread = [single] if self._helpers or self._data_by_owner_and_name else []
        while unread:
            named = set(self._named_in(code_in(unread.pop().path), single.stem)) - given
            given |= named
            unread += filter(_is_python_file, named)
        return given

    def _named_in(self, code: str, student: str) -> Iterator[Submission]:
        for word in self._helpers.keys() & re.findall(r"\w+", code):
            yield self._helpers[word]
        for text in set(_AFTER_QUOTE_OR_SLASH.findall(code)):
            is_whole = text in self._names or _WHOLE_FILE_NAME.fullmatch(text)
            key = text if is_whole else _before_numbers(text)
            for owner in (student, _NOBODY):
                yield from self._data_by_owner_and_name.get((owner, key), ())


def _is_python_file(entry: Submission) -> bool:
    return entry.path.suffix.lower() == ".py" and entry.path.is_file()


def _is_module(entry: Submission) -> bool:
    """Whether it is a file or a folder of code without an agent."""
    if entry.path.suffix.lower() == ".zip":
        return False
    codes = [code_in(file) for name, file in entry.files.items() if name.endswith(".py")]
    return bool(codes) and not any(map(ways_to_agent, codes))


def _is_data(entry: Submission) -> bool:
    """What may be somebody's work is not data: code, documents, and unopened archives."""
    own_suffixes = {suffix.lower() for suffix in entry.path.suffixes}
    inner_suffixes = entry.suffixes
    if (own_suffixes | inner_suffixes) & CODE or inner_suffixes <= _DOCUMENTS:
        return False
    is_unopened = entry.problem and entry.problem.status != "no agent"
    if own_suffixes & ARCHIVES and is_unopened:
        return False
    return entry.stem not in _LIBRARIES


def _starts(name: str) -> list[str]:
    """`a_b.npy` starts with `a_b` and with `a`. The longest comes first."""
    return [name[: gap.start()] for gap in re.finditer(r"[\W_]|$", name)][::-1]


def _before_numbers(name: str) -> str:
    return re.split(r"(?<=.)[\d.{%]", name, maxsplit=1)[0]
