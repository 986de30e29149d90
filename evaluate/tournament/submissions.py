"""Which files in a folder of submissions are agents."""

import re
from collections.abc import Collection
from pathlib import Path

from ptt_env.guests.loading import read_code
from ptt_env.registry import Spec, agent_file_in
from ptt_support.errors import PttError

_NAMES_AGENT = re.compile(r"(?m)^(def |class )?agent\b|\bimport\b.*\bagent\b")


def find_submissions(folder: str, taken: Collection[str] = ()) -> tuple[list[Spec], list[str]]:
    """The agents, and the names of the other files and folders, so that nobody is lost unseen.

    An agent whose name is `taken` goes by its path, since a teacher cannot choose students' names.
    """
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise PttError(f"{folder}: no such folder of submissions")
    entries = sorted(root.glob("[!._]*"), key=lambda entry: entry.name.removesuffix(".py"))
    codes = {entry: _code(entry) for entry in entries if entry.suffix == ".py" and entry.is_file()}
    imported = set(re.findall(r"(?m)^\s*(?:from|import) +(\w+)", "\n".join(codes.values())))
    specs: dict[str, Spec] = {}
    others = []
    for entry in entries:
        file = entry if entry in codes else agent_file_in(entry)
        name = entry.stem if entry in codes else entry.name
        is_helper = entry in codes and name in imported and not _NAMES_AGENT.search(codes[entry])
        if file is None or is_helper:
            others.append(_printable(entry.name))
            continue
        label = _printable(file.relative_to(root).as_posix() if name in (*taken, *specs) else name)
        specs[label] = Spec(label, code=str(file.resolve()), member="agent")
    if not specs:
        raise PttError(f"{folder} holds no NAME.py or NAME/agent.py")
    return list(specs.values()), others


def _code(file: Path) -> str:
    try:
        return read_code(file)
    except PttError:  # it will fail to load too, and forfeit with that reason
        return ""


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)
