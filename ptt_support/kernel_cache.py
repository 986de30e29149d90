"""Compiled kernels on disk.

They are saved in the first of three folders that can be written: one under `NUMBA_CACHE_DIR` if
that is set, one in the package, and one in the user's cache. They are loaded from that folder or
from one before it, so a process that may only read still compiles nothing that is cached.
"""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import IndexDataCacheFile
from numba.core.compiler import CompileResult
from numba.misc.appdirs import AppDirs

_FOLDER = "ptt-kernels"
_PATIENCE = 120  # seconds to wait for another process's compiler, which may have been suspended


def cache_folders() -> list[Path]:
    """The folders that a child process must be allowed to read, to load this one's kernels."""
    readable, _ = _find_folders()
    return readable


def cache_variables() -> dict[str, str]:
    """The environment variables with which a child finds those folders, whatever its home is."""
    variables = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    variables["NUMBA_CACHE_DIR"] = str(Path(numba.config.CACHE_DIR or _users_cache()).resolve())
    return variables


def _users_cache() -> str:
    return str(AppDirs(appname="numba", appauthor=False).user_cache_dir)


def _find_folders() -> tuple[list[Path], Path | None]:
    """The folders to load from, and the one to save in, if there is one."""
    parents = [Path(__file__).with_name("__pycache__"), Path(_users_cache())]
    if numba.config.CACHE_DIR:
        parents.insert(0, Path(numba.config.CACHE_DIR))
    readable = []
    for parent in parents:
        folder = parent.resolve() / _FOLDER
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            readable.append(folder)
            tempfile.TemporaryFile(dir=folder).close()
            return readable, folder
    return readable, None


class CacheEntry:
    """The files of one kernel, for one signature and one version of its source."""

    def __init__(self, name: str, signature: Any) -> None:
        self._name = name
        self._signature = signature
        self._readable, self._writable = _find_folders()

    def load(self, context: Any) -> Any:
        """The compiled kernel, or None.

        numba's cache first sets up the whole compiler, which takes half a second. Loaded code needs
        only the allocator from that, and kernels allocate nothing.
        """
        for folder in self._readable:
            with contextlib.suppress(Exception):  # a damaged file only costs a compilation
                stored = self._files_in(folder).load(self._signature)
                if stored is not None:
                    return CompileResult._rebuild(context, *stored)
        return None

    def save(self, compiled: Any) -> None:
        # Code that reads a very large table holds its address, which is good only in this process.
        if self._writable is None or compiled.library.has_dynamic_globals:
            return
        files = self._files_in(self._writable)
        with contextlib.suppress(OSError):  # a full disk only costs the next process a compilation
            files.flush()  # saving reads the index, which may be damaged and has no other entry
            files.save(self._signature, compiled._reduce())

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Of several processes that lack the kernel, one compiles it and the others wait."""
        from filelock import FileLock

        with contextlib.ExitStack() as stack:
            if self._writable is not None:
                lock = FileLock(self._writable / f"{self._name}.lock", _PATIENCE)
                with contextlib.suppress(OSError):  # as on NFS without locks: then they all compile
                    stack.enter_context(lock)
            yield

    def _files_in(self, folder: Path) -> Any:
        return IndexDataCacheFile(folder, self._name, source_stamp=0)
