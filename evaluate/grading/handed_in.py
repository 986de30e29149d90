"""Which files belong to a submission, and why some things cannot be graded."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from evaluate.arena.submissions import HandedIn, code_in
from ptt_support.errors import PttError

LIMIT_MB = 500

_NOTEBOOKS = (".ipynb",)
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".html", ".md")
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "torch", "ptt_env", "ptt_support"}


class Ungradable(PttError):
    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def read_submission(item: HandedIn, everything: Sequence[HandedIn]) -> dict[str, bytes]:
    """The content of its files, by their paths from its agent's folder. Raises `Ungradable`."""
    if item.agent_file is None:
        raise _why_not_an_agent(item)
    home = item.agent_file.parent
    try:
        tops = [item.path] if item.path.is_dir() else _with_what_it_names(item, everything)
        files = [file for top in tops for file in _files_in(top)]
        if sum(file.stat().st_size for file in files) > LIMIT_MB * 2**20:
            raise Ungradable("too large", f"Its files take more than {LIMIT_MB} MB.")
        return {file.relative_to(home).as_posix(): file.read_bytes() for file in sorted(files)}
    except PermissionError as error:
        raise Ungradable("unreadable", f"{Path(error.filename).name} cannot be read.") from None


def _why_not_an_agent(item: HandedIn) -> Ungradable:
    path, wanted = item.path, "Hand in NAME.py, or a folder with an agent.py."
    suffixes = {file.suffix.lower() for file in _files_in(path)}
    if item.is_helper:
        return Ungradable("helper", "It is taken for a helper: it is imported, or starts with _.")
    if ".py" in suffixes:
        return Ungradable("no agent", f"None of its files is plainly the agent. {wanted}")
    if suffixes.intersection(_NOTEBOOKS):
        return Ungradable("notebook", f"Notebooks are not run. {wanted}")
    if suffixes.intersection(_ARCHIVES):
        return Ungradable("archive", f"Archives are not unpacked. {wanted}")
    return Ungradable("no agent", f"This holds no Python file. {wanted}")


def _files_in(top: Path) -> Iterator[Path]:
    """The file itself, or all in the folder but for caches, hidden folders and environments."""
    if top.is_file():
        yield top
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name[0] != "." and name != "__pycache__"]
        if "pyvenv.cfg" in names:
            inner.clear()
        else:
            yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _with_what_it_names(item: HandedIn, everything: Sequence[HandedIn]) -> list[Path]:
    """A single file, with the helpers and data beside it that it names or that bear its name.

    Classmates' agents are never among them, and nor is anything that would hide a library.
    """
    left = [
        other.path
        for other in everything
        if not other.agent_file
        and other.path.stem not in _LIBRARIES
        and other.path.suffix.lower() not in _NOTEBOOKS + _DOCUMENTS
    ]
    found = [item.path]
    for path in found:  # which grows, since a helper may name more
        code = code_in(path) if path.suffix == ".py" and left else ""
        named = [other for other in left if _is_named(other, code, item.path.stem)]
        found += named
        left = [other for other in left if other not in named]
    return found


def _is_named(path: Path, code: str, owner: str) -> bool:
    if re.match(rf"{re.escape(owner)}[\W_]", path.name):
        return True
    # A name may be put together, as in f"weights{n}.npy", so its numbers need not be there.
    start = re.split(r"(?<=.)[\d.]", path.name)[0]
    is_module = path.suffix == ".py" or path.is_dir()
    wanted = rf"\b{re.escape(path.stem)}\b" if is_module else rf"""['"/]{re.escape(start)}"""
    return bool(re.search(wanted, code))
