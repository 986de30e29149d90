"""Stored data: versioned JSON and `.npz`, written whole or not at all, and never unpickled."""

import contextlib
import io
import json
import os
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ptt_support.errors import PttError, describe

FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray[Any, Any]]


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
    with replacing(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextlib.contextmanager
def side_file(path: Path) -> Iterator[Path]:
    """For a plot or a table that only shows stored data again: failing to write it is a warning.

    On Windows, for one, a file cannot be replaced while a spreadsheet has it open.
    """
    try:
        yield path
    except Exception as error:
        warnings.warn(f"{path} was not updated: {describe(error)}", stacklevel=1)


def _stamped(kind: str, record: dict[str, Any]) -> str:
    stamp = {"format": kind, "version": FORMAT_VERSION}
    return json.dumps(stamp | record, indent=2, allow_nan=False) + "\n"


def write_record(path: Path, kind: str, record: dict[str, Any]) -> None:
    write_file(path, _stamped(kind, record))


def write_arrays(path: Path, kind: str, record: dict[str, Any], arrays: Arrays) -> None:
    """Arrays and their record in one file, so that the two can never be out of step."""
    buffer = io.BytesIO()
    named: dict[str, Any] = {"record": np.frombuffer(_stamped(kind, record).encode(), np.uint8)}
    named.update(arrays)
    np.savez(buffer, **named)
    write_file(path, buffer.getvalue())


def write_array_parts(path: Path, kind: str, rows: int, parts: Iterable[Arrays]) -> None:
    """The same for arrays too long to hold, which come in parts that add up to `rows` rows."""
    with replacing(path) as file, tempfile.TemporaryDirectory(dir=path.parent) as folder:
        np.save(Path(folder, "record"), np.frombuffer(_stamped(kind, {}).encode(), np.uint8))
        for number, part in enumerate(parts):
            for name, array in part.items():
                with Path(folder, f"{name}.npy").open("ab") as column:
                    if not number:
                        shape = {"shape": (rows, *array.shape[1:]), "fortran_order": False}
                        header = shape | {"descr": array.dtype.str}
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
        return _checked(path.read_bytes(), path, kind)


def read_arrays(path: Path, kind: str) -> tuple[dict[str, Any], Arrays]:
    with reading(path), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError("not an .npz file")
        file.seek(0)
        arrays = dict(np.load(file, allow_pickle=False))
        return _checked(arrays.pop("record").tobytes(), path, kind), arrays


def holds(path: Path, kind: str) -> bool:
    """Whether this is a record of ours, and not somebody else's file of the same name."""
    try:
        return bool(json.loads(path.read_bytes())["format"] == kind)
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        return False
