"""The `--out` folder of any command, and how its work is resumed."""

import contextlib
import dataclasses
import hashlib
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock, Timeout

from ptt_support.commands import note
from ptt_support.errors import PttError
from ptt_support.flags import read_settings
from ptt_support.settings import Checked, Option, settings_of
from ptt_support.storage import holds, read_record, reading

RUNS = Path("runs")
_LOCK = ".lock"
_FOR_ONE_CALL = ("workers", "scheduler", "json")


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


def _folder_to_resume(out: str | None, prefix: str) -> Path:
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


class Stopped(PttError):
    """The work was cut short from outside, and can be resumed."""


@dataclass(frozen=True)
class Job:
    """One kind of work, and what it keeps in its folder."""

    kind: str  # the format of its record, and the name of its folders in runs/
    names: Sequence[str]  # of the files and folders at the top, the record first
    command: str = ""  # that resumes it, if it can be resumed
    inner_files: Callable[[Path], Iterable[Path]] = lambda _: ()  # those in its subfolders

    def written(self, folder: Path) -> list[Path]:
        """The files that it wrote there. None, unless their content says that it did."""
        if not holds(folder / self.names[0], self.kind):
            return []
        return [*(folder / name for name in self.names), *self.inner_files(folder)]

    def stored_settings(self, folder: Path) -> dict[str, Any]:
        return dict(read_record(folder / self.names[0], self.kind).get("config", {}))

    def resumed(self, flags: type, given: dict[str, Any]) -> dict[str, Any]:
        """With `resume`, the stored settings stand in for those that are not given again."""
        if not settings_of(flags)["resume"].read(given.get("resume", False)):
            return given
        folder = _folder_to_resume(given.get("out"), self.kind)
        with reading(record := folder / self.names[0]):
            stored = read_settings(flags, self.stored_settings(folder), str(record))
        lasting = {key: value for key, value in stored.items() if key not in _FOR_ONE_CALL}
        return lasting | given | {"out": str(folder)}


@contextlib.contextmanager
def claim_folder(flags: FolderFlags, job: Job, inputs: Collection[Path] = ()) -> Iterator[Path]:
    """The folder, locked against other runs. `--force` removes only what the same job wrote.

    None of the files in `inputs` is ever removed.
    """
    if flags.force and flags.resume:
        raise PttError("--force starts afresh and --resume continues; give only one of them")
    path = (_folder_to_resume if flags.resume else _create)(flags.out, job.kind)
    again = f"ptt {job.command} --resume --out {shlex.quote(path.as_posix())}"
    lock = FileLock(path / _LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise PttError(f"{path} is in use by another run") from None
    except OSError as error:
        raise PttError(f"cannot write in {path}: {error.strerror}") from None
    try:
        if not flags.resume and any(entry.name[0] != "." for entry in path.iterdir()):
            _clear(path, flags.force, job, inputs)
        for name in job.names:
            for unfinished in path.glob(f".{name}.[0-9]*.tmp"):
                unfinished.unlink()
        yield path
    except KeyboardInterrupt:
        if job.command and job.written(path):
            note(f"Stopped and saved. To go on:\n  {again}")
        raise
    except Stopped as cause:
        raise Stopped(f"{cause}; the work so far is saved, so go on with: {again}") from None
    finally:
        lock.release()


def _clear(path: Path, force: bool, job: Job, inputs: Collection[Path]) -> None:
    if not force:
        raise PttError(f"{path} is not empty; add --resume to continue it or --force to replace it")
    written = [file for file in job.written(path) if file.is_file()]
    in_the_way = [path / name for name in job.names if (path / name).exists()]
    if in_the_way and not written:
        raise PttError(f"{in_the_way[0]} is not known to be ptt's own; choose another --out")
    for file in {file.resolve() for file in inputs} & {file.resolve() for file in written}:
        shown = os.path.relpath(file)
        raise PttError(f"--force would remove {shown}, which is needed; choose another --out")
    for file in reversed(written):  # the record comes first, and so goes last
        file.unlink()
        for folder in file.relative_to(path).parents[:-1]:
            with contextlib.suppress(OSError):  # it stays if it holds anything else
                (path / folder).rmdir()


def refuse_changes(
    path: Path,
    stored: dict[str, Any],
    given: dict[str, Any],
    *,
    free: Collection[str] = (),
    files: Collection[str] = (),
) -> None:
    """A resumed run must be the same run, but for the settings in `free`.

    Those in `files` may name a file by another path, since the caller compares its content.
    """
    moved = (key for key in files if os.path.isfile(given.get(key) or ""))  # noqa: PTH113 (Path raises on odd names)
    free = (*free, *moved)
    for key, value in given.items():
        before = stored.get(key, value)
        if key not in free and (tuple(before) if isinstance(before, list) else before) != value:
            raise PttError(
                f"{path} was started with {key} = {before!r}, so it cannot resume with {value!r}"
            )


def file_name(label: str, any_script: bool = False) -> str:
    """A safe name that no other label shares. Stored work is found again by the one in ASCII."""
    kept = "\x80-\U0010ffff" * any_script
    name = re.sub(rf"[^\w=.,{kept}-]|^\.", "_", label, flags=re.ASCII)[:100]
    name = name.encode(errors="replace")[:200].decode(errors="ignore")  # systems allow 255 bytes
    return name if name == label else f"{name}-{hashlib.sha256(label.encode()).hexdigest()[:6]}"
