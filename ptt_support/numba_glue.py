"""What `compiled` needs from numba: methods of named tuples, one vector routine, a safe cache."""

import contextlib
import functools
import gc
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, codegen, compiler, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, overload, overload_method

from ptt_support import first_run
from ptt_support.errors import PttError
from ptt_support.nine_rows import ROWS, write_nine_rows


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A helper runs only as a copy inside kernels, so it is optimised and assembled only there.

    That takes a seventh off the time of compiling. Only alpha-beta on Ultimate runs slower, by 9%.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        if self._get_module_for_linking() is not self._final_module:
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
        super()._finalize_specific()


class _HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__name__)
        return super().compile_extra(function)


# Without numba's reference counting, an array that is passed to a helper costs nothing.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINE = {**OPTIONS, "forceinline": True, "pipeline_class": _HelperCompiler}
_PLAIN = (int, float, str, slice, type(None), np.generic)
_PATIENCE = 120  # seconds to wait for another process's compiler, which may have been suspended

_compiled: set[Callable[..., Any]] = set()  # every helper and method
_methods: set[str] = set()


def register(helper: Any) -> None:
    """Make a function, or each public method of a NamedTuple, callable from compiled code."""
    if isinstance(helper, type):
        for method in _public_methods(helper):
            _register_method(method)
    else:
        _compiled.add(helper)
        overload(helper, jit_options=INLINE, strict=False)(lambda *_: helper)


@overload(write_nine_rows, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _choose_row_writer(*kinds: Any) -> Any:
    _, numbers, _, out = kinds
    if (numbers.layout, numbers.dtype, out.layout) != ("C", types.float64, "C"):
        return write_nine_rows
    return lambda flags, numbers, first, out: _write_nine_rows(flags, numbers, first, out)


@intrinsic  # type: ignore[untyped-decorator]
def _write_nine_rows(_: Any, flags: Any, numbers: Any, first: Any, out: Any) -> Any:
    """Eight floats at a time, which the compiler does not find by itself.

    A vector env then steps 13% to 32% faster than with the best plain loop, depending on the game.
    """
    int32, floats = ir.IntType(32), ir.VectorType(ir.FloatType(), 8)

    def integers(values: list[int]) -> Any:
        return ir.Constant(ir.VectorType(int32, len(values)), values)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def address(argument: int, width: int, offset: int, vector: Any) -> Any:
            array = cgutils.create_struct_proxy(signature.args[argument])
            data, row = array(context, builder, value=values[argument]).data, values[2]
            at = builder.add(builder.mul(row, row.type(width)), row.type(offset))
            return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())

        bits = builder.insert_element(integers([0] * 8), builder.trunc(values[0], int32), int32(0))
        bits = builder.shuffle_vector(bits, bits, integers([0] * 8))
        for start in (*range(0, 6 * ROWS - 8, 8), 6 * ROWS - 8):  # the last two overlap
            places = [divmod(start + lane, 6) for lane in range(8)]
            wanted = [3 * row + column - 3 if column >= 3 else None for row, column in places]
            sources = [source for source in wanted if source is not None]
            count = 4 if len(sources) <= 4 else 8
            low = min(sources[0], 3 * ROWS - count)
            doubles = builder.load(
                address(1, 3, low, ir.VectorType(ir.DoubleType(), count)), align=8
            )
            singles = builder.fptrunc(doubles, ir.VectorType(ir.FloatType(), count))
            order = [count if source is None else source - low for source in wanted]
            spread = builder.shuffle_vector(singles, singles.type(None), integers(order))
            masks = integers([(column < 3) << ROWS * column + row for row, column in places])
            is_set = builder.icmp_unsigned("!=", builder.and_(bits, masks), integers([0] * 8))
            merged = builder.select(is_set, floats([1.0] * 8), spread)
            builder.store(merged, address(3, 6, start, floats), align=4)
        return context.get_dummy_value()

    return types.none(types.int64, numbers, types.int64, out), generate


def _public_methods(named_tuple: type) -> list[Any]:
    members = vars(named_tuple).items()
    return [member for name, member in members if inspect.isfunction(member) and name[0] != "_"]


def _register_method(method: Callable[..., Any]) -> None:
    @functools.wraps(method)  # numba takes the signature from here
    def choose(state: Any, *_: Any) -> Any:
        return getattr(state.instance_class, method.__name__, None)

    _compiled.add(method)
    if method.__name__ not in _methods:
        _methods.add(method.__name__)
        overload_method(types.NamedUniTuple, method.__name__, jit_options=INLINE, strict=False)(
            choose
        )


def build(function: Callable[..., Any]) -> Any:
    if numba.config.DISABLE_JIT:
        raise PttError(
            "ptt cannot run with NUMBA_DISABLE_JIT set, since its kernels use vector types and "
            "overflowing integers that exist only in compiled code; unset it"
        )
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder can be written: compile in each process
        dispatcher._cache = cache = _Cache(function)
        dispatcher.compile = functools.partial(cache.minding, dispatcher.compile)
    return dispatcher


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, with a file of its own for each signature and version of the source.

    The stock cache misses edits to helpers and constants in other files, and two processes that
    compile different signatures at once can claim the same file. Here, of several processes that
    lack the same file, one compiles it and the others wait.
    """

    _held = contextlib.ExitStack()  # what lasts until the compilation in hand is over

    def minding(self, compile_: Callable[[Any], Any], signature: Any) -> Any:
        with global_compiler_lock:
            outer = self._held  # a recursive kernel comes here again
            try:
                with contextlib.ExitStack() as self._held:
                    return compile_(signature)
            finally:
                self._held = outer

    def _select(self, signature: Any, codegen: Any) -> None:
        key = f"{signature}{codegen.magic_tuple()}{_fingerprint(self._py_func, signature)}"
        name = f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, source_stamp=0)
        self._lock_file = Path(self._cache_path, f"{name}.lock")

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature, context.codegen())
        if found := self._load(signature, context):
            return found
        from filelock import FileLock

        self._held.enter_context(first_run.compiling())
        if gc.isenabled():  # collecting garbage would take a tenth of the compiler's time
            gc.disable()
            self._held.callback(gc.enable)
        with contextlib.suppress(OSError):  # then both compile
            self._held.enter_context(FileLock(self._lock_file, _PATIENCE))
        return self._load(signature, context)

    def _load(self, signature: Any, context: Any) -> Any:
        try:
            # The stock method first sets up the whole compiler, which takes half a second. Loaded
            # code needs only the allocator from that, and kernels allocate nothing.
            return self._load_overload(signature, context)
        except Exception:  # a damaged file only costs a compilation
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._select(signature, compiled.codegen)
        with contextlib.suppress(OSError):  # so does a full disk
            self.flush()  # saving reads the index, which may be damaged and has no other entry
            super().save_overload(signature, compiled)


def _fingerprint(kernel: Callable[..., Any], signature: Any) -> str:
    """A hash of all that is compiled into a kernel: its helpers, the constants that any of them
    name, and the methods of its arguments."""
    digest, seen = hashlib.sha256(_glue_source()), set()
    waiting, kernels = [kernel, *signature], {kernel}
    while waiting:
        found = waiting.pop()
        if hasattr(type(found), "_numba_type_"):  # another kernel
            kernels.add(found := inspect.unwrap(found))
        if id(found) in seen and not isinstance(found, _PLAIN):
            continue
        seen.add(id(found))
        if isinstance(found, _PLAIN):
            digest.update(repr(found).encode())
        elif isinstance(found, np.ndarray):
            digest.update(f"{found.dtype}{found.shape}".encode() + found.tobytes())
        elif isinstance(found, types.BaseNamedTuple):
            waiting += [found.instance_class, *found.types]
        elif isinstance(found, tuple):
            waiting += found
        elif isinstance(found, type) and issubclass(found, tuple):
            digest.update(f"{found.__module__}{getattr(found, '_fields', '')}".encode())
            waiting += _public_methods(found)
        elif inspect.isfunction(found) and (found in _compiled or found in kernels):
            waiting += [found.__code__, found.__defaults__, *_named_by(found)]
        elif isinstance(found, CodeType):
            digest.update(found.co_code + f"{found.co_names}{found.co_varnames}".encode())
            waiting += found.co_consts
    return digest.hexdigest()


def _named_by(function: Any) -> list[Any]:
    """The globals that a function names, and what it may take from modules among them."""
    names = function.__code__.co_names
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(module) for module in found if inspect.ismodule(module)]
    return found + [module[name] for module in modules for name in names if name in module]


@functools.cache
def _glue_source() -> bytes:
    names = "numba_glue.py", "lanes.py", "nine_rows.py"
    return b"".join(Path(__file__).with_name(name).read_bytes() for name in names)
