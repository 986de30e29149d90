"""Reading a class: a folder or a zip, as it was collected or as a platform gave it."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from evaluate.arena.flags import PlayFlags
from evaluate.arena.submissions.agent_files import DEFINES, code_in, ways_to_agent
from evaluate.arena.submissions.archives import Unpacker
from evaluate.arena.submissions.loose_files import mark_helpers, share_loose_files
from evaluate.arena.submissions.one_submission import Submission, submission_of
from evaluate.arena.submissions.platforms import UNKNOWN, alone, by_student, is_from_a_platform
from ptt_env.agent.player import Player
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.settings import Option

DOWNLOAD_MB = 20_000
DOWNLOAD_FILES = 200_000
_MOST_WRAPPERS = 5  # folders around the whole class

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
    check_agent_file: bool = True,
) -> list[Submission]:
    """All that was handed in, whether it has an agent or not.

    The entry that contains the output folder `out` is skipped. A submission whose name another
    agent has `taken`, such as `random.py`, is named by its path.
    """
    unpacker = Unpacker(scratch, DOWNLOAD_MB, DOWNLOAD_FILES)
    folder = _as_a_folder(given, unpacker)
    entries = _without_wrappers(_entries(folder, out), scratch)
    submissions = [
        submission_of(uploads, student, scratch, agent_file, unpacker.stand_ins)
        for student, uploads in by_student(entries)
    ]
    loose = [each for each in submissions if each.student == UNKNOWN]
    mark_helpers(loose)
    share_loose_files(loose)
    submissions.sort(key=lambda each: each.path.name.removesuffix(".py"))
    _give_names(submissions, taken)
    if check_agent_file:
        require_agent_file(submissions, agent_file)
    return submissions


def _as_a_folder(given: str | Path, unpacker: Unpacker) -> Path:
    path = Path(given).expanduser()
    if path.is_dir():
        return path
    if path.suffix.lower() != ".zip" or not path.is_file():
        raise PttError(f"{given}: no such folder or zip of submissions")
    folder = unpacker.unpack(path, str(given))
    namesake = folder / path.stem  # which is what zipping a folder gives
    return namesake if _entries(folder) == [namesake] and namesake.is_dir() else folder


def _entries(folder: Path, out: Path | None = None) -> list[Path]:
    """The files and folders at the top of `folder`."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__"))]
    if out:
        entries = [entry for entry in entries if not out.is_relative_to(entry.resolve())]
    return sorted(entries)


def _without_wrappers(entries: list[Path], scratch: Path) -> list[Path]:
    """If there is only one folder, and it holds a class and not one student's work, its content."""
    inner = entries
    for _ in range(_MOST_WRAPPERS):
        if len(inner) != 1 or not inner[0].is_dir() or is_from_a_platform(inner):
            break
        inner = _entries(inner[0])
        if is_from_a_platform(inner):
            return inner
        # An `agent.py` is this one student's, or else the class's starter file.
        others = [entry for entry in inner if entry.name.lower() != "agent.py"]
        if _holds_two_agents(others, scratch):
            return inner
    return entries


def _holds_two_agents(entries: list[Path], scratch: Path) -> bool:
    agents = 0
    for entry in entries:
        submission = submission_of(alone(entry), UNKNOWN, scratch, None)
        code = code_in(submission.files[submission.agent]) if submission.agent else ""
        if DEFINES in ways_to_agent(code):
            agents += 1
        if agents == 2:
            return True
    return False


def _give_names(submissions: list[Submission], taken: Collection[str]) -> None:
    """Name each after its file or folder. An agent's name has no `.py` or `.zip` if it is free."""
    given: set[str] = set()
    file_names = {each.path.name for each in submissions}
    for each in submissions:
        name = printable(each.path.name)
        if each.agent:
            is_file = each.path.is_file()
            long_name = name if is_file else printable(f"{name}/{each.agent}")
            if is_file and each.path.suffix.lower() in (".py", ".zip"):
                name = printable(each.path.stem)
            if name in taken or name in given:
                name = long_name
        elif f"{each.path.name}.py" in file_names:
            name += "/"
        while name in given:  # names that differ only in what cannot be printed
            name += "+"
        given.add(name)
        each.name = name


def require_agent_file(submissions: list[Submission], agent_file: str | None) -> None:
    """Refuse a name that nobody has used, since everybody would be graded by another file."""
    chosen = {Path(each.agent).stem.lower() for each in submissions if each.agent}
    if agent_file and Path(agent_file).stem.lower() not in chosen:
        raise PttError(f"no submission has a file {agent_file}; correct --agent-file")


def require_an_agent(submissions: list[Submission], given: str | None) -> None:
    if not any(each.agent for each in submissions):
        raise PttError(f"{given} holds no .py file that defines `agent`")


def player_of(submission: Submission, scratch: Path, flags: PlayFlags) -> Player:
    """A confined player, in a copy that holds nobody else's files. Raises `Ungradable`."""
    return submission.packed().player(submission.name, flags, scratch)
