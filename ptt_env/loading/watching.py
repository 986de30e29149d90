"""What an agent's process notices about its agent."""

import contextlib
import gc
import importlib.util
import itertools
import os
import pickle
import random
import re
import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from ptt_env.agent.origins import is_users_file, our_package_of, system_folders
from ptt_env.loading.replies import Files, Findings
from ptt_env.uses import ZOO, add_childrens_uses, note_use, used

_GENERATORS = (np.random.BitGenerator, random.Random)
_SYSTEM = [*system_folders(), *map(Path, ("/etc", "/proc", "/sys", "/var/cache"))]
_CACHE = re.compile(r"\.cache|Caches|\.matplotlib|__pycache__|ptt-kernels|torchinductor_.*")
_LOADERS = {str(Path(__file__).with_name(name)) for name in ("server.py", "user_code.py")}


class Watcher:
    """It sees the files that are opened from Python, but not those that a library opens in C."""

    def __init__(self) -> None:
        self.folder = ""  # the agent's own
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._newly_read: list[str] = []
        self._newly_written: list[str] = []
        self._generators: list[tuple[Any, bytes]] = []
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            name, _, flags = arguments
            if not flags & (os.O_WRONLY | os.O_CREAT):
                self._note_read(name)
            if flags & (os.O_WRONLY | os.O_RDWR):
                self._note_written(name)
        elif event == "sqlite3.connect":
            self._note_read(arguments[0])
        elif event == "os.rename":
            self._note_written(arguments[1])

    def _note_read(self, name: Any) -> None:
        path = _absolute(name)
        if path.endswith(".pyc"):
            with contextlib.suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        if path not in self._read and path not in self._written:
            self._read.add(path)
            self._newly_read.append(path)

    def _note_written(self, name: Any) -> None:
        path = _absolute(name)
        if path not in self._written:
            self._written.add(path)
            self._newly_written.append(path)

    def new_files(self) -> Files:
        read = [name for name in self._newly_read if self._is_the_users(name)]
        written = [name for name in self._newly_written if self._is_the_users(name)]
        self._newly_read = []
        self._newly_written = []
        return Files(read, written)

    def _is_the_users(self, name: str) -> bool:
        path = Path(name)
        if not (is_users_file(name) and os.path.isfile(name)):  # noqa: PTH113 (Path may raise)
            return False
        if path.is_relative_to(self.folder):
            return not _is_in_a_cache(path.relative_to(self.folder))
        return not (_is_in_a_cache(path) or any(map(path.is_relative_to, _SYSTEM)))

    def findings(self, declared: tuple[Path, ...]) -> Findings:
        for module in list(sys.modules.values()):  # compiled ones are opened in C
            self._note_read(getattr(module, "__dict__", {}).get("__file__"))
        files = self.new_files()
        files.read.extend(filter(os.path.isfile, map(_absolute, declared)))
        # An env loads the registry too, for its opponent.
        if "ptt_env.loading.registry" in sys.modules and "ptt_env.envs" not in sys.modules:
            note_use(ZOO)
        add_childrens_uses()
        return Findings(files, list(used), self._drew())

    def _drew(self) -> bool:
        """Its answers alone could miss a generator that only now and then changes a move."""
        drew = any(_state(generator) != state for generator, state in self._generators)
        # The global generators are seeded for each question, so they are no memory.
        numpys = np.random.get_bit_generator()  # type: ignore[attr-defined]
        seeded = numpys, getattr(random.random, "__self__", None)
        self._generators = [
            (each, _state(each))
            for each in gc.get_objects()
            if issubclass(type(each), _GENERATORS)
            and not isinstance(each, random.SystemRandom)
            and each not in seeded
        ]
        return drew


def _is_in_a_cache(path: Path) -> bool:
    return any(map(_CACHE.fullmatch, path.parts))


def _absolute(name: Any) -> str:
    """The path, or "" for a file's number, and in a working folder that has been deleted."""
    try:
        return os.path.abspath(os.fsdecode(name))  # noqa: PTH100 (it also removes "..")
    except (TypeError, OSError):
        return ""


def _state(generator: Any) -> bytes:
    is_pythons = isinstance(generator, random.Random)
    return pickle.dumps(generator.getstate() if is_pythons else generator.state)


def is_preparing_our_code(frame: FrameType) -> bool:
    """Whether this stack is importing or compiling part of ptt, which is not the agent's time."""
    frames = (each for each, _ in traceback.walk_stack(frame))  # from the innermost outwards
    for callee, caller in itertools.pairwise(frames):
        called_file = callee.f_code.co_filename
        if is_users_file(called_file) and not called_file.startswith("<"):
            return False
        calling_file = caller.f_code.co_filename
        is_ours = our_package_of(calling_file) and calling_file not in _LOADERS
        called_package = str(callee.f_globals.get("__name__")).partition(".")[0]
        if is_ours and called_package in ("numba", "importlib"):
            return True
    return False
