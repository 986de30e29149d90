"""The `--out` folder of any command, and how its work is resumed."""

import contextlib
import dataclasses
import errno
import hashlib
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from ptt_support.commands import note
from ptt_support.errors import PttError
from ptt_support.flags import read_settings
from ptt_support.settings import Checked, Option, settings_of
from ptt_support.storage import holds, read_record, reading, write_file
from ptt_support.upgrades import OBSOLETE

RUNS = Path("runs")
_LOCK = ".lock"
_MARKER = ".in-use"  # stands in for the lock on a file system that has none
_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP)
_FOR_ONE_CALL = ("workers", "scheduler", "json", "unconfined")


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
        passing.add("unconfined")  # which a resumed call must never inherit
        return {key: value for key, value in vars(self).items() if key not in passing}


def _latest_number(prefix: str) -> int:
    """The highest N of the folders `runs/PREFIX-N`, or 0 if there are none."""
    names = (re.fullmatch(rf"{prefix}-(\d+)", path.name) for path in RUNS.glob(f"{prefix}-*"))
    return max((int(name[1]) for name in names if name), default=0)


def _folder_to_resume(out: str | None, prefix: str) -> Path:
    if out:
        path = Path(out).expanduser()
    elif latest := _latest_number(prefix):
        path = RUNS / f"{prefix}-{latest}"
    else:
        raise PttError(f"there is no {RUNS / prefix}-N to resume; name the folder with --out")
    if not path.is_dir():
        raise PttError(f"cannot resume {path}: there is no such folder")
    return path


def _create(out: str | None, prefix: str) -> Path:
    while True:
        path = Path(out).expanduser() if out else RUNS / f"{prefix}-{_latest_number(prefix) + 1}"
        try:
            path.mkdir(parents=True, exist_ok=bool(out))
        except OSError as error:
            if not out and path.exists():
                continue  # another run took this number just now
            raise PttError(f"cannot make the folder {path}: {error.strerror}") from None
        return path


class Stopped(PttError):
    """The work was cut short from outside, and can be resumed."""


def cannot_resume(folder: Path, cause: str) -> PttError:
    return PttError(
        f"{folder} cannot resume: {cause}; "
        "to start afresh, give the whole command with another --out or with --force"
    )


class Work(NamedTuple):
    """All that decides a job's results. Its record stores these as `config` and `inputs`."""

    settings: Mapping[str, Any]  # less those that may change on resuming
    inputs: Mapping[str, str]  # a digest of each thing that it reads, by a name such as "grid file"


@dataclass(frozen=True)
class Job:
    """One kind of work, what it keeps in its folder, and whether a folder holds the same work."""

    kind: str  # the format of its record, and the name of its folders in runs/
    names: Sequence[str]  # of the files and folders at the top, the record first
    command: str = ""  # that resumes it, if it can be resumed
    inner_files: Callable[[Path], Iterable[Path]] = lambda _: ()  # those in its subfolders

    def record_file(self, folder: Path) -> Path:
        return folder / self.names[0]

    def read(self, folder: Path) -> dict[str, Any]:
        return read_record(self.record_file(folder), self.kind)

    def written(self, folder: Path) -> list[Path]:
        """The files that it wrote there. None, unless their content says that it did."""
        if not holds(self.record_file(folder), self.kind):
            return []
        return [*(folder / name for name in self.names), *self.inner_files(folder)]

    def stored_settings(self, folder: Path) -> dict[str, Any]:
        with reading(self.record_file(folder)):
            return dict(self.read(folder).get("config", {}))

    def resumed(self, flags: type, given: dict[str, Any]) -> dict[str, Any]:
        """With `resume`, the stored settings stand in for those that are not given again."""
        if not settings_of(flags)["resume"].read(given.get("resume", False)):
            return given
        folder = _folder_to_resume(given.get("out"), self.kind)
        stored = read_settings(flags, self.stored_settings(folder), str(self.record_file(folder)))
        lasting = {key: value for key, value in stored.items() if key not in _FOR_ONE_CALL}
        return lasting | given | {"out": str(folder)}

    def work_in(self, record: dict[str, Any]) -> Work:
        return Work(dict(record["config"]), dict(record["inputs"]))

    def changes(self, folder: Path, work: Work) -> dict[str, str]:
        """How `work` differs from the folder's: a clause for each setting or input, by its name."""
        with reading(self.record_file(folder)):
            stored = self.work_in(self.read(folder))
        found = {}
        for name, value in work.settings.items():
            before = stored.settings.get(name)
            now = list(value) if isinstance(value, tuple) else value  # as JSON stores it
            if before != now and not _is_grid_file(name, now):
                found[name] = f"it was started with {name} = {before!r}, not {now!r}"
        for name in {**stored.inputs, **work.inputs}:
            before = stored.inputs.get(name, "")
            if before is not None and before != work.inputs.get(name):  # None if it is not known
                found[name] = f"its {name} has changed"
        return found

    def require_same(self, folder: Path, work: Work) -> None:
        changes = list(self.changes(folder, work).values())
        if changes:
            raise cannot_resume(folder, changes[0])

    def can_continue(self, folder: Path, work: Work) -> bool:
        """Whether the folder's results still count. Other work than the folder's is refused."""
        if self.keep_if_obsolete(folder):
            return False
        self.require_same(folder, work)
        return True

    def keep_if_obsolete(self, folder: Path) -> bool:
        """If the results cannot serve today's figures, copy its top files, and return True."""
        version = self.read(folder).get(OBSOLETE)
        if version is None:
            return False
        mark = f".format-{int(version)}"
        for name in self.names:
            file = folder / name
            if file.is_file():
                write_file(file.with_stem(file.stem + mark), file.read_bytes())
        note(
            f"An older ptt made the figures in {folder}, so they are measured again. "
            f"Its files are kept there as *{mark}.*"
        )
        return True


def _is_grid_file(name: str, value: Any) -> bool:
    """Such a file may have moved, since its content is among the inputs."""
    return name == "grid" and os.path.isfile(value or "")  # noqa: PTH113 (Path raises on odd names)


@contextlib.contextmanager
def claim_folder(flags: FolderFlags, job: Job, inputs: Collection[Path] = ()) -> Iterator[Path]:
    """The folder, locked against other runs. `--force` removes only what the same job wrote.

    None of the files in `inputs` is ever removed.
    """
    if flags.force and flags.resume:
        raise PttError("--force starts afresh and --resume continues; give only one of them")
    path = _folder_to_resume(flags.out, job.kind) if flags.resume else _create(flags.out, job.kind)
    again = f"ptt {job.command} --resume --out {shlex.quote(path.as_posix())}"
    try:
        lock = _lock(path)
    except OSError as error:
        raise PttError(f"cannot write in {path}: {error.strerror}") from None
    try:
        if not flags.resume and any(not each.name.startswith(".") for each in path.iterdir()):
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


def _lock(folder: Path) -> BaseFileLock:
    """Take the system's lock. Where there is none, as on some NFS mounts, make a marker file."""
    lock: BaseFileLock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise PttError(f"{folder} is in use by another run") from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
    else:
        return lock
    marker = folder / _MARKER
    lock = SoftFileLock(marker)
    try:
        lock.acquire(timeout=0.2)  # time enough to find that a killed run left the marker
    except Timeout:
        raise PttError(f"{folder} is in use by another run; if not, delete {marker}") from None
    return lock


def _clear(path: Path, force: bool, job: Job, inputs: Collection[Path]) -> None:
    if not force:
        raise PttError(f"{path} is not empty; add --resume to continue it or --force to replace it")
    written = [file for file in job.written(path) if file.is_file()]
    in_the_way = [path / name for name in job.names if (path / name).exists()]
    if in_the_way and not written:
        raise PttError(f"{in_the_way[0]} is not known to be ptt's own; choose another --out")
    needed = {file.resolve() for file in inputs} & {file.resolve() for file in written}
    if needed:
        shown = os.path.relpath(min(needed))
        raise PttError(f"--force would remove {shown}, which is needed; choose another --out")
    for file in reversed(written):  # the record comes first, and so goes last
        file.unlink()
        for folder in file.relative_to(path).parents[:-1]:
            with contextlib.suppress(OSError):  # it stays if it holds anything else
                (path / folder).rmdir()


def file_name(label: str, any_script: bool = False) -> str:
    """A safe name that no other label shares. Stored work is found again by the one in ASCII."""
    other_scripts = "\x80-\U0010ffff" if any_script else ""
    name = re.sub(rf"[^\w=.,{other_scripts}-]|^\.", "_", label, flags=re.ASCII)[:100]
    name = name.encode(errors="replace")[:200].decode(errors="ignore")  # systems allow 255 bytes
    if name == label:
        return name
    return f"{name}-{hashlib.sha256(label.encode()).hexdigest()[:6]}"
