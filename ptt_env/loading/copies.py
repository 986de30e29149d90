"""A copy of an agent's files, which its process runs from and may change as it likes."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ptt_launch
from ptt_env.agent.origins import OUR_PACKAGES


@dataclass(frozen=True)
class Copy:
    """Once the agent has run, nothing in `writable` can be trusted: any file may be a link."""

    root: Path
    name: str  # of the agent's folder, by which a package imports itself
    digests: dict[str, str]  # of the files as they were copied, by their paths within `home`

    @classmethod
    def make(cls, files: dict[str, bytes], name: str, root: Path) -> "Copy":
        """`root` is an empty folder."""
        digests = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        copy = cls(root.resolve(), name, digests)
        copy.home.mkdir(parents=True)
        copy.temporary.mkdir()
        for path, content in files.items():
            file = copy.home / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            file.chmod(0o700)  # a confined process cannot make a program of its own executable
        return copy

    @property
    def home(self) -> Path:
        return self.root / "files" / self.name

    @property
    def temporary(self) -> Path:
        return self.root / "tmp"

    @property
    def writable(self) -> list[Path]:
        return [self.root / "files", self.temporary]

    def link_our_packages(self) -> Path:
        """A folder from which ptt can be imported, without listing the checkout that holds it."""
        folder = self.root / "ptt"
        folder.mkdir(exist_ok=True)
        for target in (*OUR_PACKAGES.values(), Path(ptt_launch.__file__).resolve()):
            with contextlib.suppress(FileExistsError):
                (folder / target.name).symlink_to(target)
        return folder

    def holds(self, file: Path) -> bool:
        """Whether this names one of the files that were copied. The disk is not asked."""
        if not file.is_relative_to(self.home):
            return False
        return file.relative_to(self.home).as_posix() in self.digests

    def without_its_place(self, text: str) -> str:
        """The name of a temporary folder has no place in messages."""
        return text.replace(f"{self.home}{os.sep}", "").replace(f"{self.root}{os.sep}", "")


@contextlib.contextmanager
def folder_for_copies(within: Path | None = None) -> Iterator[Path]:
    """A temporary folder whose removal never fails, whatever an agent has left in it."""
    folder = tempfile.mkdtemp(prefix="ptt-", dir=within)
    try:
        yield Path(folder)
    finally:
        if sys.platform == "win32":
            shutil.rmtree(folder, ignore_errors=True)
        else:  # `rmtree` raises RecursionError in folders that lie very deep
            subprocess.run(["rm", "-rf", "--", folder], stderr=subprocess.DEVNULL, check=False)
