"""Loading one object from a user's file or module."""

import functools
import importlib
import os
import sys
import sysconfig
import traceback
import types
from pathlib import Path
from typing import Any

import ptt_launch
from ptt_support.errors import PttError, describe
from ptt_support.textfiles import read_text

CODE_LIMIT_MB = 256  # leaves room for weights that are pasted into the source

_NO_INPUT = "EOF when reading a line"
_OURS = Path(__file__).resolve().parent.parent
_PACKAGES = ("ptt_support", "ptt_env", "agents", "evaluate", "train")
_NOT_THE_USERS = (
    *(f"{_OURS.parent / name}{os.sep}" for name in _PACKAGES),
    *(
        f"{path}{os.sep}"
        for path in {sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")}
    ),
    ptt_launch.__file__,
    "<frozen",
)


def is_users_file(name: str) -> bool:
    installed = "site-packages" in name or "dist-packages" in name
    return not installed and not name.startswith(_NOT_THE_USERS)


def read_code(path: Path) -> str:
    return read_text(path, CODE_LIMIT_MB)


def load_member(code: str, member: str, module_name: str | None = None) -> Any:
    """`member` of the file or module `code`. A file is importable only if given a `module_name`."""
    shown = Path(code).name
    try:
        module = (
            _run_file(Path(code), module_name)
            if code.endswith(".py")
            else importlib.import_module(code)
        )
    except (Exception, SystemExit) as error:
        raise PttError(f"{shown} fails to import: {explain(error)}") from error
    try:
        return functools.reduce(getattr, member.split("."), module)
    except AttributeError:
        own = [k for k, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__]
        hint = f"; it defines {', '.join(own)}" if own else ""
        raise PttError(f"{shown} has nothing named {member!r}{hint}") from None


def _run_file(path: Path, module_name: str | None) -> types.ModuleType:
    module = types.ModuleType(module_name or f"ptt_user_{path.stem}")
    module.__file__ = str(path)
    if module_name:
        sys.modules[module_name] = module
    exec(compile(read_code(path), str(path), "exec", dont_inherit=True), vars(module))
    return module


def explain(error: BaseException) -> str:
    """An exception on one line, with the innermost place in the user's own code."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if is_users_file(frame.filename)
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    text = f"it called exit({error.code!r})" if isinstance(error, SystemExit) else describe(error)
    return text + place + "; an agent cannot use input()" * (str(error).startswith(_NO_INPUT))
