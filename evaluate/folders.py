"""The `--out` folder of a training run or a tournament."""

import contextlib
import dataclasses
import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock, Timeout

from ptt_env.errors import PttError
from ptt_env.options import Checked, Option

RUNS = Path("runs")
_LOCK = ".lock"


@dataclass(frozen=True, kw_only=True)
class FolderFlags(Checked):
    out: Annotated[str | None, Option("folder for the results; by default a new one in runs/")] = (
        None
    )
    force: Annotated[bool, Option("replace the results that --out holds")] = False
    resume: Annotated[bool, Option("continue in --out; by default in the latest folder")] = False
    quiet: Annotated[bool, Option("show no progress")] = False

    def stored(self) -> dict[str, Any]:
        """The settings that describe the work, as opposed to this one call."""
        passing = {field.name for field in dataclasses.fields(FolderFlags)}
        return {key: value for key, value in vars(self).items() if key not in passing}


def _numbers(prefix: str) -> list[int]:
    names = (re.fullmatch(rf"{prefix}-(\d+)", path.name) for path in RUNS.glob(f"{prefix}-*"))
    return [int(name[1]) for name in names if name]


def folder_to_resume(out: str | None, prefix: str) -> Path:
    if out is None and not _numbers(prefix):
        raise PttError(f"there is no {RUNS / prefix}-N to resume; name the folder with --out")
    path = Path(out).expanduser() if out else RUNS / f"{prefix}-{max(_numbers(prefix))}"
    if not path.is_dir():
        raise PttError(f"cannot resume {path}: there is no such folder")
    return path


def _create(out: str | None, prefix: str) -> Path:
    while True:
        number = max(_numbers(prefix), default=0) + 1
        path = Path(out).expanduser() if out else RUNS / f"{prefix}-{number}"
        try:
            path.mkdir(parents=True, exist_ok=bool(out))
        except OSError as error:
            if not out and path.exists():
                continue  # another run took this number just now
            raise PttError(f"cannot make the folder {path}: {error.strerror}") from None
        return path


@contextlib.contextmanager
def claim_folder(
    flags: FolderFlags, prefix: str, ours: Collection[str], inputs: Collection[Path] = ()
) -> Iterator[Path]:
    """The folder, locked against other runs. `--force` removes only the names in `ours`.

    The first of `ours` is the file by which a folder is known to be one of ours. None of the
    files in `inputs` is ever removed.
    """
    if flags.force and flags.resume:
        raise PttError("--force starts afresh and --resume continues; give only one of them")
    path = folder_to_resume(flags.out, prefix) if flags.resume else _create(flags.out, prefix)
    lock = FileLock(path / _LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise PttError(f"{path} is in use by another run") from None
    except OSError as error:
        raise PttError(f"cannot write in {path}: {error.strerror}") from None
    try:
        if not flags.resume and any(entry.name[0] != "." for entry in path.iterdir()):
            _clear(path, flags.force, ours, inputs)
        for unfinished in path.glob(".*.[0-9]*.tmp"):
            unfinished.unlink()
        yield path
    finally:
        lock.release()


def _clear(path: Path, force: bool, ours: Collection[str], inputs: Collection[Path]) -> None:
    if not force:
        raise PttError(f"{path} is not empty; add --resume to continue it or --force to replace it")
    found = [path / name for name in ours if (path / name).exists()]
    if any(entry.is_dir() for entry in found) and not (path / next(iter(ours))).exists():
        raise PttError(f"{path} holds folders that ptt did not make; choose another --out")
    for file in inputs:
        if any(file.resolve().is_relative_to(entry.resolve()) for entry in found):
            raise PttError(f"--force would remove {file}, which is needed; choose another --out")
    for entry in reversed(found):
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def refuse_changes(
    path: Path, stored: dict[str, Any], given: dict[str, Any], free: Collection[str]
) -> None:
    """A resumed run must be the same run, but for the settings in `free`.

    A grid file may go by another path, since callers compare its content.
    """
    if os.path.isfile(given.get("grid") or ""):  # noqa: PTH113 (Path raises on odd names)
        free = (*free, "grid")
    for key, value in given.items():
        before = stored.get(key, value)
        if key not in free and (tuple(before) if isinstance(before, list) else before) != value:
            raise PttError(
                f"{path} was started with {key} = {before!r}, so it cannot resume with {value!r}"
            )


def file_name(label: str) -> str:
    """A safe name that no other label shares."""
    name = re.sub(r"[^\w=.,-]|^\.", "_", label, flags=re.ASCII)[:100]
    return name if name == label else f"{name}-{hashlib.sha256(label.encode()).hexdigest()[:6]}"


def quoted(path: Path) -> str:
    """A path as the user can paste it into a command."""
    return shlex.quote(path.as_posix())
