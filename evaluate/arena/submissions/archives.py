"""Unpacking zip files within limits, into a scratch folder that does not outlive the command."""

import contextlib
import errno
import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from ptt_env.loading.copies import folder_for_copies
from ptt_support.errors import PttError, brief, describe
from ptt_support.processes import start_apart

# Those of a virtual environment, which a student may have made in the folder of their own work.
ENVIRONMENT_FOLDERS = (
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "share",
    "Include",
    "Lib",
    "Scripts",
)
_LONGEST_NAME = 255  # bytes, on every common file system
_DEEPEST_PATH = 100  # Python's own functions for folders are recursive, and fail far beyond this
_REMOVE_WHEN_INPUT_ENDS = """
import shutil, sys
sys.stdin.read()
sys.setrecursionlimit(10**5)
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""

PathParts = tuple[str, ...]


class Ungradable(PttError):
    """Why a submission cannot be run. `status` is what its row says."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that a second process removes, even if this one is killed."""
    with folder_for_copies() as folder:
        remover = [sys.executable, "-I", "-c", _REMOVE_WHEN_INPUT_ENDS, str(folder)]
        with start_apart(remover, stdin=subprocess.PIPE):
            yield folder.resolve()


def is_left_out(folder: str) -> bool:
    return folder.startswith(".") or folder in ("__pycache__", "__MACOSX")


@dataclass
class Unpacker:
    """Unpacks zips. Its limits hold for all that it unpacks together.

    A file whose path is too deep or too long is left out. An empty stand-in near the top of that
    path shows whose file it was.
    """

    scratch: Path
    most_mb: int
    most_files: int
    stand_ins: set[Path] = field(default_factory=set)
    _bytes: int = 0
    _files: int = 0

    def unpack(self, archive: Path, name: str) -> Path:
        """A new folder with its content. Raises `Ungradable`, which calls the archive `name`."""
        try:
            with _open(archive) as opened:
                members = _members_of(opened, name)
                self._count(members, name)
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                for parts, member in members.items():
                    if not _extract(opened, member, folder, parts):
                        self.stand_ins.add(_write_stand_in(folder, parts))
        except Ungradable:
            raise
        except Exception as error:  # each way of compressing has errors of its own
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            cause = getattr(error, "strerror", None) or describe(error)
            raise Ungradable("archive", f"{name} is damaged or cannot be read ({cause}).") from None
        return folder

    def _count(self, members: dict[PathParts, zipfile.ZipInfo], name: str) -> None:
        """Apply the limits to the archive's index, before anything is written."""
        self._bytes += sum(member.file_size for member in members.values())
        self._files += len(members)
        if self._bytes > self.most_mb * 2**20:
            raise Ungradable("too large", f"{name} unpacks to more than {self.most_mb:,} MB.")
        if self._files > self.most_files:
            raise Ungradable("too large", f"{name} unpacks to more than {self.most_files:,} files.")


def _open(archive: Path) -> zipfile.ZipFile:
    try:
        # macOS and Linux write names in UTF-8 without saying so.
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)


def _members_of(opened: zipfile.ZipFile, name: str) -> dict[PathParts, zipfile.ZipInfo]:
    """The files to write, by their paths. Hidden folders, caches and environments are left out."""
    members = {}
    for member in opened.infolist():
        if member.filename.endswith(("/", "\\")):
            continue  # a folder, such as the `/` with which Dropbox's zips begin
        path = PureWindowsPath(member.filename)  # which reads either kind of slash
        if path.root or ".." in path.parts or (path.drive and sys.platform == "win32"):
            raise Ungradable("archive", f"{name} holds {brief(member.filename)}, outside itself.")
        if not any(map(is_left_out, path.parts[:-1])):
            members[path.parts] = member
    environments = [parts[:-1] for parts in members if parts[-1] == "pyvenv.cfg"]
    for top in environments:
        left_out = {(*top, folder) for folder in ENVIRONMENT_FOLDERS}
        depth = len(top) + 1
        members = {parts: each for parts, each in members.items() if parts[:depth] not in left_out}
    if any(member.flag_bits & 1 for member in members.values()):
        raise Ungradable("archive", f"{name} is encrypted.")
    return members


def _extract(
    opened: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path, parts: PathParts
) -> bool:
    """Write one file. Returns False if its path is too deep or too long for that."""
    if len(parts) > _DEEPEST_PATH:
        return False
    file = folder.joinpath(*parts)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with opened.open(member) as packed, file.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        return False
    return True


def _write_stand_in(folder: Path, parts: PathParts) -> Path:
    for name in parts[:-1][:6]:  # deep enough to pass the folders around a class
        folder /= name if len(name.encode()) <= _LONGEST_NAME else _shortened(name)
    folder.mkdir(parents=True, exist_ok=True)
    stand_in = folder / _shortened(parts[-1])
    stand_in.touch()
    return stand_in


def _shortened(name: str) -> str:
    """The name's start, which on Canvas says whose file it is, and a mark that keeps it apart."""
    start = name.encode()[:200].decode(errors="ignore")
    return f"{start}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
