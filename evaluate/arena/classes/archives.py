"""Unpacking zip files within limits, into a scratch folder that does not outlive the command."""

import contextlib
import errno
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from ptt_support.errors import PttError, brief, describe
from ptt_support.processes import start_apart

MOST_FOLDERS = 40  # one within the other
_SWEEP = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


class Ungradable(PttError):
    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """If this process is killed, another sees its input close, and removes the folder."""
    folder = tempfile.TemporaryDirectory(prefix="ptt-", ignore_cleanup_errors=True)
    with (
        start_apart([sys.executable, "-I", "-c", _SWEEP, folder.name], stdin=subprocess.PIPE),
        folder,
    ):
        yield Path(folder.name).resolve()


def is_left_out(folder: str) -> bool:
    return folder.startswith(".") or folder == "__pycache__"


@dataclass
class Unpacker:
    """Its limits hold for all that it unpacks together."""

    scratch: Path
    most_mb: int
    most_files: int
    _bytes: int = 0
    _files: int = 0

    def unpack(self, archive: Path, name: str) -> Path:
        """A new folder with its content. Raises `Ungradable`, which calls the archive `name`."""
        try:
            with _open(archive) as opened:
                members = self._admit(opened, name)
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                for parts, member in members.items():
                    (file := folder.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
                    with opened.open(member) as packed, file.open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
            return folder
        except Exception as error:  # each way of compressing has errors of its own
            if isinstance(error, Ungradable) or getattr(error, "errno", 0) == errno.ENOSPC:
                raise
            cause = getattr(error, "strerror", None) or describe(error)
            raise Ungradable("archive", f"{name} is damaged or cannot be read ({cause}).") from None

    def _admit(self, opened: zipfile.ZipFile, name: str) -> dict[tuple[str, ...], zipfile.ZipInfo]:
        """The files to write, which are judged by the archive's index before any is read."""
        members = {}
        for member in opened.infolist():
            path = PureWindowsPath(member.filename)  # which reads either kind of slash
            if path.root or ".." in path.parts or (path.drive and sys.platform == "win32"):
                raise Ungradable(
                    "archive", f"{name} holds {brief(member.filename)}, outside itself."
                )
            is_junk = any(is_left_out(part) or part == "__MACOSX" for part in path.parts[:-1])
            if not (is_junk or member.filename.endswith(("/", "\\"))):
                members[path.parts] = member
        for environment in [parts[:-1] for parts in members if parts[-1] == "pyvenv.cfg"]:
            members = {k: v for k, v in members.items() if k[: len(environment)] != environment}
        if any(member.flag_bits & 1 for member in members.values()):
            raise Ungradable("archive", f"{name} is encrypted.")
        self._bytes += sum(member.file_size for member in members.values())
        self._files += len(members)
        for amount, limit, unit in (
            (self._bytes / 2**20, self.most_mb, "MB"),
            (self._files, self.most_files, "files"),
            (max(map(len, members), default=0) - 1, MOST_FOLDERS, "levels of folders"),
        ):
            if amount > limit:
                raise Ungradable("too large", f"{name} unpacks to more than {limit:,} {unit}.")
        return members


def _open(archive: Path) -> zipfile.ZipFile:
    """macOS and Linux write names in UTF-8 without saying so."""
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)
