"""One submission: its files, its agent or why it has none, and a copy of it to play from."""

import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from evaluate.arena.classes.agent_files import find_agent
from evaluate.arena.classes.archives import Ungradable, Unpacker, is_left_out
from evaluate.arena.classes.platforms import Parts, Student
from evaluate.arena.entrants import player_for
from evaluate.arena.flags import PlayFlags
from ptt_env.agent.player import Player
from ptt_env.loading.registry import Spec
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_support.commands import printable

MOST_MB, MOST_FILES, MOST_ZIPS = 500, 10_000, 3  # the last is of zips within zips
WORK = {".py", ".ipynb"}
ARCHIVES = {".zip", ".tar", ".tgz", ".7z", ".rar"}
COMPRESSED = {".gz", ".bz2", ".xz"}
_WANTED = "Hand in a .py file that defines `agent`, alone or in a folder or a zip."


@dataclass(eq=False)
class Submission:
    path: Path  # the file or folder that it is named after
    student: Student
    name: str = ""
    files: dict[str, Path] = field(default_factory=dict)  # by their paths within the submission
    agent: str | None = None  # one of them
    note: str = ""  # if several could have been
    problem: Ungradable | None = None  # why it has no agent

    @property
    def suffixes(self) -> set[str]:
        return {os.path.splitext(name)[1].lower() for name in self.files}  # noqa: PTH122 (quicker)

    @functools.cached_property
    def stem(self) -> str:
        return self.path.name if self.path.is_dir() else self.path.stem

    @property
    def home(self) -> str:
        """The name of its folder, by which a package imports itself."""
        return self.path.name if self.path.is_dir() else self.path.absolute().parent.name

    def read(self) -> dict[str, bytes]:
        """The content of its files. Raises `Ungradable`."""
        if self.problem:
            raise self.problem
        try:
            if sum(file.stat().st_size for file in self.files.values()) > MOST_MB * 2**20:
                raise Ungradable("too large", f"Its files take more than {MOST_MB} MB.")
            names = sorted(self.files, key=PurePosixPath)
            return {name: self.files[name].read_bytes() for name in names}
        except (PermissionError, FileNotFoundError) as error:
            raise _unreadable(error) from None


def _unreadable(error: OSError) -> Ungradable:
    return Ungradable("unreadable", f"{Path(error.filename).name} cannot be read.")


def submission_of(
    parts: Parts, student: Student, scratch: Path | None, agent_file: str | None
) -> Submission:
    """Without a `scratch` folder no zip is unpacked."""
    found = Submission(min(parts.values(), key=lambda p: p.suffix.lower() != ".zip"), student)
    try:
        for name, path in parts.items():
            found.files |= files_in(path, name)
    except PermissionError as error:
        found.problem = _unreadable(error)
        return found
    trouble = _unpack_zips(found.files, Unpacker(scratch, MOST_MB, MOST_FILES)) if scratch else None
    found.agent, others = find_agent(found.files, agent_file)
    if found.agent is None:
        found.problem = trouble or _why_no_agent(found.suffixes, is_unpacked=bool(scratch))
        return found
    if found.files[found.agent] in parts.values():
        found.path = found.files[found.agent]
    notes = [str(trouble).removesuffix(".")] if trouble else []
    if others:
        listed = ", ".join(others[:3]) + " and more" * (len(others) > 3)
        notes += [f"{len(others) + 1} files define agent: {found.agent} was used, not {listed}"]
    found.note = printable("; ".join(notes))
    return found


def files_in(top: Path, name: str) -> dict[str, Path]:
    """The file, or all in the folder but for caches, hidden folders and environments."""

    def walk() -> Iterator[tuple[str, Path]]:
        for folder, inner, names in os.walk(top):
            inner[:] = [] if "pyvenv.cfg" in names else [n for n in inner if not is_left_out(n)]
            for file in (Path(folder, each) for each in names if "pyvenv.cfg" not in names):
                yield (name / file.relative_to(top)).as_posix(), file

    found = {
        key: file for key, file in (walk() if top.is_dir() else [(name, top)]) if file.is_file()
    }
    for key in [key for key in found if key[-3:] in (".PY", ".Py", ".pY")]:
        found.setdefault(f"{key[:-3]}.py", found.pop(key))
    return found


def _unpack_zips(files: dict[str, Path], unpacker: Unpacker) -> Ungradable | None:
    """Add the content of each zip that holds work, as a folder. Returns the first failure.

    The zips stay, since one may be a saved model.
    """
    trouble, zips = None, [(name, 1) for name in files if name.lower().endswith(".zip")]
    for name, depth in zips:  # which grows
        try:
            if depth > MOST_ZIPS:
                raise Ungradable("too large", f"Its zips lie more than {MOST_ZIPS} deep.")
            folder = name[:-4]
            while any(f"{other}/".startswith(f"{folder}/") for other in files):
                folder += "+"
            inner = files_in(unpacker.unpack(files[name], name), folder)
        except Ungradable as cause:
            trouble = trouble or cause
            if cause.status == "too large":
                break
            continue
        if any(each.lower().endswith((*WORK, ".zip")) for each in inner):
            files |= inner
            zips += [(each, depth + 1) for each in inner if each.lower().endswith(".zip")]
    return trouble


def _why_no_agent(suffixes: set[str], is_unpacked: bool) -> Ungradable:
    if ".py" in suffixes:
        return Ungradable("no agent", f"None of its files defines `agent`. {_WANTED}")
    if ".ipynb" in suffixes:
        return Ungradable("notebook", f"Notebooks are not run. {_WANTED}")
    if suffixes & (ARCHIVES | COMPRESSED) - ({".zip"} if is_unpacked else set()):
        return Ungradable("archive", f"This archive is not unpacked. {_WANTED}")
    return Ungradable("no agent", f"This holds no Python file. {_WANTED}")


def player_in_a_copy(
    files: dict[str, bytes], agent: str, folder: Path, label: str, flags: PlayFlags
) -> Player:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    player = player_for(Spec(label, code=str(folder / agent), member="agent"), flags)
    assert isinstance(player, SubprocessAgent)
    player.copied_to = f"{folder}{os.sep}"
    return player
