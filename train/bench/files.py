"""A learner's files: its own, the code that it imports, and what `--include` names."""

import ast
import contextlib
import dis
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from evaluate.arena.submissions.agent_files import code_in
from ptt_env.agent.origins import is_users_file
from ptt_support.errors import PttError

LIMIT_MB = 500  # of all its files
_COMPILED_CODE = (".so", ".pyd", ".dll", ".dylib")


class Code(NamedTuple):
    files: set[Path]
    roots: list[Path]  # the folders from which they are imported by name


def users_folders(path: Iterable[str]) -> list[Path]:
    """Those on an import path that do not hold installed packages."""
    return [Path(each) for each in path if is_users_file(each + os.sep) and Path(each).is_dir()]


def imported_in(function: Any) -> list[str]:
    """What import statements name in the code that is pickled with it, which has no file."""
    names = []

    class Reader(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: Any) -> None:
            module = ""
            for step in dis.get_instructions(thing) if isinstance(thing, CodeType) else ():
                if step.opname == "IMPORT_NAME":
                    module = step.argval
                    names.append(module)
                elif step.opname == "IMPORT_FROM":
                    names.append(f"{module}.{step.argval}")

    Reader(io.BytesIO()).dump(function)
    return names


def find_code(
    main: Path | None, facts: dict[str, Any], read: Iterable[Path], modules: Iterable[str]
) -> Code:
    """What an `Inspection` saw imported, and what import statements in functions will import.

    Only modules among the files that it `read` count, since libraries write some as they load.
    `modules` are the names of further ones.
    """
    folder = main.parent if main else None
    searched = users_folders(facts["path"])
    found = [main] if main else []
    roots = []
    for name, path in facts["modules"].items():
        file = Path(os.path.normpath(path))
        if file not in read:
            continue
        depth = name.count(".") + (file.name == "__init__.py")
        place = file.parents[min(depth, len(file.parents) - 1)]
        root = place.resolve()
        file = root / file.relative_to(place)  # a link keeps the name by which it is imported
        found.append(file)
        searched.append(root)  # an editable install need not be on the path
        if not (folder and file.is_relative_to(folder)):
            roots.append(root)
    found += [file for name in modules for _, file in _search(name, searched)]
    for file in found:  # which grows
        for start, imported in _imported_by(file, searched):
            if start:
                roots.append(start)
            if imported not in found:
                found.append(imported)
    return Code(set(found), [root for root in dict.fromkeys(searched) if root in roots])


def _imported_by(file: Path, searched: Sequence[Path]) -> Iterator[tuple[Path | None, Path]]:
    """Each file of the user's that a statement imports, after the root that it is found from."""
    nodes: Iterable[ast.AST] = ()
    with contextlib.suppress(SyntaxError, ValueError):  # which a run will report
        nodes = ast.walk(ast.parse(code_in(file) if file.suffix == ".py" else ""))
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level = getattr(node, "level", 0)
        package = getattr(node, "module", None) or ""
        packages = (folder / "__init__.py" for folder in file.parents[:level])
        yield from ((None, each) for each in packages if each.is_file())
        starts = file.parents[level - 1 : level] if level else searched
        for alias in node.names:
            for root, each in _search(f"{package}.{alias.name}", starts):
                yield None if level else root, each


def _search(module: str, roots: Sequence[Path]) -> list[tuple[Path, Path]]:
    """The module's own file and those of the packages around it, in the first root that has any."""
    for root in roots:
        files = []
        place = root
        for part in module.strip(".").split("."):
            files += [place / part / "__init__.py", place / f"{part}.py"]
            place /= part
        found = [(root, file) for file in files if file.is_file() and is_users_file(str(file))]
        if found:
            return found
    return []


def find_included(names: Iterable[str], beside: Path, out: Path) -> set[Path]:
    """A name is looked for beside the learner, and from the working folder."""
    files: set[Path] = set()
    for name in names:
        typed = Path(name).expanduser()
        places = {Path(os.path.abspath(each)) for each in (beside / typed, typed)}  # noqa: PTH100 (a link keeps its name)
        places = set(filter(Path.exists, places))
        if not places:
            raise PttError(f"--include {name}: there is no such file or folder")
        if len({place.resolve() for place in places}) > 1:
            both = " or ".join(sorted(map(str, places)))
            raise PttError(f"--include {name} could be {both}; give its whole path")
        place = min(places, key=lambda each: not each.is_relative_to(beside))
        if out.is_relative_to(place.resolve()):
            raise PttError(f"--include {name} holds the entry's own folder; name what is needed")
        files.update(_files_in(place) if place.is_dir() else [place])
    return files


def _files_in(folder: Path) -> Iterator[Path]:
    """Hidden files, which often hold secrets, are taken only by their own names."""
    for path in folder.iterdir():
        if path.name.startswith((".", "__pycache__")):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            yield from _files_in(path)


def may_be_weights(name: str, content: bytes) -> bool:
    """A control cannot show these, since a learner that goes on training them unlearns them."""
    return b"\0" in content and not name.endswith(_COMPILED_CODE)


def read_files(files: Iterable[Path], top: Path) -> dict[str, bytes]:
    """Their contents, by their paths within `top`."""
    sizes = {file: file.stat().st_size for file in files}
    if sum(sizes.values()) > LIMIT_MB * 2**20:
        largest = max(sizes, key=sizes.__getitem__)
        raise PttError(f"a learner's files may take {LIMIT_MB} MB; the largest is {largest}")
    return {file.relative_to(top).as_posix(): file.read_bytes() for file in sorted(sizes)}
