"""What a guest's process notices about its agent."""

import gc
import itertools
import os
import pickle
import random
import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from ptt_env.agent.origins import is_users_file, our_package_of
from ptt_env.loading.messages import Findings
from ptt_env.solver.base import solver_of

_WEIGHTS = (".npy", ".npz", ".pt", ".pth", ".pkl", ".onnx", ".safetensors")
_GENERATORS = (np.random.BitGenerator, random.Random)
_HERE = str(Path(__file__).parent)


class Watcher:
    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._generators: list[tuple[Any, bytes]] = []
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            opened = self._written if arguments[2] & (os.O_WRONLY | os.O_RDWR) else self._read
            opened.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    def findings(self, declared: tuple[Path, ...]) -> Findings:
        modules = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
        seen = {name for name in self._read | modules if name}
        found = {
            path
            for path in map(Path, filter(is_users_file, seen))
            if path.suffix != ".pyc"
            and (path.is_relative_to(Path.cwd()) or path.suffix in (".py", *_WEIGHTS))
        }
        found |= {Path(name).resolve() for name in declared}
        files = sorted(str(path) for path in found if path.is_file())
        used = {
            "solver": solver_of.cache_info().currsize > 0,
            "zoo": "agents" in map(our_package_of, seen)
            or ("ptt_env.loading.registry" in sys.modules and "ptt_env.envs" not in sys.modules),
        }
        uses = [name for name, is_used in used.items() if is_used]
        return Findings(
            files, [name for name in files if name in self._written], uses, self._drew()
        )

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


def _state(generator: Any) -> bytes:
    is_pythons = isinstance(generator, random.Random)
    return pickle.dumps(generator.getstate() if is_pythons else generator.state)


def is_preparing_our_code(frame: FrameType) -> bool:
    """Whether this stack is importing or compiling part of ptt, which is not the agent's time."""
    frames = (each for each, _ in traceback.walk_stack(frame))  # from the innermost outwards
    for callee, caller in itertools.pairwise(frames):
        if is_users_file(callee.f_code.co_filename) and callee.f_code.co_filename[0] != "<":
            return False
        file, called = caller.f_code.co_filename, str(callee.f_globals.get("__name__"))
        is_ours = our_package_of(file) and not file.startswith(_HERE)
        if is_ours and called.partition(".")[0] in ("numba", "importlib"):
            return True
    return False
