"""One submission: its files, and its agent or why it has none."""

import errno
import functools
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn

from evaluate.arena.entrants import player_of_submission
from evaluate.arena.flags import PlayFlags
from evaluate.arena.submissions.agent_files import Choice, find_agent, one_name_each
from evaluate.arena.submissions.archives import (
    ENVIRONMENT_FOLDERS,
    Ungradable,
    Unpacker,
    is_left_out,
)
from evaluate.arena.submissions.platforms import Student, Uploads
from ptt_env.agent.player import Player
from ptt_support.commands import printable

MOST_MB = 500
MOST_FILES = 10_000  # in its zips
MOST_ZIPS = 3  # one within the other
MOST_FOLDERS = 40  # one within the other
LONGEST_PATH = 800  # bytes, so that a copy stays within the 1,024 that macOS allows
CODE = {".py", ".ipynb"}
ARCHIVES = {".zip", ".tar", ".tgz", ".7z", ".rar"}
COMPRESSED = {".gz", ".bz2", ".xz"}
_WANTED = "Hand in a .py file that defines `agent`, alone or in a folder or a zip."


class PackedSubmission(NamedTuple):
    """All that it takes to run a submission, in a form that travels to a worker."""

    files: dict[str, bytes]
    agent_file: str
    folder_name: str  # of its copy, since a package imports itself by that name

    def player(self, label: str, flags: PlayFlags, scratch: Path) -> Player:
        """A confined player in a copy of the files. Raises `Ungradable`."""
        try:
            return player_of_submission(
                self.files, self.agent_file, self.folder_name, label, flags, scratch
            )
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise Ungradable("unreadable", "One of its files has the name of a folder.") from None


@dataclass(eq=False)
class Submission:
    """What one student or team handed in, or a loose file beside that.

    It can be run unless it has a `problem`, which may also turn up later, when its files are read.
    """

    path: Path  # the file or folder that it is named after
    student: Student
    name: str = ""  # unique within its class
    files: dict[str, Path] = field(default_factory=dict)  # by their paths within the submission
    agent: str | None = None  # the name of the agent's file, among `files`
    problem: Ungradable | None = None  # why it cannot be run
    note: str = ""  # such as which file was chosen, if several define an agent

    @property
    def suffixes(self) -> set[str]:
        return {os.path.splitext(name)[1].lower() for name in self.files}  # noqa: PTH122 (quicker)

    @functools.cached_property
    def stem(self) -> str:
        return self.path.name if self.path.is_dir() else self.path.stem

    def packed(self) -> PackedSubmission:
        """Raises `Ungradable` if it cannot be run."""
        if self.problem:
            raise self.problem
        folder = self.path if self.path.is_dir() else self.path.absolute().parent
        return PackedSubmission(self.read(), str(self.agent), folder.name)

    def read(self) -> dict[str, bytes]:
        """The content of its files, in the order of their paths. Raises `Ungradable`."""
        try:
            size = sum(file.stat().st_size for file in set(self.files.values()))
            if size > MOST_MB * 2**20:
                raise Ungradable("too large", f"Its files take more than {MOST_MB} MB.")
            names = sorted(self.files, key=lambda name: name.split("/"))
            return {name: self.files[name].read_bytes() for name in names}
        except OSError as error:
            _raise_ungradable(error)


def submission_of(
    uploads: Uploads,
    student: Student,
    scratch: Path,
    wanted: str | None,
    stand_ins: Collection[Path] = (),
) -> Submission:
    """List a student's files, unpack their zips, and find the agent, in the `wanted` file if any.

    `stand_ins` mark the files of the download that could not be unpacked.
    """
    zips = [path for path in uploads.values() if path.suffix.lower() == ".zip"]
    submission = Submission(zips[0] if zips else next(iter(uploads.values())), student)
    files = submission.files
    try:
        for name, path in uploads.items():
            files |= files_in(path, path.name if name in (".", "..") else name)
        _refuse_stand_ins(files, stand_ins)
    except Ungradable as problem:
        submission.problem = problem
        return submission
    zip_problem = _unpack_zips(files, Unpacker(scratch, MOST_MB, MOST_FILES))
    choice = find_agent(files, wanted)
    if choice.agent_file is None:
        submission.problem = zip_problem or _why_no_agent(submission.suffixes)
        return submission
    submission.agent = choice.agent_file
    submission.note = _note_on(choice, zip_problem)
    if files[choice.agent_file] in uploads.values():
        submission.path = files[choice.agent_file]
    return submission


def files_in(top: Path, name: str) -> dict[str, Path]:
    """The file `top`, or the files in that folder, by paths that start with `name`.

    Raises `Ungradable`.
    """
    try:
        listed = _walk(top, name) if top.is_dir() else [(name, top)]
        files = {path: file for path, file in listed if file.is_file()}
    except OSError as error:
        _raise_ungradable(error)
    for path in list(files):
        if len(os.fsencode(path)) > LONGEST_PATH:
            raise _path_too_long()
        if path.lower().endswith(".py") and not path.endswith(".py"):  # as Python needs it
            files.setdefault(f"{path[:-3]}.py", files.pop(path))
    return files


def _walk(top: Path, name: str) -> Iterator[tuple[str, Path]]:
    """Caches, hidden folders, environments and links that lead out of `top` are passed over."""
    for folder, subfolders, names in os.walk(top, onerror=_raise_ungradable):
        if "pyvenv.cfg" in names:
            subfolders[:] = [each for each in subfolders if each not in ENVIRONMENT_FOLDERS]
        subfolders[:] = [each for each in subfolders if not is_left_out(each)]
        within = Path(folder).relative_to(top)
        if len(within.parts) > MOST_FOLDERS:
            raise _path_too_long()
        for each in names:
            file = Path(folder, each)
            if not file.is_symlink() or Path(os.path.realpath(file)).is_relative_to(top.resolve()):
                yield Path(name, within, each).as_posix(), file


def _unpack_zips(files: dict[str, Path], unpacker: Unpacker) -> Ungradable | None:
    """Add the content of each zip that holds code, as a folder. Returns the first problem.

    The zips themselves stay, since one may be a saved model.
    """
    problems = []
    waiting = [(name, 1) for name in one_name_each(files) if name.lower().endswith(".zip")]
    while waiting:
        name, depth = waiting.pop(0)
        try:
            if depth > MOST_ZIPS:
                raise Ungradable("too large", f"Its zips lie more than {MOST_ZIPS} deep.")
            unpacked = unpacker.unpack(files[name], name)
            content = files_in(unpacked, _free_folder_name(name[:-4], files))
            _refuse_stand_ins(content, unpacker.stand_ins)
        except Ungradable as problem:
            problems.append(problem)
            if problem.status == "too large":
                break
            continue
        if any(each.lower().endswith((*CODE, ".zip")) for each in content):
            files |= content
            waiting += [(each, depth + 1) for each in content if each.lower().endswith(".zip")]
    return problems[0] if problems else None


def _free_folder_name(name: str, files: Collection[str]) -> str:
    while any(f"{path}/".startswith(f"{name}/") for path in files):
        name += "+"
    return name


def _note_on(choice: Choice, zip_problem: Ungradable | None) -> str:
    notes = []
    if zip_problem:
        notes.append(str(zip_problem).removesuffix("."))
    if choice.passed_over:
        others = ", ".join(choice.passed_over[:3])
        if len(choice.passed_over) > 3:
            others += " and more"
        count = len(choice.passed_over) + 1
        notes.append(f"{count} files define agent: {choice.agent_file} was used, not {others}")
    return printable("; ".join(notes))


def _why_no_agent(suffixes: set[str]) -> Ungradable:
    if ".py" in suffixes:
        return Ungradable("no agent", f"None of its files defines `agent`. {_WANTED}")
    if ".ipynb" in suffixes:
        return Ungradable("notebook", f"Notebooks are not run. {_WANTED}")
    if (suffixes - {".zip"}) & (ARCHIVES | COMPRESSED):
        return Ungradable("archive", f"This archive is not unpacked. {_WANTED}")
    return Ungradable("no agent", f"This holds no Python file. {_WANTED}")


def _refuse_stand_ins(files: dict[str, Path], stand_ins: Collection[Path]) -> None:
    if any(file in stand_ins for file in files.values()):
        raise _path_too_long()


def _path_too_long() -> Ungradable:
    limits = f"{MOST_FOLDERS} levels of folders, {LONGEST_PATH} bytes, or 255 bytes for one name"
    return Ungradable("too large", f"The path of one of its files has more than {limits}.")


def _raise_ungradable(error: OSError) -> NoReturn:
    if error.errno == errno.ENAMETOOLONG:
        raise _path_too_long() from None
    name = Path(error.filename).name if error.filename else "One of its files"
    raise Ungradable("unreadable", f"{name} cannot be read.") from None
