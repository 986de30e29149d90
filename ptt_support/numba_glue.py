"""What `compiled` needs from numba: helpers, the methods of named tuples, and our own cache.

None of it changes how numba compiles anybody else's code.
"""

import contextlib
import functools
import gc
import importlib
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing import templates
from numba.extending import overload, register_model

from ptt_support import first_run
from ptt_support.errors import PttError
from ptt_support.kernel_cache import CacheEntry
from ptt_support.kernel_hash import Helpers, hash_of_kernel, public_methods

# Without numba's reference counting, an array that is passed to a helper costs nothing.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}

_helpers: Helpers = {}
# For each kernel that is being compiled, the innermost last: what to undo when it is ready.
_compilations: list[contextlib.ExitStack] = []


def register(helper: Callable[..., Any], faster_module: str | None) -> None:
    """Make a function callable from compiled code."""
    module = importlib.import_module(faster_module) if faster_module else None

    def choose(*argument_types: Any) -> Any:
        faster = module.choose(*argument_types) if module else None
        return faster or helper

    _helpers[helper] = module
    overload(helper, jit_options=_HELPER_OPTIONS, strict=False)(choose)


def build(function: Callable[..., Any]) -> Any:
    """numba's dispatcher for a kernel."""
    if numba.config.DISABLE_JIT:
        raise PttError(
            "ptt cannot run with NUMBA_DISABLE_JIT set, since its kernels use vector types and "
            "overflowing integers that exist only in compiled code; unset it"
        )
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    dispatcher.compile = functools.partial(_compile_kernel, dispatcher.compile)
    return dispatcher


def _compile_kernel(stock_compile: Callable[[Any], Any], signature: Any) -> Any:
    with global_compiler_lock, contextlib.ExitStack() as compilation:
        _compilations.append(compilation)
        compilation.callback(_compilations.pop)
        return stock_compile(signature)


@templates.infer_getattr
class _TupleMethods(templates.AttributeTemplate):  # type: ignore[misc]
    """Lets a kernel call the methods of a named tuple whose fields are all of one type.

    numba's `overload_method` would claim the name on every such tuple in the process, and so hide a
    field `result` of the user's. This answers only while one of our kernels is being compiled.
    """

    key = types.NamedUniTuple

    def generic_resolve(self, tuple_type: Any, name: str) -> Any:
        if not _compilations:
            return None
        method = public_methods(tuple_type.instance_class).get(name)
        if method is None:
            return None
        return _BoundMethod(_call_template(method), tuple_type)


@functools.cache
def _call_template(method: Callable[..., Any]) -> type:
    """What types a call of this method, as a call of a helper whose first argument is the tuple."""

    class Call(templates.AbstractTemplate):  # type: ignore[misc]
        key = method
        dispatcher = numba.njit(**_HELPER_OPTIONS)(method)  # kept, since its type does not keep it
        helper = types.Dispatcher(dispatcher)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            signature = self.helper.get_call_type(self.context, (self.this, *arguments), keywords)
            return signature.as_method()

    return Call


class _BoundMethod(types.BoundFunction):  # type: ignore[misc]
    def get_impl_key(self, signature: Any) -> Any:
        return self.template.helper.get_impl_key(signature.as_function())


@register_model(_BoundMethod)  # type: ignore[untyped-decorator]
def _model_of_bound_method(models: Any, method: _BoundMethod) -> Any:
    return models[method.this]  # in compiled code a bound method is just its tuple


class _Cache(caching.NullCache):  # type: ignore[misc]
    """The dispatcher's side of `kernel_cache`.

    numba's own cache misses edits to helpers and constants in other files, lets two processes claim
    the same file, and reads no folder that it cannot write to.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        entry = self._entry(signature, context.codegen())
        compiled = entry.load(context)
        if compiled is not None:
            return compiled

        compilation = _compilations[-1]
        compilation.enter_context(first_run.compiling())
        if gc.isenabled():  # collecting garbage would take a tenth of the compiler's time
            gc.disable()
            compilation.callback(gc.enable)
        compilation.enter_context(entry.locked())
        return entry.load(context)  # another process may have compiled it while this one waited

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._entry(signature, compiled.codegen).save(compiled)

    def _entry(self, signature: Any, codegen: Any) -> CacheEntry:
        digest = hash_of_kernel(self._function, signature, codegen.magic_tuple(), _helpers)
        return CacheEntry(f"{self._function.__name__}.{digest}", signature)
