"""Decorators that put numba behind plain Python, and import it only when a kernel runs.

`kernel` is an entry point, compiled on first use and cached on disk. `inline` is a helper that
kernels may call. They may also call the methods of a NamedTuple whose fields are all of one type.
Helpers and methods stay ordinary Python for every other caller.

Kernels allocate nothing and check no bounds: their callers pass in the outputs and check the input.
"""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# The helpers that numba has not been told about yet, each with the module of its faster version.
_waiting: list[tuple[Callable[..., Any], str | None]] = []
_built: list["Kernel"] = []
_lock = threading.RLock()


class _Preparation(threading.local):
    seconds = 0.0


_preparation = _Preparation()


def seconds_preparing() -> float:
    """The time that this thread has spent importing numba, and compiling or loading kernels."""
    return _preparation.seconds


@contextlib.contextmanager
def preparing() -> Iterator[None]:
    """Count this time in `seconds_preparing`, and only once if such blocks are nested."""
    earlier = _preparation.seconds
    began = time.perf_counter()
    try:
        yield
    finally:
        _preparation.seconds = earlier + (time.perf_counter() - began)


def inline(function: Function) -> Function:
    _announce(function, None)
    return function


def inline_from(faster_module: str) -> Callable[[Function], Function]:
    """Like `inline`, for a helper of which a module has a faster version for kernels.

    The module's `choose` takes the arguments' numba types, and returns that version or None.
    """

    def decorate(function: Function) -> Function:
        _announce(function, faster_module)
        return function

    return decorate


def _announce(helper: Callable[..., Any], faster_module: str | None) -> None:
    """A kernel that already exists may yet be compiled for a new type, which brings new helpers."""
    with _lock:
        _waiting.append((helper, faster_module))
        if _built:
            _register_waiting()


def _register_waiting() -> None:
    from ptt_support import numba_glue

    while _waiting:
        numba_glue.register(*_waiting.pop())


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        functools.update_wrapper(self, function)

    @functools.cached_property
    def dispatcher(self) -> Any:
        with preparing(), _lock:
            from ptt_support import numba_glue

            _register_waiting()
            _built.append(self)
            dispatcher = numba_glue.build(self.function)
        dispatcher.compile = preparing()(dispatcher.compile)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    def __reduce__(self) -> str:
        return self.function.__name__


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


class _Recursive(Kernel):
    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def recursive(function: Function) -> Function:
    """A helper that calls itself, which only a kernel can. It too stays Python for Python."""
    return cast(Function, _Recursive(function))


class TypedKernel:
    """A kernel whose every call has the types of the first, down to the arrays' layouts.

    numba then need not inspect them, which takes as long as one step of a few hundred games.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        self._entry: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if not self._entry:
            dispatcher = self._function.dispatcher
            self._entry = dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))
        return self._entry(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return TypedKernel, (self._function,)
