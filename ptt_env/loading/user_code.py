"""Loading one object from a user's file or module."""

import functools
import importlib
import importlib.machinery
import importlib.util
import sys
import types
from pathlib import Path
from typing import Any

from ptt_env.agent.origins import is_users_file
from ptt_env.agent.tracebacks import explain
from ptt_support.errors import PttError
from ptt_support.textfiles import read_bytes

CODE_LIMIT_MB = 256  # leaves room for weights that are pasted into the source


def load_member(code: str, member: str, module_name: str | None = None) -> Any:
    """`member` of the file or module `code`. A file is importable only if given a `module_name`."""
    shown = Path(code).name
    try:
        if code.endswith(".py"):
            module = _run_file(Path(code), module_name)
        else:
            module = importlib.import_module(code)
    except (Exception, SystemExit) as error:
        raise PttError(f"{shown} fails to import: {explain(error)}") from error
    try:
        return functools.reduce(getattr, member.split("."), module)
    except AttributeError:
        own = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__
        ]
        hint = f"; it defines {', '.join(own)}" if own else ""
        raise PttError(f"{shown} has nothing named {member!r}{hint}") from None


def _run_file(path: Path, module_name: str | None) -> types.ModuleType:
    module = types.ModuleType(module_name or f"ptt_user_{path.stem}")
    module.__file__ = str(path)
    if module_name:
        sys.modules[module_name] = module
        module.__package__ = _offer_as_package(path.parent)
    source = read_bytes(path, CODE_LIMIT_MB)
    exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    return module


def _offer_as_package(folder: Path) -> str:
    """Let relative imports find this folder, and return its name as a package.

    Its `__init__.py` is run only if such an import is made.
    """
    inner: list[str] = []
    while folder.name and _is_package(folder) and _is_package(folder.parent):
        inner.insert(0, folder.name)
        folder = folder.parent
    is_free = folder.name.isidentifier() and folder.name not in sys.modules
    known = importlib.util.find_spec(folder.name) if is_free else None
    places = getattr(known, "submodule_search_locations", None) or ()
    if any(Path(each).resolve() == folder for each in places):
        return ".".join([folder.name, *inner])  # under a second name, its modules would run twice
    name = folder.name if is_free and not known else "ptt_package"

    def find_spec(wanted: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if wanted != name:
            return None
        if _is_package(folder):
            return importlib.util.spec_from_file_location(name, folder / "__init__.py")
        spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        return spec

    sys.meta_path.append(types.SimpleNamespace(find_spec=find_spec))
    return ".".join([name, *inner])


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


class UsersMain(types.ModuleType):
    """Stands for `__main__`, where a pickle looks for the classes of the script that wrote it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        for module in list(sys.modules.values()):
            members = getattr(module, "__dict__", {})
            if name in members and is_users_file(members.get("__file__") or "<frozen"):
                return members[name]
        raise AttributeError(f"{name} is neither defined in the agent's file nor imported there")
