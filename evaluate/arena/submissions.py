"""Which files in a folder of submissions are agents."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ptt_env.guests.loading import read_code
from ptt_env.registry import Spec, agent_file_in
from ptt_support.commands import printable
from ptt_support.errors import PttError

_NAMES_AGENT = re.compile(r"(?m)^(def |class )?agent\b|\bimport\b.*\bagent\b")
_IMPORTED = re.compile(r"(?m)^\s*(?:from|import) +(\w+)")
_IMPORT_LINE = re.compile(r"(?m)^\s*(?:from|import) .*")


class HandedIn(NamedTuple):
    """One file or folder among the submissions."""

    label: str
    path: Path
    agent_file: Path | None
    is_helper: bool  # named `_…`, or code without an agent that another file imports


def list_handed_in(folder: str, taken: Collection[str] = (), every: bool = False) -> list[HandedIn]:
    """An agent whose name is `taken` goes by its path, since teachers cannot choose those names.

    Names that start with `_` are never agents, and are listed only with `every`.
    """
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise PttError(f"{folder}: no such folder of submissions")
    listed = [*root.glob("[!._]*"), *(root.glob("_[!_]*") if every else ())]
    entries = sorted(listed, key=lambda entry: entry.name.removesuffix(".py"))
    codes = {
        entry: code_in(entry) for entry in entries if entry.suffix == ".py" and entry.is_file()
    }
    imported = {name for code in codes.values() for name in _IMPORTED.findall(code)}
    if every:  # a tournament looks no further, since that would change who a stored one entered
        lines = (line for code in codes.values() for line in _IMPORT_LINE.findall(code))
        imported |= set(re.findall(r"\w+", " ".join(lines)))
    found: dict[str, HandedIn] = {}
    for entry in entries:
        name = printable(entry.stem if entry in codes else entry.name)
        is_helper = entry in codes and name in imported and not _NAMES_AGENT.search(codes[entry])
        is_helper |= name[0] == "_"
        file = None if is_helper else entry if entry in codes else agent_file_in(entry)
        if file is None:
            name = printable(entry.name) + "/" * (entry.with_name(f"{entry.name}.py") in codes)
        elif name in taken or name in found:
            name = printable(file.relative_to(root).as_posix())
        while name in found:  # names that differ only in what cannot be printed
            name += "+"
        found[name] = HandedIn(name, entry, file, is_helper)
    return list(found.values())


def find_submissions(folder: str, taken: Collection[str] = ()) -> tuple[list[Spec], list[str]]:
    """The agents, and the names of the other files and folders, so that nobody is lost unseen."""
    found = list_handed_in(folder, taken)
    specs = [
        Spec(each.label, code=str(each.agent_file.resolve()), member="agent")
        for each in found
        if each.agent_file
    ]
    if not specs:
        raise PttError(f"{folder} holds no NAME.py or NAME/agent.py")
    return specs, [each.label for each in found if not each.agent_file]


def code_in(file: Path) -> str:
    try:
        return read_code(file)
    except PttError:  # it will fail to load too, and forfeit with that reason
        return ""
