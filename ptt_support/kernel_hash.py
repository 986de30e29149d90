"""A hash of all that is compiled into a kernel, under which the kernel is cached."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np

# Each helper, with the module of its faster version if it has one.
Helpers = dict[Callable[..., Any], ModuleType | None]

_PLAIN = (int, float, str, slice, type(None), np.generic)
_GLUE = ("numba_glue.py", "lanes.py")  # these shape the code of every kernel


def public_methods(named_tuple: type) -> dict[str, Any]:
    """A class's methods by name, with those that it inherits."""
    methods = inspect.getmembers_static(named_tuple, inspect.isfunction)
    return {name: method for name, method in methods if not name.startswith("_")}


def hash_of_kernel(
    kernel: Callable[..., Any], signature: Any, processor: Any, helpers: Helpers
) -> str:
    """The hash covers helpers, arguments' methods, and the constants that any of them name."""
    python = EXTENSION_SUFFIXES[0]  # it names the version and the kind of build
    platform = processor, python, numba.__version__
    digest = hashlib.sha256(f"{kernel.__module__}{signature}{platform}".encode())
    for name in _GLUE:
        digest.update(_source(Path(__file__).with_name(name)))

    compiled = {kernel, *helpers}  # other functions, such as NumPy's, are not compiled from source
    waiting = [kernel, *signature]
    seen = set()
    while waiting:
        found = waiting.pop()
        if isinstance(found, _PLAIN):
            digest.update(repr(found).encode())
            continue
        if hasattr(type(found), "_numba_type_"):  # another kernel
            found = inspect.unwrap(found)
            compiled.add(found)
        if id(found) in seen:
            continue
        seen.add(id(found))

        if isinstance(found, np.ndarray):
            digest.update(f"{found.dtype}{found.shape}".encode() + found.tobytes())
        elif isinstance(found, numba.types.BaseNamedTuple):
            waiting += [found.instance_class, *found.types]
        elif isinstance(found, tuple):
            waiting += found
        elif isinstance(found, type) and issubclass(found, tuple):
            digest.update(f"{found.__module__}{getattr(found, '_fields', '')}".encode())
            methods = public_methods(found).values()
            compiled.update(methods)
            waiting += methods
        elif inspect.isfunction(found) and found in compiled:
            waiting += [found.__code__, found.__defaults__, *_named_by(found)]
            faster_module = helpers.get(found)
            if faster_module:
                digest.update(_source(Path(inspect.getfile(faster_module))))
        elif isinstance(found, CodeType):
            digest.update(found.co_code + f"{found.co_names}{found.co_varnames}".encode())
            waiting += found.co_consts
    return digest.hexdigest()[:16]


def _named_by(function: Any) -> list[Any]:
    """The globals that a function names, and what it may take from modules among them."""
    names = function.__code__.co_names
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(module) for module in found if inspect.ismodule(module)]
    return found + [module[name] for module in modules for name in names if name in module]


@functools.cache
def _source(file: Path) -> bytes:
    return file.read_bytes()
