"""Which of a submission's files is its agent. They are read, and never run."""

import ast
import contextlib
import importlib.util
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ptt_env.loading.registry import kept_agent, named_like_an_agent
from ptt_env.loading.run_files import ENTRY_FILE, KEPT_AGENT
from ptt_env.loading.user_code import CODE_LIMIT_MB
from ptt_support.errors import PttError
from ptt_support.textfiles import read_bytes

DEFINES = "defines"
IMPORTS = "imports"
_MOST_PARSED = 2**20  # characters, since a syntax tree takes a hundred times the memory
_IMPORT_LINE = re.compile(r"(?m)^[ \t]*(?:from|import) .*")


class Choice(NamedTuple):
    agent_file: str | None
    passed_over: list[str]  # the other files that define an agent of their own


def find_agent(files: Mapping[str, Path], wanted: str | None) -> Choice:
    """Choose the agent's file. The first of these that exists is taken.

    1. The `wanted` file.
    2. The agent that `ptt bench` kept, if the submission is an entry or one of its runs.
    3. The top-level file that the names point to, such as `agent.py`, if it has an `agent`.
    4. Any file with an `agent`: `agent.py` first, and then one that does not merely import it.
    5. The file that the names point to, so that loading it shows the student what is wrong.
    """
    all_names = [name for name in files if name.endswith(".py") and _base_name(name)[0] != "."]
    all_names.sort(key=lambda name: (name.count("/"), name))
    if wanted:
        ending = f"/{PurePosixPath(wanted)}".lower()
        endings = ending, f"{ending}.py"
        matches = [name for name in all_names if f"/{name.lower()}".endswith(endings)]
        if matches:
            return Choice(matches[0], matches[1:])
    if kept := _kept_agent(files, all_names):
        return Choice(kept, [])
    distinct = set(one_name_each(files))
    names = [name for name in all_names if name in distinct]
    without_tests = [name for name in names if not _base_name(name).startswith("test_")]
    names = without_tests or names
    by_name = _named_like_an_agent([name for name in names if "/" not in name])
    others = {name: code_in(files[name]) for name in names if name != by_name}
    codes = {name: code for name, code in others.items() if "agent" in code}
    if by_name and not codes:
        return Choice(by_name, [])  # it has no rival, so it need not be read
    if by_name:
        codes[by_name] = code_in(files[by_name])
    return _choose_by_code(codes, by_name) or Choice(by_name or _named_like_an_agent(names), [])


def _kept_agent(files: Mapping[str, Path], code_names: list[str]) -> str | None:
    """One that lies deeper than other code is only a leftover."""
    depth = min((name.count("/") for name in code_names), default=0)
    for name, file in files.items():
        if _base_name(name) in (ENTRY_FILE, KEPT_AGENT) and name.count("/") <= depth:
            with contextlib.suppress(PttError):
                kept = kept_agent(file.parent)
                return next((each for each in code_names if files[each].resolve() == kept), None)
    return None


def one_name_each(files: Mapping[str, Path]) -> list[str]:
    """The files' names. A file that goes by two, as on Canvas, is listed under the later one."""
    last_names = {file: name for name, file in files.items()}
    return list(last_names.values())


def _base_name(name: str) -> str:
    return name.rpartition("/")[2].lower()


def _named_like_an_agent(names: list[str]) -> str | None:
    """The file that the names alone point to. Of two with one base name, the first counts."""
    by_base_name = {_base_name(name): name for name in reversed(names)}
    by_base_name.pop("setup.py", None)
    base_name = named_like_an_agent(by_base_name)
    return by_base_name[base_name] if base_name else None


def _choose_by_code(codes: Mapping[str, str], by_name: str | None) -> Choice | None:
    """Choose among the files that have an `agent`. The one found `by_name` goes first."""
    ways = {name: ways_to_agent(code) for name, code in codes.items()}
    candidates = [name for name in codes if ways[name]]
    if not candidates:
        return None

    def imports(importer: str, name: str) -> bool:
        return not imported_by(codes[importer]).isdisjoint(name.removesuffix(".py").split("/"))

    def rank(name: str) -> tuple[bool, ...]:
        base_name = _base_name(name)
        return base_name == "agent.py", DEFINES in ways[name], base_name.endswith("agent.py")

    best = max(candidates, key=rank)
    if by_name:
        imports_all_of_it = "import *" in codes[by_name] and imports(by_name, best)
        if ways[by_name] or imports_all_of_it:
            best = by_name
    rivals = [name for name in candidates if name != best and DEFINES in ways[name]]
    if DEFINES not in ways[best]:  # the file that it takes its agent from is no rival
        rivals = [name for name in rivals if not imports(best, name)]
    return Choice(best, rivals)


def code_in(file: Path) -> str:
    """The file's text, as Python reads it."""
    try:
        data = read_bytes(file, CODE_LIMIT_MB)
    except PttError:
        return ""  # it will fail to load too, and be graded with that reason
    try:
        return importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError, LookupError):
        return data.decode(errors="replace")  # Python lets stray bytes pass in a comment


def imported_by(code: str) -> set[str]:
    """Every word in the code's import statements."""
    return set(re.findall(r"\w+", " ".join(_IMPORT_LINE.findall(code))))


def ways_to_agent(code: str) -> set[str]:
    """How importing this code would give it an `agent`: `DEFINES`, `IMPORTS`, both or neither."""
    if "agent" not in code:
        return set()
    if len(code) <= _MOST_PARSED:
        with (
            contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return set(_bindings(ast.parse(code)))
    return {DEFINES} if re.search(r"(?m)^(def )?agent\b", code) else set()


def _bindings(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            if name == "agent":
                yield DEFINES
        case ast.ImportFrom(_, aliases):
            if any((alias.asname or alias.name) == "agent" for alias in aliases):
                yield IMPORTS
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()])) | ast.comprehension():
            pass  # what is bound here does not reach an importer
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bindings(child)
