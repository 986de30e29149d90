"""What `ptt_env.compiled` needs from numba: dispatch on the game's state, and a safe disk cache."""

import contextlib
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, types
from numba.extending import overload, overload_method

# Without numba's reference counting, an array that is passed to a helper costs nothing.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
INLINE = {**OPTIONS, "forceinline": True}
PACKAGES = ("ptt_env", "agents", "evaluate", "train")

_methods: set[str] = set()


def register(helper: Any) -> None:
    """Make a function, or each public method of a NamedTuple, callable from compiled code."""
    if not isinstance(helper, type):
        overload(helper, jit_options=INLINE, strict=False)(lambda *_: helper)
        return
    for name, member in vars(helper).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            _register_method(member)


def _register_method(method: Callable[..., Any]) -> None:
    @functools.wraps(method)  # numba takes the signature from here
    def choose(state: Any, *_: Any) -> Any:
        return getattr(state.instance_class, method.__name__, None)

    if method.__name__ not in _methods:
        _methods.add(method.__name__)
        overload_method(types.NamedUniTuple, method.__name__, jit_options=INLINE, strict=False)(
            choose
        )


def build(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder can be written: compile in each process
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, with a file of its own for each signature and version of the source.

    The stock cache misses edits to helpers in other files, and two processes that compile different
    signatures at once can claim the same file.
    """

    def _select(self, signature: Any, codegen: Any) -> None:
        key = f"{signature}{codegen.magic_tuple()}{_source_hash(self._py_func.__module__)}"
        name = f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, source_stamp=0)

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature, context.codegen())
        try:
            # The stock method first sets up the whole compiler, which takes half a second. Loaded
            # code needs only the allocator from that, and kernels allocate nothing.
            return self._load_overload(signature, context)
        except Exception:  # a damaged file only costs a compilation
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._select(signature, compiled.codegen)
        with contextlib.suppress(OSError):  # so does a full disk
            super().save_overload(signature, compiled)


@functools.cache
def _source_hash(module_name: str) -> str:
    """A hash of the rules and of every module of ours whose helpers this module can reach."""
    files = {Path(__file__), *(Path(__file__).parent / "rules").glob("*.py")}
    seen, waiting = set(), [module_name]
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        module = sys.modules[name]
        files.add(Path(str(module.__file__)))
        for value in vars(module).values():
            home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
            if str(home).partition(".")[0] in PACKAGES and _has_compiled_code(home):
                waiting.append(home)
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def _has_compiled_code(module_name: str) -> bool:
    return not {"kernel", "inline", "intrinsic"}.isdisjoint(vars(sys.modules[module_name]))
