"""Stored data: versioned JSON and `.npz`, written whole or not at all, and never unpickled."""

import contextlib
import io
import json
import os
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ptt_support.errors import PttError, describe
from ptt_support.upgrades import FORMAT_VERSION, upgrade_arrays, upgrade_record

Arrays = dict[str, np.ndarray[Any, Any]]
Unwritten = dict[Path, str]  # the files that could not be written, each with a line that says why

_unwritten: ContextVar[Unwritten | None] = ContextVar("unwritten", default=None)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise PttError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    if isinstance(content, str):
        content = content.encode(errors="replace")
    with replacing(path) as file:
        file.write(content)


@contextlib.contextmanager
def side_file(path: Path) -> Iterator[Path]:
    """Write a table, a page or a plot that shows stored data. The work goes on if that fails.

    On Windows, for one, a file cannot be replaced while a spreadsheet has it open.
    """
    unwritten = _unwritten.get()
    try:
        yield path
    except Exception as error:
        cause = describe(error).removeprefix(f"cannot write {path}: ")
        report_unwritten({path: f"{path} was not updated: {cause}"})
    else:
        if unwritten:
            unwritten.pop(path, None)  # an earlier failure is made good


def report_unwritten(files: Unwritten) -> None:
    """A command ends with these as errors. A caller in Python gets its result, and a warning."""
    unwritten = _unwritten.get()
    if unwritten is not None:
        unwritten.update(files)
        return
    for message in files.values():
        warnings.warn(message, stacklevel=1)


@contextlib.contextmanager
def collecting_unwritten(unwritten: Unwritten) -> Iterator[None]:
    """Put the side files that fail meanwhile into `unwritten`."""
    token = _unwritten.set(unwritten)
    try:
        yield
    finally:
        _unwritten.reset(token)


def _stamped(kind: str, record: dict[str, Any]) -> str:
    stamp = {"format": kind, "version": FORMAT_VERSION}
    return json.dumps(stamp | record, indent=2, allow_nan=False) + "\n"


def _record_as_array(kind: str, record: dict[str, Any]) -> np.ndarray[Any, Any]:
    return np.frombuffer(_stamped(kind, record).encode(), np.uint8)


def write_record(path: Path, kind: str, record: dict[str, Any]) -> None:
    write_file(path, _stamped(kind, record))


def write_arrays(path: Path, kind: str, record: dict[str, Any], arrays: Arrays) -> None:
    """Arrays and their record in one file, so that the two can never be out of step."""
    buffer = io.BytesIO()
    named: dict[str, Any] = {"record": _record_as_array(kind, record), **arrays}
    np.savez(buffer, **named)
    write_file(path, buffer.getvalue())


def write_array_parts(path: Path, kind: str, rows: int, parts: Iterable[Arrays]) -> None:
    """Write arrays that are too long to hold. They come in parts that add up to `rows` rows."""
    with replacing(path) as file, tempfile.TemporaryDirectory(dir=path.parent) as folder:
        np.save(Path(folder, "record"), _record_as_array(kind, {}))
        for number, part in enumerate(parts):
            for name, array in part.items():
                with Path(folder, f"{name}.npy").open("ab") as column:
                    if number == 0:
                        shape = (rows, *array.shape[1:])
                        header = {"shape": shape, "fortran_order": False, "descr": array.dtype.str}
                        np.lib.format.write_array_header_1_0(column, header)
                    column.write(array.tobytes())
        with zipfile.ZipFile(file, "w") as archive:
            for member in sorted(Path(folder).iterdir()):
                archive.write(member, member.name)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever goes wrong in making sense of a stored file as damage to that file."""
    try:
        yield
    except PttError:
        raise
    except FileNotFoundError:
        raise PttError(f"{path} is missing") from None
    except OSError as error:
        raise PttError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:
        raise PttError(f"{path} is damaged ({describe(error)})") from None


def _checked(text: bytes, path: Path, kind: str) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(text)
    if record["format"] != kind:
        raise PttError(f"{path} holds {record['format']!r}, not {kind!r}")
    if record["version"] > FORMAT_VERSION:
        raise PttError(
            f"{path} has format version {record['version']}, newer than the "
            f"version {FORMAT_VERSION} that this ptt reads; upgrade ptt"
        )
    return record


def read_record(path: Path, kind: str) -> dict[str, Any]:
    with reading(path):
        return upgrade_record(_checked(path.read_bytes(), path, kind))


def read_arrays(path: Path, kind: str) -> tuple[dict[str, Any], Arrays]:
    with reading(path), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError("not an .npz file")
        file.seek(0)
        arrays = dict(np.load(file, allow_pickle=False))
        record = _checked(arrays.pop("record").tobytes(), path, kind)
        arrays = upgrade_arrays(record, arrays)
        return upgrade_record(record), arrays


def holds(path: Path, kind: str) -> bool:
    """Whether this is a record of ours, and not somebody else's file of the same name."""
    try:
        return bool(json.loads(path.read_bytes())["format"] == kind)
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        return False
