"""Reading a class: a folder or a zip, as it was collected or as a platform gave it."""

import itertools
import tempfile
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from evaluate.arena.classes.agent_files import DEFINES, code_in, ways_to_agent
from evaluate.arena.classes.archives import Unpacker
from evaluate.arena.classes.handed_in import Submission, player_in_a_copy, submission_of
from evaluate.arena.classes.loose_files import share_out
from evaluate.arena.classes.platforms import Student, alone, by_student, is_a_download
from evaluate.arena.flags import PlayFlags
from ptt_env.agent.player import Player
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.settings import Option

DOWNLOAD_MB, DOWNLOAD_FILES = 20_000, 200_000

AgentFile = Annotated[
    str | None, Option("the file to take for the agent, in each submission that has it")
]


def read_class(
    given: str | Path,
    scratch: Path,
    agent_file: str | None = None,
    *,
    taken: Collection[str] = (),
    out: Path | None = None,
    as_it_lies: bool = False,
) -> list[Submission]:
    """All that was handed in, whether it has an agent or not. What holds `out` is passed over.

    An agent whose name is `taken` goes by its path, since teachers cannot choose those names.
    With `as_it_lies`, nothing is unpacked or grouped, as in the gradings of release 6a9b8ff.
    """
    root = path = Path(given).expanduser()
    if path.suffix.lower() == ".zip" and path.is_file():
        root = Unpacker(scratch, DOWNLOAD_MB, DOWNLOAD_FILES).unpack(path, str(given))
        root = root / path.stem if _entries(root) == [root / path.stem] else root
    elif not path.is_dir():
        raise PttError(f"{given}: no such folder or zip of submissions")
    entries = _entries(root, out)
    if as_it_lies:
        found = [submission_of(alone(entry), Student(), None, agent_file) for entry in entries]
    else:
        groups = by_student(_unwrapped(entries, scratch) or entries)
        found = [submission_of(parts, student, scratch, agent_file) for student, parts in groups]
    share_out([each for each in found if each.student == Student()])
    found.sort(key=lambda each: each.path.name.removesuffix(".py"))
    _give_names(found, taken, (".py",) if as_it_lies else (".py", ".PY", ".Py", ".zip", ".ZIP"))
    wanted = Path(agent_file or "").stem.lower()
    if wanted and not any(Path(each.agent or "").stem.lower() == wanted for each in found):
        warnings.warn(f"no submission in {given} has a file {agent_file}", stacklevel=1)
    return found


def _entries(folder: Path, out: Path | None = None) -> list[Path]:
    listed = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__")))
    return [entry for entry in listed if not (out and out.is_relative_to(entry.resolve()))]


def _unwrapped(entries: list[Path], scratch: Path) -> list[Path]:
    """The content of a lone folder, if that is a class and not one student's work."""
    if len(entries) != 1 or not entries[0].is_dir() or is_a_download(entries):
        return []
    inner = _entries(entries[0])
    if is_a_download(inner):
        return inner
    if any(entry.name.lower().endswith("agent.py") for entry in inner):
        return []
    each = (submission_of(alone(entry), Student(), scratch, None) for entry in inner)
    codes = (code_in(one.files[one.agent]) for one in each if one.agent)
    agents = (code for code in codes if DEFINES in ways_to_agent(code))
    return inner if any(itertools.islice(agents, 1, 2)) else _unwrapped(inner, scratch)


def _give_names(found: list[Submission], taken: Collection[str], endings: tuple[str, ...]) -> None:
    names, beside = set(), {each.path.name for each in found}
    for each in found:
        name, is_file = printable(each.path.name), each.path.is_file()
        if each.agent:
            path = name if is_file else printable(f"{name}/{each.agent}")
            name = printable(each.path.stem) if is_file and name.endswith(endings) else name
            name = path if name in taken or name in names else name
        elif f"{each.path.name}.py" in beside:
            name += "/"
        while name in names:  # names that differ only in what cannot be printed
            name += "+"
        names.add(name)
        each.name = name


def require_an_agent(found: list[Submission], given: str | None) -> None:
    if not any(each.agent for each in found):
        raise PttError(f"{given} holds no .py file that defines `agent`")


def player_of(submission: Submission, scratch: Path, flags: PlayFlags) -> Player:
    """It plays from a copy, which holds nobody else's files. Raises `Ungradable`."""
    files, folder = submission.read(), Path(tempfile.mkdtemp(dir=scratch), submission.home)
    return player_in_a_copy(files, str(submission.agent), folder, submission.name, flags)
