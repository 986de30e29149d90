"""Which of a submission's files is its agent. They are read, and never run."""

import ast
import contextlib
import importlib.util
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath

from ptt_env.loading.registry import named_like_an_agent
from ptt_env.loading.user_code import CODE_LIMIT_MB
from ptt_support.errors import PttError
from ptt_support.textfiles import decode, read_bytes

DEFINES, IMPORTS = "defines", "imports"
_MOST_PARSED = 2**20  # characters, since a syntax tree takes a hundred times the memory
_IMPORT_LINE = re.compile(r"(?m)^[ \t]*(?:from|import) .*")


def code_in(file: Path) -> str:
    try:
        data = read_bytes(file, CODE_LIMIT_MB)
        with contextlib.suppress(SyntaxError, UnicodeError, LookupError):
            if b"\0" not in data:
                return importlib.util.decode_source(data)
        return decode(data, file)
    except PttError:  # it will fail to load too, and forfeit with that reason
        return ""


def imported_by(code: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(_IMPORT_LINE.findall(code))))


def ways_to_agent(code: str) -> set[str]:
    """How importing this code would give it an `agent`."""
    if "agent" not in code:
        return set()
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if len(code) <= _MOST_PARSED:
            with warnings.catch_warnings(action="ignore"):
                return set(_bindings(ast.parse(code)))
    return {DEFINES} if re.search(r"(?m)^(def )?agent\b", code) else set()


def _bindings(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            yield from [DEFINES] * (name == "agent")
        case ast.ImportFrom(_, aliases):
            yield from (IMPORTS for alias in aliases if (alias.asname or alias.name) == "agent")
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()])) | ast.comprehension():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bindings(child)


def usual_file(names: Collection[str]) -> str | None:
    """The file that the names alone point to."""
    return named_like_an_agent([name for name in names if "/" not in name])


def find_agent(files: Mapping[str, Path], wanted: str | None) -> tuple[str | None, list[str]]:
    """The name of the agent's file, and those of other files that define an agent of their own."""
    paths = {name: PurePosixPath(name.lower()) for name in files if name.endswith(".py")}
    names = sorted((n for n in paths if paths[n].name[0] != "."), key=lambda n: (n.count("/"), n))
    ending = f"/{PurePosixPath(wanted or '.')}".lower()
    if chosen := [name for name in names if f"/{paths[name]}".endswith((ending, f"{ending}.py"))]:
        return chosen[0], chosen[1:]
    harmless = [name for name in names if paths[name].name != "setup.py"]
    usual = usual_file(names) if usual_file(names) in harmless else None
    codes = {n: code for n in names if n != usual and "agent" in (code := code_in(files[n]))}
    codes |= {usual: code_in(files[usual])} if usual and codes else {}
    ways = {name: ways_to_agent(code) for name, code in codes.items()}
    if not (candidates := [name for name, found in ways.items() if found]):
        # The likeliest file has it, or else loading that file shows the student what is wrong.
        by_name = {paths[name].name: name for name in reversed(harmless)}
        return usual or by_name.get(usual_file(by_name) or ""), []

    def is_imported(name: str, by: str) -> bool:
        return not imported_by(codes[by]).isdisjoint(name.removesuffix(".py").split("/"))

    def rank(name: str) -> tuple[bool, ...]:
        plain = paths[name].name
        return plain == "agent.py", DEFINES in ways[name], plain.endswith("agent.py")

    best = max(candidates, key=rank)
    if usual and (ways[usual] or ("import *" in codes[usual] and is_imported(best, usual))):
        best = usual
    others = (name for name in candidates if name != best and DEFINES in ways[name])
    return best, [name for name in others if DEFINES in ways[best] or not is_imported(name, best)]
