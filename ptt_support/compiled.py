"""Decorators that put numba behind plain Python, and import it only when a kernel runs.

`kernel` is an entry point, compiled on first use and cached on disk. `inline` is a helper that
kernels may call. `inline_methods` does the same for the methods of a NamedTuple. Helpers stay
ordinary Python for every other caller.

Kernels allocate nothing and check no bounds: their callers pass in the outputs and check the input.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_waiting: list[Any] = []  # helpers and classes that numba has not been told about yet
_built: list["Kernel"] = []
_lock = threading.RLock()


def inline(function: Function) -> Function:
    _announce(function)
    return function


def inline_methods(named_tuple: Class) -> Class:
    _announce(named_tuple)
    return named_tuple


def _announce(helper: Any) -> None:
    """A kernel that already exists may yet be compiled for a new type, which brings new helpers."""
    with _lock:
        _waiting.append(helper)
        if _built:
            _register_waiting()


def _register_waiting() -> None:
    from ptt_support import numba_glue

    while _waiting:
        numba_glue.register(_waiting.pop())


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        functools.update_wrapper(self, function)

    @functools.cached_property
    def dispatcher(self) -> Any:
        from ptt_support import numba_glue

        with _lock:
            _register_waiting()
            _built.append(self)
            return numba_glue.build(self.function)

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

    That skips numba's look at them, which takes as long as one step of a few hundred games.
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
